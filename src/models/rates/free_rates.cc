// Categories whose rates and weights are all parameters.
#include "felsen/ad/ops.h"
#include "felsen/rates.h"
#include "src/models/catalog.h"
#include "src/support/fail.h"

namespace felsen {
namespace {

constexpr const char* kRates = "category_rates";
constexpr const char* kWeights = "category_weights";

std::vector<Declaration> declare(int count) {
  const auto of_shape = [&](double shape) { return gamma_rates(shape, count).to_vector(); };
  // A rare class of very fast sites is hard to reach from equal weights.
  const std::vector<double> equal(count, 1.0 / count);
  const ad::Value steps = cast(ad::arange(count), ad::DType::kF64);
  const std::vector<double> falling = softmax(steps * (-4.0 / count)).to_vector();
  return {{.name = kRates,
           .meaning = "of the categories, at any scale",
           .role = Role::kCategoryRates,
           .defaults = of_shape(1),
           .is_list = true,
           .prior = Distribution{Distribution::kLognormal, {0, 2}},
           .partner = kWeights,
           .restarts = {{of_shape(0.4)}, {of_shape(3)}, {exp(steps * (5.0 / count)).to_vector()}}},
          {.name = kWeights,
           .meaning = "of the categories, with the sum 1",
           .domain = Domain::kSimplex,
           .defaults = equal,
           .is_list = true,
           .prior = Distribution{Distribution::kDirichlet, {1}},
           .restarts = {{equal}, {equal}, {falling}}}};
}

SubstitutionProcess split_classes(const SubstitutionProcess& process, const ad::Values& x,
                                  int /*count*/) {
  const ad::Value weights = x[1] / sum(x[1]);
  return process.with_categories(x[0] / sum(x[0] * weights), weights);
}

/// RAxML-NG writes the rates and then the weights; IQ-TREE a weight and a rate in turn.
NamedNumbers read_braces(std::vector<std::vector<double>> lists, std::optional<int>& count) {
  if (lists.size() == 1) {
    const std::vector<double> pairs = lists[0];
    lists = {{}, {}};
    for (std::size_t i = 0; i < pairs.size(); ++i) lists[1 - i % 2].push_back(pairs[i]);
  }
  if (!count) count = static_cast<int>(lists[0].size());
  if (lists.size() > 2 || std::ssize(lists[0]) != *count || std::ssize(lists[1]) != *count) {
    fail("+R takes {{RATES}}{{WEIGHTS}}, or a weight and a rate in turn, for each category");
  }
  return {{kRates, lists[0]}, {kWeights, lists[1]}};
}

}  // namespace

void add_free_rates(Catalog& catalog) {
  catalog.rate_variation.push_back(
      {"free", "any rates and weights (Yang 1995)", {"R#"}, declare, split_classes, read_braces});
}

}  // namespace felsen
