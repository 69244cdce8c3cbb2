// Comparisons, choices and casts.
#include <fmt/format.h>

#include <cmath>
#include <functional>

#include "src/ad/ops/derivatives.h"
#include "src/ad/ops/elementwise.h"

namespace felsen::ad {
namespace {

template <class Compare>
Rules comparison(const char* name) {
  return elementwise({
      .name = name,
      .infer =
          [](const Attribute&, const Types& operands) {
            require(operands[0].dtype == operands[1].dtype, "the operands are of different kinds");
            return Types{{DType::kBool, broadcast_shapes(operands)}};
          },
      .kernel =
          [](Launch& launch) {
            if (launch.operands[0].dtype() == DType::kF64) {
              zip_elements<double, std::int64_t>(launch, Compare());
            } else {
              zip_elements<std::int64_t, std::int64_t>(launch, Compare());
            }
          },
  });
}

const Primitive kLess(comparison<std::less<>>("less"));
const Primitive kLessEqual(comparison<std::less_equal<>>("less_equal"));
const Primitive kEqual(comparison<std::equal_to<>>("equal"));

template <class T>
void choose(Launch& launch) {
  const Shape& shape = launch.types[0].shape;
  const auto strides = [&](int i) { return strides_in(launch.operands[i].shape(), shape); };
  const auto* condition = elements<std::int64_t>(launch.operands[0]);
  const T* a = elements<T>(launch.operands[1]);
  const T* b = elements<T>(launch.operands[2]);
  T* y = launch.allocate<T>().data();
  for_each_run(shape, std::array{strides(0), strides(1), strides(2)}, [&](const Run<3>& run) {
    for (std::int64_t i = 0; i < run.count; ++i) {
      const auto at = [&](int k) { return run.start[k] + i * run.step[k]; };
      *y++ = condition[at(0)] != 0 ? a[at(1)] : b[at(2)];
    }
  });
}

const Primitive kWhere(elementwise(
    {.name = "where",
     .infer =
         [](const Attribute&, const Types& operands) {
           require(operands[0].dtype == DType::kBool, "the condition must be boolean");
           require(operands[1].dtype == operands[2].dtype, "the choices are of different kinds");
           return Types{{operands[1].dtype, broadcast_shapes(operands)}};
         },
     .kernel =
         [](Launch& launch) {
           if (is_absent(launch.operands[1]) && is_absent(launch.operands[2])) {
             launch.results[0] = absent(launch.types[0]);
           } else if (launch.types[0].dtype == DType::kF64) {
             choose<double>(launch);
           } else {
             choose<std::int64_t>(launch);
           }
         }},
    [](std::size_t i, const Values& x, const Value&, Value seed) {
      const Value zero = zero_derivative(DType::kF64, Shape());
      return i == 1 ? where(x[0], std::move(seed), zero) : where(x[0], zero, std::move(seed));
    }));

void cast_kernel(Launch& launch) {
  const DType to = launch.types[0].dtype;
  const auto is_true = [](auto x) { return x != 0; };
  if (launch.operands[0].dtype() != DType::kF64) {
    if (to == DType::kF64) {
      map_elements<std::int64_t, double>(launch, [](auto x) { return static_cast<double>(x); });
    } else if (to == DType::kBool) {
      map_elements<std::int64_t, std::int64_t>(launch, is_true);
    } else {
      map_elements<std::int64_t, std::int64_t>(launch, [](auto x) { return x; });
    }
  } else if (to == DType::kBool) {
    map_elements<double, std::int64_t>(launch, is_true);
  } else {
    for (const double x : launch.operands[0].doubles()) {
      if (!(std::abs(x) < 0x1p63)) throw Error(fmt::format("cast: {} is not an i64", x));
    }
    map_elements<double, std::int64_t>(launch, [](auto x) { return static_cast<std::int64_t>(x); });
  }
}

const Primitive kCast(elementwise({
    .name = "cast",
    .infer =
        [](const Attribute& attribute, const Types& operands) {
          require(attribute.as<DType>() != DType::kStack, "a stack is not a kind of element");
          return Types{{attribute.as<DType>(), operands[0].shape}};
        },
    .kernel = cast_kernel,
}));

/// A NaN in either wins.
Value keep_first_unless(const Value& second_is_better, const Values& pair) {
  return where(logical_or(second_is_better, logical_not(equal(pair[1], pair[1]))), pair[1],
               pair[0]);
}

}  // namespace

Value operator<(Value a, Value b) { return kLess(promoted(std::move(a), std::move(b))); }
Value operator<=(Value a, Value b) { return kLessEqual(promoted(std::move(a), std::move(b))); }
Value operator>(Value a, Value b) { return std::move(b) < std::move(a); }
Value operator>=(Value a, Value b) { return std::move(b) <= std::move(a); }
Value equal(Value a, Value b) { return kEqual(promoted(std::move(a), std::move(b))); }

Value where(Value condition, Value a, Value b) {
  Values operands = promoted(std::move(a), std::move(b));
  operands.insert(operands.begin(), std::move(condition));
  return kWhere(std::move(operands));
}

Value logical_and(Value a, Value b) { return where(std::move(a), std::move(b), false); }
Value logical_or(Value a, Value b) { return where(std::move(a), true, std::move(b)); }
Value logical_not(Value x) { return where(std::move(x), false, true); }

Value maximum(Value a, Value b) {
  const Values pair = promoted(std::move(a), std::move(b));
  return keep_first_unless(pair[1] > pair[0], pair);
}

Value minimum(Value a, Value b) {
  const Values pair = promoted(std::move(a), std::move(b));
  return keep_first_unless(pair[1] < pair[0], pair);
}

Value abs(const Value& x) { return where(x < 0, -x, x); }

Value cast(Value x, DType dtype) {
  if (x.dtype() == dtype) return x;
  return kCast(values(std::move(x)), Attribute::of(dtype));
}

}  // namespace felsen::ad
