// What the parts of the module share. python/felsen/_native.pyi has its types.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "felsen/posterior.h"
#include "felsen/progress.h"

namespace felsen::python {

namespace nb = nanobind;

template <class T>
using Array = nb::ndarray<const T, nb::c_contig, nb::device::cpu>;

/// A tree with its shape for one likelihood.
struct PreparedTree {
  Tree tree;
  Topology topology;
  Likelihood owner;
};

/// The array owns the numbers.
template <class T>
nb::object to_array(std::vector<T> numbers, const std::vector<std::size_t>& shape) {
  auto* kept = new std::vector<T>(std::move(numbers));
  const nb::capsule owner(kept,
                          [](void* own) noexcept { delete static_cast<std::vector<T>*>(own); });
  return nb::ndarray<nb::numpy, T>(kept->data(), shape.size(), shape.data(), owner).cast();
}

template <class T>
nb::object to_array(const std::vector<T>& numbers) {
  return to_array(numbers, {numbers.size()});
}

/// By name. One that is no list has no axis.
nb::dict to_dict(const Parameters& parameters);
/// Files may have names in any encoding, whose other bytes are replaced.
nb::str to_text(const std::string& text);
nb::list to_texts(const std::vector<std::string>& texts);

/// Runs `work` without the GIL.
void run_released(const std::function<void()>& work);

template <class Work>
auto without_gil(const Work& work) {
  if constexpr (std::is_void_v<decltype(work())>) {
    run_released(work);
  } else {
    std::optional<decltype(work())> result;
    run_released([&] { result.emplace(work()); });
    return *std::move(result);
  }
}

/// The same on another thread, while this one listens for Ctrl-C. Then it cancels the monitor,
/// waits, and throws Python's error.
void run_interruptibly(Monitor monitor, const std::function<void(const Monitor&)>& work);

/// Gathers warnings from any thread. They go to Python with the result.
class Warnings {
 public:
  Warn warn();
  template <class Result>
  nb::tuple with(Result&& result) const {
    return nb::make_tuple(std::forward<Result>(result), to_texts(messages_));
  }

 private:
  std::mutex mutex_;
  std::vector<std::string> messages_;
};

void bind_trees(nb::module_& module);
void bind_likelihood(nb::module_& module);
void bind_functions(nb::module_& module);
void bind_incremental(nb::module_& module);
void bind_jobs(nb::module_& module);

}  // namespace felsen::python
