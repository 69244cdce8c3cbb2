// What the C interface's handles hold, and the guard around each of its functions.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "felsen/c.h"
#include "felsen/incremental.h"
#include "src/support/fail.h"

struct felsen_tree {
  felsen::Tree tree;
};

struct felsen_likelihood {
  felsen::Likelihood likelihood;
  /// For each entry of the model's parameters.
  std::vector<std::string> labels;
  std::vector<double> values;
};

struct felsen_incremental {
  felsen::IncrementalLikelihood likelihood;
};

namespace felsen::c {

/// Runs `action`, and turns what it throws into a status and a message.
felsen_status guarded(felsen_error* error, const std::function<void()>& action) noexcept;
void describe(felsen_error* error, std::string_view message) noexcept;

template <class T>
T& required(T* pointer, const char* name) {
  if (!pointer) fail("{} is NULL", name);
  return *pointer;
}

template <class T>
std::vector<T> copy_of(const T* array, std::size_t count, const char* name) {
  const T* first = &required(array, name);
  return {first, first + count};
}

/// Makes a handle from what `make` returns. It is NULL after a failure.
template <class Handle, class Make>
felsen_status create(Handle** handle, felsen_error* error, const Make& make) {
  return guarded(error, [&] {
    required(handle, "the place for the result") = nullptr;
    *handle = new Handle{make()};
  });
}

/// The lengths and the parameters of the model. Either is optional, as in `felsen_evaluate`.
Parameters values_at(const felsen_likelihood* likelihood, const felsen_tree* tree,
                     const double* lengths, const double* parameters);

inline Evaluation evaluate_at(const felsen_likelihood& handle, const Tree& tree,
                              const Parameters& values, const Request& request) {
  return handle.likelihood.evaluate(handle.likelihood.topology(tree), values, request);
}

/// Derivatives in the lengths and in the other parameters. Either place is optional.
void write_parts(const Parameters& derivatives, double* of_lengths, double* of_parameters);

/// `names`, or else the numbers from 0.
std::vector<std::string> names_of(const char* const* names, std::size_t count);

}  // namespace felsen::c
