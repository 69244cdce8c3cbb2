// The per-thread stack of tapes, accumulators and scopes that every operation passes through.
#pragma once

#include <span>
#include <string>

#include "felsen/ad/primitive.h"
#include "src/ad/value_state.h"

namespace felsen::ad {

class Scope;

/// An operation goes to the innermost level, which is hidden while it handles it. Depth thus falls
/// strictly, and no level differentiates its own rules. Under all levels the kernel runs.
class Level {
 public:
  Level();
  virtual ~Level();
  Level(const Level&) = delete;
  Level& operator=(const Level&) = delete;

  /// Sends an operation to the innermost level.
  static Values dispatch(Call call);
  static bool any_open();
  /// The scope being traced, or null.
  static Scope* current_scope();

  /// Leaves the stack before the level is destroyed.
  void close();

 protected:
  /// Results are new values: none is an operand, or occurs twice.
  virtual Values process(Call call) = 0;

  /// For a tape about to run backwards. Levels opened inside it, before `last_record`, did not see
  /// its residuals being made, and would get the derivatives of what follows wrong.
  void interrupt_inner_levels(Id last_record);
  /// For a scope that ends: tapes and accumulators that were opened in it must not outlive it.
  void close_inner_levels();
  /// Throws unless this level saw how `x` was computed.
  void require_visible(const Value& x, const char* user) const;

  /// The scope in which the operations seen here are recorded, or null.
  Scope* scope_;
  const Id id_ = next_id();
  bool is_paused_ = false;

 private:
  Level* below_;
  bool is_open_ = true;
  Id interrupted_at_ = 0;
};

/// Runs a rule on `call`, and makes its results new values if it handed an operand on.
class FreshResults {
 public:
  explicit FreshResults(const Call& call);
  void enforce(Values& results);

 private:
  std::vector<Id> seen_;
};

/// The result types, or an error that names the operation and the operand types.
Types infer(const Primitive& primitive, const Attribute& attribute,
            std::span<const Value> operands);

/// Runs the kernel, unless an absent derivative decides the result.
void execute(const Primitive& primitive, Launch& launch);

}  // namespace felsen::ad
