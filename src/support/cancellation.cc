#include "src/support/cancellation.h"

#include <chrono>
#include <future>
#include <thread>
#include <utility>

namespace felsen {
namespace {

thread_local const CancellationScope::Question* current_question = nullptr;

}  // namespace

CancellationScope::CancellationScope(const Question* question)
    : outer_(std::exchange(current_question, question && *question ? question : nullptr)) {}

CancellationScope::~CancellationScope() { current_question = outer_; }

const CancellationScope::Question* CancellationScope::current() { return current_question; }

void throw_if_cancelled() {
  if (current_question && (*current_question)()) throw Cancelled();
}

void run_cancellably(std::function<void()> task) {
  std::packaged_task<void()> packaged(std::move(task));
  std::future<void> done = packaged.get_future();
  current_question ? std::thread(std::move(packaged)).detach() : packaged();
  while (done.wait_for(std::chrono::milliseconds(50)) != std::future_status::ready) {
    throw_if_cancelled();
  }
  done.get();
}

}  // namespace felsen
