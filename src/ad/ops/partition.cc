#include <fmt/format.h>

#include "src/ad/ops/derivatives.h"
#include "src/ad/ops/extents.h"

namespace felsen::ad {
namespace {

/// The positions that belong to each part. A second operand is the tensor to be partitioned.
const Primitive kPartition({
    .name = "dynamic_partition",
    .infer =
        [](const Attribute& attribute, const Types& operands) {
          const Type& parts = operands[0];
          require(attribute.as<int>() > 0, "there must be at least one part");
          require(parts.dtype == DType::kI64 && parts.shape.rank() == 1,
                  "the parts must be a vector of integers");
          const Shape& rows = operands.back().shape;
          require(rows.rank() > 0 && compatible(rows.slice(0, 1), parts.shape),
                  "there must be one part for each row");
          return Types(attribute.as<int>(), {DType::kI64, {kUnknown}});
        },
    .kernel =
        [](Launch& launch) {
          const auto parts = launch.operands[0].integers();
          std::vector<std::vector<std::int64_t>> positions(launch.results.size());
          for (std::int64_t i = 0; i < std::ssize(parts); ++i) {
            if (parts[i] < 0 || parts[i] >= std::ssize(positions)) {
              throw Error(fmt::format("dynamic_partition({}): the part {} is out of range for {}",
                                      to_string(launch.operands[0].type()), parts[i],
                                      positions.size()));
            }
            positions[parts[i]].push_back(i);
          }
          for (std::size_t k = 0; k < positions.size(); ++k) {
            launch.results[k] = indices(positions[k]);
          }
        },
});

}  // namespace

Values dynamic_partition(const Value& x, Value parts, int count) {
  Values pieces = kPartition.bind(values(std::move(parts), x), Attribute::of(count));
  for (Value& piece : pieces) piece = gather(x, std::move(piece));
  return pieces;
}

Value dynamic_stitch(Values pieces, const Value& parts) {
  const Values positions = kPartition.bind({parts}, Attribute::of(static_cast<int>(pieces.size())));
  std::vector<Axis> axes = axes_of(pieces[0], 1);
  axes.insert(axes.begin(), {parts, 0});
  Value whole = zero_derivative(pieces[0].dtype(), extents_from(axes));
  for (std::size_t k = 0; k < pieces.size(); ++k) {
    whole = scatter(std::move(whole), positions[k], std::move(pieces[k]));
  }
  return whole;
}

}  // namespace felsen::ad
