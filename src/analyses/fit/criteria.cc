#include "src/analyses/fit/criteria.h"

#include <cmath>
#include <ranges>

#include "src/likelihood/reversible.h"
#include "src/likelihood/whole_likelihood.h"

namespace felsen {
namespace {

/// Of branches in a row, only the sum counts. So it is at the root, if the process has no
/// direction.
int count_lengths(const JointModel& model) {
  const Tree& tree = model.tree;
  const Parameter& lengths = model.parameters.list()[0];
  // Whether a free length lies in the row that ends above each node.
  std::vector<bool> has_free(tree.root());
  int count = 0;
  for (const int node : tree.postorder() | std::views::take(tree.root())) {
    const bool follows_free = tree.children(node).size() == 1 && has_free[tree.children(node)[0]];
    has_free[node] = follows_free || !lengths.is_fixed(node);
    count += has_free[node] && !follows_free ? 1 : 0;
  }
  const std::span sides = tree.children(tree.root());
  const bool are_one = sides.size() == 2 && has_free[sides[0]] && has_free[sides[1]] &&
                       is_reversible(model.likelihood);
  return count - (are_one ? 1 : 0);
}

}  // namespace

int count_free_parameters(const JointModel& model) {
  const WholeLikelihood& whole = *WholeLikelihood::of(model.likelihood);
  int count = model.time_model ? 0 : count_lengths(model);
  bool has_relative_rates = false;
  for (std::size_t position = model.time_model ? 0 : 1; position < model.table.size(); ++position) {
    const Parameter& parameter = model.parameters.list()[position];
    const bool is_of_models = position + whole.table().size() > model.table.size();
    if (!parameter.is_free() || !(is_of_models || model.makes_lengths(position))) continue;
    const Role role = model.table[position].role;
    const bool has_unit = (role == Role::kExchangeRates || role == Role::kCategoryRates) &&
                          !has_fixed_entry(parameter);
    count += static_cast<int>(parameter.values.size() - std::ranges::count(parameter.fixed, true));
    count -= has_unit || parameter.domain == Domain::kSimplex ? 1 : 0;
    has_relative_rates = has_relative_rates || role == Role::kRelativeRate;
  }
  for (std::size_t i = 0; i < whole.partitions().size(); ++i) {
    count += whole.part(i).model().counted_frequencies();
  }
  return count - (has_relative_rates ? 1 : 0);
}

Criteria criteria_of(double log_likelihood, int free_parameters, double sites) {
  const double k = free_parameters;
  const double aic = 2 * (k - log_likelihood);
  return {free_parameters, aic,
          sites > k + 1 ? aic + 2 * k * (k + 1) / (sites - k - 1) : std::nan(""),
          k * std::log(sites) - 2 * log_likelihood};
}

}  // namespace felsen
