// Assertions on tensors, and ways to run a function traced or not.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <functional>
#include <string>
#include <vector>

#include "felsen/ad.h"

namespace felsen::testing {

/// Each entry within `tolerance` times one plus its size. NaN is near nothing.
::testing::AssertionResult near(const std::vector<double>& got, const std::vector<double>& want,
                                double tolerance = 1e-12);
::testing::AssertionResult near(const ad::Value& got, const std::vector<double>& want,
                                double tolerance = 1e-12);
/// Also compares types.
::testing::AssertionResult all_near(const ad::Values& got, const ad::Values& want,
                                    double tolerance = 1e-12);

/// The message of what `action` throws, or "no error".
std::string error_of(const std::function<void()>& action);

/// Matches text that has each of the words.
template <class... Words>
auto says(Words... words) {
  return ::testing::AllOf(::testing::HasSubstr(words)...);
}

/// Uniform between `low` and `high`.
ad::Value random_tensor(std::int64_t seed, const ad::Shape& shape, double low = 0.5,
                        double high = 1.5);

/// One choice of which functions of a test are traced.
class Tracing {
 public:
  explicit Tracing(unsigned bits) : bits_(bits) {}
  /// `f`, traced if this choice says so for function number `which`.
  ad::Callable operator()(unsigned which, ad::Callable f) const;

 private:
  unsigned bits_;
};

/// Runs `test` with each combination of `count` functions traced, and with the eager switch on.
void for_each_tracing(unsigned count, const std::function<void(const Tracing&)>& test);

}  // namespace felsen::testing
