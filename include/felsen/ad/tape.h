// Derivatives of the operations that run while an object lives.
//
// Tapes and accumulators nest, and belong to the thread and the traced scope that opened them.
// To differentiate a derivative, open the outer one first.
#pragma once

#include <memory>

#include "felsen/ad/value.h"

#pragma GCC visibility push(default)
namespace felsen::ad {

class [[gnu::visibility("hidden")]] TapeLevel;
class [[gnu::visibility("hidden")]] ForwardLevel;

/// Reverse mode: records what is computed from watched values.
class GradientTape {
 public:
  enum Use : bool { kOnce, kPersistent };

  /// A tape used once stops recording, and frees its memory, in `gradient`.
  explicit GradientTape(Use use = kOnce);
  ~GradientTape();
  GradientTape(const GradientTape&) = delete;
  GradientTape& operator=(const GradientTape&) = delete;

  void watch(const Value& x);
  void watch(const Values& xs);

  /// The gradient of the sum of `targets[i] * output_gradients[i]` in each source. An output
  /// gradient that is absent or `Value()` is all ones. A source is watched, or computed from one
  /// that is; if no target depends on it, its gradient is zeros.
  Values gradients(const Values& targets, const Values& sources, Values output_gradients = {});
  Value gradient(const Value& target, const Value& source);

 private:
  std::unique_ptr<TapeLevel> level_;
};

/// Forward mode: carries a tangent along with everything computed from the primals.
class ForwardAccumulator {
 public:
  ForwardAccumulator(const Values& primals, const Values& tangents);
  ~ForwardAccumulator();
  ForwardAccumulator(const ForwardAccumulator&) = delete;
  ForwardAccumulator& operator=(const ForwardAccumulator&) = delete;

  /// The directional derivative of `y`: zeros if it does not depend on the primals.
  Value jvp(const Value& y) const;

 private:
  std::unique_ptr<ForwardLevel> level_;
};

}  // namespace felsen::ad
#pragma GCC visibility pop
