#include "src/ad/ops/derivatives.h"
#include "src/ad/ops/elementwise.h"
#include "src/ad/ops/extents.h"

namespace felsen::ad {
namespace {

struct Direction {
  int axis;
  /// Summing from the end is the transpose.
  bool is_backwards;
};

void cumsum_kernel(Launch& launch) {
  const auto [axis, is_backwards] = launch.attribute.as<Direction>();
  const Shape& shape = launch.types[0].shape;
  const std::int64_t width = shape.slice(axis + 1).size();
  const std::int64_t block = shape[axis] * width;
  launch.results[0] = writable(std::move(launch.operands[0]));
  auto* sums = elements<double>(launch.results[0]);
  for (const double* end = sums + shape.size(); sums != end; sums += block) {
    if (is_backwards) {
      for (std::int64_t i = block - width; i-- > 0;) sums[i] += sums[i + width];
    } else {
      for (std::int64_t i = width; i < block; ++i) sums[i] += sums[i - width];
    }
  }
}

extern const Primitive kCumsum;

Value running_sums(Value x, Direction direction) {
  return kCumsum(values(std::move(x)), Attribute::of(direction));
}

const Primitive kCumsum({
    .name = "cumsum",
    .infer =
        [](const Attribute&, const Types& operands) {
          require(operands[0].dtype == DType::kF64, "the operand must be a number");
          return operands;
        },
    .kernel = cumsum_kernel,
    .jvp = linear_jvp,
    .vjp = linear_vjp([](const Call& call) -> LinearMap {
      return [forward = call.attribute.as<Direction>()](Value y) {
        return running_sums(std::move(y), {forward.axis, !forward.is_backwards});
      };
    }),
    .batch =
        [](const Call& call, const Mask&, std::int64_t) {
          const auto [axis, is_backwards] = call.attribute.as<Direction>();
          return Batch{{running_sums(call.operands[0], {axis + 1, is_backwards})}, {true}};
        },
    .linear_in = {0},
});

}  // namespace

template <class>
Value cumsum(Value x, int axis) {
  axis = checked_axis(axis, x.rank(), "cumsum", x);
  return running_sums(as_real(std::move(x)), {axis, false});
}
template Value cumsum<>(Value, int);

}  // namespace felsen::ad
