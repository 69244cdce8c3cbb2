#include "src/analyses/sample/default_priors.h"

#include <algorithm>

namespace felsen {
namespace {

/// The free entries that have no prior, not even from the tree prior or the clock.
std::vector<std::size_t> entries_without_prior(const JointModel& model, std::size_t position) {
  const Parameter& parameter = model.parameters.list()[position];
  if (model.table[position].needs_one_prior) {
    return std::vector<std::size_t>(model.is_anchored(position) ? 0 : 1);
  }
  std::vector<std::size_t> entries;
  for (std::size_t i = 0; i < parameter.values.size(); ++i) {
    if (!parameter.is_fixed(i) && !model.has_prior(position, i)) entries.push_back(i);
  }
  return entries;
}

}  // namespace

PosteriorOptions with_default_tree_prior(PosteriorOptions options) {
  if (options.clock && !options.tree_prior && !TimeModel::sets_all_heights(options)) {
    options.tree_prior.emplace();
  }
  return options;
}

std::vector<std::pair<std::string, Distribution>> add_default_priors(JointModel& model) {
  std::vector<std::pair<std::string, Distribution>> added;
  for (std::size_t position = 0; position < model.table.size(); ++position) {
    const ParameterTable::Row& row = model.table[position];
    if (!row.prior) continue;
    const std::vector<std::size_t> entries = entries_without_prior(model, position);
    if (entries.empty()) continue;

    Distribution distribution = *row.prior;
    if (row.role == Role::kGrowth) {
      for (double& argument : distribution.arguments) argument /= model.heights().values.back();
    }
    const auto add = [&](const std::string& label) {
      added.emplace_back(label, distribution);
      model.priors.push_back(
          {"the default prior of " + label, model.parameters.select(label), distribution});
    };
    if (entries.size() == row.values.size() || model.is_simplex(position)) {
      add(row.name);
    } else {
      for (const std::size_t entry : entries) add(model.parameters.list()[position].label(entry));
    }
  }
  return added;
}

}  // namespace felsen
