#include "src/likelihood/batch.h"

#include <algorithm>
#include <optional>

#include "src/ad/lists.h"

namespace felsen {

using ad::Value;

Batch::Batch(const Programs& programs, const std::vector<std::size_t>& positions,
             std::span<const Value> topologies, std::span<const Parameters> parameters)
    : programs_(programs),
      positions_(positions),
      topologies_(topologies),
      parameters_(parameters),
      is_free_(positions.size()) {
  for (std::size_t tree = 0; tree < topologies.size(); ++tree) {
    rows_ = std::max<std::size_t>(rows_, topologies[tree].shape()[0]);
    for (std::size_t own = 0; own < positions.size(); ++own) {
      if (parameter(tree, own).is_free()) is_free_[own] = true;
    }
  }
}

/// A row per tree, which is zeros where `of_tree` gives nothing.
Value Batch::stacked(std::size_t own,
                     const std::function<const std::vector<double>*(std::size_t)>& of_tree) const {
  const std::size_t width = own == 0 ? rows_ : parameter(0, own).values.size();
  std::vector<double> all(topologies_.size() * width);
  for (std::size_t tree = 0; tree < topologies_.size(); ++tree) {
    if (const auto* values = of_tree(tree)) std::ranges::copy(*values, all.data() + tree * width);
  }
  return ad::tensor(all, {std::ssize(topologies_), static_cast<std::int64_t>(width)});
}

void Batch::compute(const Request& request) {
  std::vector<std::int64_t> edges(topologies_.size() * rows_ * 3, -1);
  for (std::size_t tree = 0; tree < topologies_.size(); ++tree) {
    std::ranges::copy(topologies_[tree].integers(), edges.data() + tree * rows_ * 3);
  }
  ad::Values arguments = {
      ad::indices(edges, {std::ssize(topologies_), static_cast<std::int64_t>(rows_), 3})};
  for (std::size_t own = 0; own < positions_.size(); ++own) {
    arguments.push_back(
        stacked(own, [&](std::size_t tree) { return &parameter(tree, own).values; }));
  }
  const auto run = [&](Quantity quantity) {
    results_[quantity] = programs_.run(quantity, is_free_, arguments);
  };

  run(request.gradient ? Quantity::kGradient : Quantity::kValue);
  if (request.site_log_likelihoods) run(Quantity::kPatternLogLikelihoods);
  if (request.site_rates) run(Quantity::kPatternRates);
  if (request.ancestral_states) run(Quantity::kAncestralStates);
  if (!ad::any(is_free_)) return;
  if (request.hessian) run(Quantity::kHessian);
  if (request.score_products) run(Quantity::kScoreProducts);
  if (!request.direction) return;
  for (std::size_t own = 0; own < positions_.size(); ++own) {
    if (!is_free_[own]) continue;
    const Parameter* along = request.direction->find(parameter(0, own).name);
    std::vector<double> moved;
    arguments.push_back(stacked(own, [&](std::size_t tree) -> const std::vector<double>* {
      if (!along) return nullptr;
      moved = along->values;
      for (std::size_t i = 0; i < moved.size(); ++i) {
        if (parameter(tree, own).is_fixed(i)) moved[i] = 0;
      }
      return &moved;
    }));
  }
  run(Quantity::kHvp);
}

std::span<const double> Batch::row(Quantity quantity, std::size_t result, std::size_t tree) const {
  const std::span<const double> all = results_.at(quantity)[result].doubles();
  const std::size_t size = all.size() / topologies_.size();
  return all.subspan(tree * size, size);
}

void Batch::add_vectors(Quantity quantity, std::size_t first, std::size_t tree,
                        Parameters& sums) const {
  if (!results_.contains(quantity)) return;
  for (std::size_t own = 0; own < positions_.size(); ++own) {
    if (!is_free_[own]) continue;
    const std::span<const double> terms = row(quantity, first++, tree);
    const Parameter& source = parameter(tree, own);
    if (!source.is_free()) continue;
    std::vector<double>& values = sums[source.name];
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (!source.is_fixed(i)) values[i] += terms[i];
    }
  }
}

void Batch::add_matrix(Quantity quantity, std::size_t tree, LabelledMatrix& sums) const {
  if (!results_.contains(quantity)) return;
  // Pairs of a row of this partition's matrix and a row of the whole.
  std::vector<std::pair<std::size_t, std::size_t>> places;
  std::size_t own = 0;
  std::size_t own_row = 0;
  std::size_t whole_row = 0;
  const std::vector<Parameter>& all = parameters_[tree].list();
  for (std::size_t position = 0; position < all.size(); ++position) {
    const bool is_own = own < positions_.size() && positions_[own] == position;
    for (std::size_t i = 0; i < all[position].values.size(); ++i) {
      if (all[position].is_fixed(i)) continue;
      if (is_own) places.emplace_back(own_row + i, whole_row);
      ++whole_row;
    }
    if (is_own && is_free_[own++]) own_row += position == 0 ? rows_ : all[position].values.size();
  }
  const std::span<const double> terms = row(quantity, 0, tree);
  for (const auto& [i, row] : places) {
    for (const auto& [j, column] : places) {
      sums.entries[row * whole_row + column] +=
          (terms[i * own_row + j] + terms[j * own_row + i]) / 2;
    }
  }
}

/// Turns `[node][pattern][width]` into `[node][site][width]`.
std::vector<double> Batch::by_site(Quantity quantity, std::size_t tree, std::size_t nodes,
                                   std::size_t width) const {
  std::vector<double> sites;
  if (!results_.contains(quantity)) return sites;
  const SitePatterns& patterns = programs_.likelihood.pruning().patterns();
  const std::span<const double> all = row(quantity, 0, tree);
  sites.reserve(nodes * patterns.pattern_of_site().size() * width);
  for (std::size_t node = 0; node < nodes; ++node) {
    for (const std::uint32_t pattern : patterns.pattern_of_site()) {
      const auto entries = all.subspan((node * patterns.size() + pattern) * width, width);
      sites.insert(sites.end(), entries.begin(), entries.end());
    }
  }
  return sites;
}

void Batch::add_to(std::size_t tree, Evaluation& result) const {
  const bool has_gradient = results_.contains(Quantity::kGradient);
  result.log_likelihood += row(has_gradient ? Quantity::kGradient : Quantity::kValue, 0, tree)[0];
  add_vectors(Quantity::kGradient, 1, tree, result.gradient);
  add_vectors(Quantity::kHvp, 0, tree, result.hvp);
  add_matrix(Quantity::kHessian, tree, result.hessian);
  add_matrix(Quantity::kScoreProducts, tree, result.score_products);

  const SitePatterns& patterns = programs_.likelihood.pruning().patterns();
  const std::size_t internal_nodes = parameter(tree, 0).values.size() + 1 - patterns.taxa().size();
  result.sites.push_back(
      {by_site(Quantity::kPatternLogLikelihoods, tree, 1, 1),
       by_site(Quantity::kPatternRates, tree, 1, 1),
       by_site(Quantity::kAncestralStates, tree, internal_nodes, patterns.state_count())});
}

}  // namespace felsen
