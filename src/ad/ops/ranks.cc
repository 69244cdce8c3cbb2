#include <algorithm>
#include <cmath>

#include "src/ad/ops/derivatives.h"

namespace felsen::ad {
namespace {

void ranks_kernel(Launch& launch) {
  std::vector<std::pair<double, std::int64_t>> order;
  std::vector<std::int64_t> last;
  for (std::int64_t i = 0; const double x : launch.operands[0].doubles()) {
    std::isnan(x) ? last.push_back(i++) : order.push_back({x, i++});
  }
  std::ranges::sort(order);
  const std::span<std::int64_t> ranks = launch.allocate<std::int64_t>();
  std::int64_t rank = 0;
  for (const auto& [x, i] : order) ranks[i] = rank++;
  for (const std::int64_t i : last) ranks[i] = rank++;
}

const Primitive kRanks({
    .name = "ranks",
    .infer =
        [](const Attribute&, const Types& operands) {
          require(operands[0].dtype == DType::kF64 && operands[0].shape.rank() == 1,
                  "the operand must be a real vector");
          return Types{{DType::kI64, operands[0].shape}};
        },
    .kernel = ranks_kernel,
});

}  // namespace

Value ranks(Value x) { return kRanks(values(std::move(x))); }

}  // namespace felsen::ad
