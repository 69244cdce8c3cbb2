#include <array>
#include <cmath>
#include <numbers>

#include "src/ad/ops/derivatives.h"
#include "src/ad/ops/elementwise.h"

namespace felsen::ad {
namespace {

using Bits = std::array<std::uint64_t, 2>;

/// Philox-2x64-10 (Salmon et al. 2011). Each operation has a stream, the counter's second word.
Bits philox(std::uint64_t key, Bits counter) {
  __extension__ using Wide = unsigned __int128;
  for (int round = 0; round < 10; ++round) {
    const Wide product = Wide{0xD2B74407B1CE6E93} * counter[0];
    counter = {static_cast<std::uint64_t>(product >> 64U) ^ key ^ counter[1],
               static_cast<std::uint64_t>(product)};
    key += 0x9E3779B97F4A7C15;
  }
  return counter;
}

double open_unit(std::uint64_t bits) { return (static_cast<double>(bits >> 12U) + 0.5) * 0x1p-52; }

Rules sampler(const char* name, std::uint64_t stream, double (*draw)(Bits)) {
  return {
      .name = name,
      .infer =
          [](const Attribute& attribute, const Types& operands) {
            require(operands[0].dtype == DType::kI64, "the key must be an integer");
            require(attribute.as<Shape>().is_static(), "the shape must be known");
            return Types{{DType::kF64, operands[0].shape + attribute.as<Shape>()}};
          },
      .kernel =
          [=](Launch& launch) {
            const auto count = static_cast<std::uint64_t>(launch.attribute.as<Shape>().size());
            double* y = launch.allocate().data();
            for (const std::int64_t key : launch.operands[0].integers()) {
              for (std::uint64_t i = 0; i < count; ++i) *y++ = draw(philox(key, {i, stream}));
            }
          },
      .batch = batch_unchanged,
  };
}

const Primitive kUniform(sampler("random_uniform", 0,
                                 [](Bits bits) { return open_unit(bits[0]); }));

const Primitive kNormal(sampler("random_normal", 1, [](Bits bits) {
  return std::sqrt(-2 * std::log(open_unit(bits[0]))) *
         std::cos(2 * std::numbers::pi * open_unit(bits[1]));
}));

const Primitive kFoldIn(elementwise({
    .name = "fold_in",
    .infer =
        [](const Attribute&, const Types& operands) {
          require(operands[0].dtype == DType::kI64 && operands[1].dtype == DType::kI64,
                  "the key and the counter must be integers");
          return Types{{DType::kI64, broadcast_shapes(operands)}};
        },
    .kernel =
        [](Launch& launch) {
          zip_elements<std::uint64_t, std::uint64_t>(
              launch, [](auto key, auto counter) { return philox(key, {counter, 2})[0]; });
        },
}));

}  // namespace

Value fold_in(Value key, Value counter) {
  return kFoldIn(values(std::move(key), std::move(counter)));
}

Value random_uniform(Value key, const Shape& shape) {
  return kUniform(values(std::move(key)), Attribute::of(shape));
}

Value random_normal(Value key, const Shape& shape) {
  return kNormal(values(std::move(key)), Attribute::of(shape));
}

}  // namespace felsen::ad
