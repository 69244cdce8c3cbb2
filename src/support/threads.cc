#include "src/support/threads.h"

#include <oneapi/tbb/info.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include <algorithm>
#include <utility>

#include "src/support/cancellation.h"
#include "src/support/fail.h"
#include "src/support/limits.h"

#ifdef FELSEN_THREAD_SANITIZER
#include <sanitizer/tsan_interface.h>
#else
#define __tsan_acquire(token) (void)(token)  // NOLINT(bugprone-reserved-identifier)
#define __tsan_release(token) (void)(token)  // NOLINT(bugprone-reserved-identifier)
#endif

namespace felsen {
namespace {

thread_local const Threads* running = nullptr;

class TaskScope {
 public:
  explicit TaskScope(const Threads& threads) : outer_(std::exchange(running, &threads)) {}
  ~TaskScope() { running = outer_; }
  TaskScope(const TaskScope&) = delete;
  TaskScope& operator=(const TaskScope&) = delete;

 private:
  const Threads* outer_;
};

/// Makes a call as its scope ends, by an exception too.
template <class Call>
struct AtExit {
  ~AtExit() { call(); }
  Call call;
};

}  // namespace

struct Threads::Arena {
  tbb::task_arena arena;
};

Threads::Threads(int count) {
  if (count < 0 || count > limits::kThreads) {
    fail("threads must be from 0 to {}, and is {}", limits::kThreads, count);
  }
  if (count != 1) {
    const int cores = tbb::info::default_concurrency();
    count = count == 0 ? cores : std::min(count, cores);
  }
  count_ = count;
  if (count > 1) arena_ = std::make_shared<Arena>(Arena{tbb::task_arena(count)});
}

const Threads& Threads::of_this_task() {
  static const Threads one(1);
  return running ? *running : one;
}

void Threads::for_each(std::size_t tasks, const std::function<void(std::size_t)>& task) const {
  if (arena_ && running && running->arena_ && running->arena_ != arena_) {
    running->for_each(tasks, task);
    return;
  }
  if (!arena_ || tasks == 1) {
    const TaskScope within(*this);
    for (std::size_t i = 0; i < tasks; ++i) {
      throw_if_cancelled();
      task(i);
    }
    return;
  }
  // ThreadSanitizer cannot see into oneTBB, and is told that tasks begin and end within this call.
  char began = 0;
  char ended = 0;
  const auto run = [&, question = CancellationScope::current()](std::size_t i) {
    __tsan_acquire(&began);
    const AtExit end{[&] { __tsan_release(&ended); }};
    const CancellationScope scope(question);
    const TaskScope within(*this);
    throw_if_cancelled();
    task(i);
  };
  __tsan_release(&began);
  const AtExit join{[&] { __tsan_acquire(&ended); }};
  arena_->arena.execute([&] {
    tbb::this_task_arena::isolate([&] { tbb::parallel_for(std::size_t{0}, tasks, run); });
  });
}

}  // namespace felsen
