// A partition's Hessian, from a kernel for the lengths and a product for each other row.

#include <algorithm>

#include "felsen/ad.h"
#include "src/ad/lists.h"
#include "src/kernels/length_hessian.h"
#include "src/likelihood/partition_likelihood.h"
#include "src/likelihood/pruning_data.h"
#include "src/likelihood/topology.h"
#include "src/models/matrices.h"
#include "src/phylo/pattern_data.h"

namespace felsen {

using ad::Value;
using ad::Values;

Value PartitionLikelihood::length_hessian(const Value& topology, const Values& parameters) const {
  const MarkedEdges tree(topology);
  const SubstitutionProcess own = process(parameters, tree.marks);
  const Process along = own.along(parameters[0]);
  const PruningData& data = PruningData::of(pruning_);
  Value each = pruning_.pattern_log_likelihoods(tree.edges, along);
  if (const auto& scales = PatternData::of(data.patterns).log_scales; !scales.empty())
    each = each - ad::tensor(scales);
  if (!std::ranges::all_of(each.doubles(), [](double x) { return x > kernels::kLeastUnscaled; }))
    return {};

  const ad::Shape places = along.transitions.shape().slice(0, 2);
  const Value matrices = with_zero_row_sums(own.rate_matrices);
  const Value choices = broadcast_to(own.matrix, places);
  const Value rates = broadcast_to(own.rates, places);
  const auto rates_of = [&](std::size_t branch, std::size_t category) {
    const std::size_t place = branch * places[1] + category;
    return std::pair(
        &matrices.doubles()[choices.integers()[place] * data.tips.states * data.tips.states],
        rates.doubles()[place]);
  };
  std::vector<double> hessian(places[0] * places[0]);
  kernels::add_length_hessian({data.tips, tree.edges.integers(), along.transitions.doubles().data(),
                               along.root.doubles(), rates_of, each.doubles().data(),
                               data.patterns.weights().data(), hessian.data()});
  return ad::tensor(hessian, {places[0], places[0]});
}

Value PartitionLikelihood::hessian_by_blocks(const ad::Mask& marked,
                                             const Values& arguments) const {
  if (engine_ != Engine::kNative || !marked[0] || is_conditioned()) return {};
  const Values parameters(arguments.begin() + 1, arguments.end());
  Value of_lengths = length_hessian(arguments[0], parameters);
  const Values free = ad::packed(parameters, marked);
  if (!of_lengths.defined() || free.size() == 1) return of_lengths;

  Values zeros;
  for (const Value& x : free) zeros.push_back(ad::zeros(x.shape()));
  Values rows;
  for (std::size_t position = 1; position < free.size(); ++position) {
    for (std::int64_t entry = 0; entry < free[position].shape()[0]; ++entry) {
      Values direction = zeros;
      direction[position] = scatter(direction[position], entry, 1.0);
      Values results = compute(Quantity::kHvp, marked, ad::joined(arguments, direction));
      rows.push_back(ad::concat(ad::split_off(results, 1 + free.size())));
    }
  }
  const Value others = ad::stack(rows);
  return ad::concat(
      {ad::concat_along({of_lengths, transpose(slice(others, 0, free[0].shape()[0], 1))}, 1),
       others});
}

}  // namespace felsen
