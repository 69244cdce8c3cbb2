// Ending a long computation from outside.
#pragma once

#include <functional>

namespace felsen {

struct Cancelled {};

/// While it lives, `throw_if_cancelled` asks this question on this thread. It may be empty.
class CancellationScope {
 public:
  using Question = std::function<bool()>;

  explicit CancellationScope(const Question* question);
  ~CancellationScope();
  CancellationScope(const CancellationScope&) = delete;
  CancellationScope& operator=(const CancellationScope&) = delete;

  /// For handing on to other threads. It may be null.
  static const Question* current();

 private:
  const Question* outer_;
};

/// The framework's loops and the tasks of threads call it.
void throw_if_cancelled();

/// Runs a task that never asks, and leaves it behind on a thread of its own if it is cancelled. So
/// it must own all that it uses.
void run_cancellably(std::function<void()> task);

}  // namespace felsen
