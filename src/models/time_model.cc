#include "src/models/time_model.h"

#include <algorithm>
#include <cmath>

#include "felsen/ad/ops.h"
#include "src/models/catalog.h"
#include "src/support/fail.h"
#include "src/support/strings.h"

namespace felsen {
namespace {

constexpr const char* kHeights = "heights";

TimeContext context_of(const PosteriorOptions& options, std::size_t branches) {
  return {branches,
          [&](const std::string& name) -> std::optional<std::size_t> {
            if (!options.values.contains(name)) return std::nullopt;
            return options.values.at(name).size();
          },
          [&](const std::string& name) {
            return options.values.contains(name) ||
                   std::ranges::any_of(options.priors,
                                       [&](const auto& prior) { return prior.first == name; });
          }};
}

/// Adds the defaults to `prior`.
std::vector<double> constants_of(TreePrior& prior, const TreePriorModel& model, double span) {
  for (const auto& [name, value] : prior.constants) {
    if (std::ranges::count(model.constants, name, &Declaration::name) > 0) continue;
    fail("{} has no constant {}", model.name, shown(name));
  }
  std::vector<double> values;
  for (const Declaration& constant : model.constants) {
    if (!constant.defaults.empty() && span > 0) {
      prior.constants.try_emplace(constant.name,
                                  constant.defaults[0] * std::pow(span, constant.time_power));
    }
    if (!prior.constants.contains(constant.name)) fail("{} needs '{}'", model.name, constant.name);
    values.push_back(prior.constants.at(constant.name));
    Parameter{constant.name, {values.back()}, constant.domain}.validate();
  }
  return values;
}

}  // namespace

TimeModel::TimeModel(const PosteriorOptions& options, std::size_t branches,
                     std::vector<double> heights, double span) {
  const TimeContext context = context_of(options, branches);
  const Declaration of_nodes{.name = kHeights,
                             .meaning = "of the internal nodes, back from the youngest tip",
                             .role = Role::kHeights,
                             .defaults = std::move(heights),
                             .is_list = true};
  table_.add(of_nodes).is_given = true;
  at_place("clock", [&] { clock_ = clock_model_of(options.clock.value()).make(context); });
  clock_name_ = clock_model_of(options.clock.value()).name;
  for (const Declaration& own : clock_.parameters) table_.add(own);
  if (!options.tree_prior) return;
  at_place("tree_prior", [&] {
    tree_prior_ = &tree_prior_model_of(*options.tree_prior);
    completed_ = {tree_prior_->name, options.tree_prior->constants};
    density_ = tree_prior_->make(context, constants_of(completed_, *tree_prior_, span));
  });
  for (const Declaration& own : density_.parameters) table_.add(own);
}

bool TimeModel::sets_all_heights(const PosteriorOptions& options) {
  return std::ranges::count(options.fixed, kHeights) > 0 ||
         std::ranges::any_of(options.priors,
                             [](const auto& prior) { return prior.first == kHeights; });
}

void TimeModel::require_suitable(const TimeTree& tree) const {
  if (!tree_prior_ || !tree_prior_->needs_tips_of_one_age || !tree.has_serial_tips()) return;
  fail(
      "tree_prior: {} is for tips of one age, and these differ by up to {:.6g}; use a coalescent{}",
      tree_prior_->name, tree.oldest_age(),
      tree.present() ? "" : ", or a tree without lengths if they are not times");
}

ad::Values TimeModel::of_clock(const ad::Values& values) const {
  return {values.begin() + 1, values.begin() + 1 + std::ssize(clock_.parameters)};
}

ad::Value TimeModel::rates(const ad::Values& values) const {
  return clock_.rates(of_clock(values));
}

ad::Value TimeModel::log_density(const TimeTree& tree, const ad::Values& values) const {
  ad::Value total = clock_.log_density ? clock_.log_density(of_clock(values)) : 0.0;
  if (!tree_prior_) return total;
  return total + density_.log_density(tree, values[0], of_tree_prior(values));
}

PriorFactors TimeModel::factors(const ad::Value& times, const ad::Values& values) const {
  return density_.factors(times, of_tree_prior(values));
}

ad::Values TimeModel::of_tree_prior(const ad::Values& values) const {
  const auto end = values.begin() + std::ssize(table_.rows());
  return {end - std::ssize(density_.parameters), end};
}

}  // namespace felsen
