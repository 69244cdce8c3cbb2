// Working without the GIL.
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <future>

#include "python/native/bindings.h"

namespace felsen::python {

void run_released(const std::function<void()>& work) {
  PyThreadState* state = PyEval_SaveThread();
  std::exception_ptr error;
  try {
    work();
  } catch (...) {
    error = std::current_exception();
  }
  try {
    PyEval_RestoreThread(state);
  } catch (...) {
    // At its exit Python ends a daemon thread here, by an unwinding that would abort the process.
    while (true) pause();
  }
  if (error) std::rethrow_exception(error);
}

void run_interruptibly(Monitor monitor, const std::function<void(const Monitor&)>& work) {
  std::atomic<bool> is_cancelled = false;
  monitor.is_cancelled = [&] { return is_cancelled.load(); };
  std::future<void> task = std::async(std::launch::async, [&] { work(monitor); });
  const auto wait = [&] { return task.wait_for(std::chrono::milliseconds(50)); };
  while (without_gil(wait) != std::future_status::ready) {
    if (PyErr_CheckSignals() == 0) continue;
    is_cancelled = true;
    without_gil([&] { task.wait(); });
    throw nb::python_error();
  }
  task.get();
}

}  // namespace felsen::python
