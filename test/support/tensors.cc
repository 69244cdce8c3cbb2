#include "test/support/tensors.h"

#include <cmath>

namespace felsen::testing {

using ::testing::AssertionFailure;
using ::testing::AssertionResult;
using ::testing::AssertionSuccess;

AssertionResult near(const std::vector<double>& got, const std::vector<double>& want,
                     double tolerance) {
  if (got.size() != want.size()) {
    return AssertionFailure() << got.size() << " entries, not " << want.size();
  }
  for (std::size_t i = 0; i < got.size(); ++i) {
    if (got[i] == want[i]) continue;
    if (std::isinf(want[i]) ||
        !(std::abs(got[i] - want[i]) <= tolerance * (1 + std::abs(want[i])))) {
      return AssertionFailure() << "entry " << i << " is " << got[i] << ", not " << want[i];
    }
  }
  return AssertionSuccess();
}

AssertionResult near(const ad::Value& got, const std::vector<double>& want, double tolerance) {
  return near(ad::cast(got, ad::DType::kF64).to_vector(), want, tolerance);
}

AssertionResult all_near(const ad::Values& got, const ad::Values& want, double tolerance) {
  if (got.size() != want.size()) return AssertionFailure() << got.size() << " values";
  for (std::size_t i = 0; i < got.size(); ++i) {
    if (!got[i].defined() && !want[i].defined()) continue;
    if (got[i].type() != want[i].type()) {
      return AssertionFailure() << "value " << i << " is " << to_string(got[i].type()) << ", not "
                                << to_string(want[i].type());
    }
    AssertionResult result =
        near(got[i], ad::cast(want[i], ad::DType::kF64).to_vector(), tolerance);
    if (!result) return result << " in value " << i;
  }
  return AssertionSuccess();
}

std::string error_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const std::exception& error) {
    return error.what();
  }
  return "no error";
}

ad::Value random_tensor(std::int64_t seed, const ad::Shape& shape, double low, double high) {
  return low + (high - low) * ad::random_uniform(seed, shape);
}

ad::Callable Tracing::operator()(unsigned which, ad::Callable f) const {
  if ((bits_ >> which & 1U) == 0) return f;
  return ad::Function(std::move(f));
}

void for_each_tracing(unsigned count, const std::function<void(const Tracing&)>& test) {
  for (unsigned bits = 0; bits < 1U << count; ++bits) {
    SCOPED_TRACE("traced functions, as bits: " + std::to_string(bits));
    test(Tracing(bits));
  }
  SCOPED_TRACE("run eagerly");
  const ad::RunEagerly eagerly;
  test(Tracing(~0U));
}

}  // namespace felsen::testing
