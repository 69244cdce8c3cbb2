// Running independent tasks on a chosen number of threads.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>

namespace felsen {

/// In multiply-adds: smaller work ends before another thread could start.
inline constexpr std::size_t kSmallestSharedWork = 1'000'000;

/// Tasks that start more tasks stay on the threads of the outer call, if that has more than one.
class Threads {
 public:
  /// Zero means one per core.
  explicit Threads(int count);

  /// Those whose task is calling, or else one. For kernels deep within a traced function.
  static const Threads& of_this_task();

  std::size_t count() const { return count_; }

  /// Calls `task` with each number below `tasks`, and waits. A waiting thread starts no other work,
  /// so a task may use thread-local memory across a nested call.
  void for_each(std::size_t tasks, const std::function<void(std::size_t)>& task) const;

 private:
  struct Arena;
  std::size_t count_;
  std::shared_ptr<Arena> arena_;
};

}  // namespace felsen
