#include "src/analyses/posterior/joint_model.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>

#include "felsen/ad/ops.h"
#include "src/likelihood/whole_likelihood.h"
#include "src/models/frequencies.h"
#include "src/support/fail.h"

namespace felsen {
namespace {

using ad::Value;
using ad::Values;

bool selects(const Parameters::Selection& target, std::size_t position,
             std::optional<std::size_t> entry) {
  return target.position == position &&
         (!entry || (*entry >= target.first && *entry < target.first + target.count));
}

/// By the tips' ages and the calibrations, or else by the tree's own lengths.
double known_span(const TimeTree& tree, const PosteriorOptions& options) {
  double span = tree.has_serial_tips() ? tree.oldest_age() : 0;
  for (const Calibration& own : options.calibrations)
    span = std::max(span, own.distribution.typical());
  return span > 0 ? span : tree.written_heights().back();
}

}  // namespace

JointModel::JointModel(Likelihood of_data, Tree given_tree, const PosteriorOptions& options)
    : likelihood(std::move(of_data)),
      tree(std::move(given_tree)),
      topology(likelihood.topology(tree)) {
  for (const Partition& partition : likelihood.partitions()) {
    const std::vector<double>& weights = partition.patterns.weights();
    const std::vector<double>& left_out = partition.model.constant_sites;
    site_counts_.push_back(std::reduce(weights.begin(), weights.end()) +
                           std::reduce(left_out.begin(), left_out.end()));
  }
  if (options.clock) {
    time_tree.emplace(tree, options.clock->dates);
    time_model.emplace(options, tree.branch_count(), time_tree->written_heights(),
                       known_span(*time_tree, options));
    time_model->require_suitable(*time_tree);
  } else if (options.tree_prior || !options.calibrations.empty()) {
    fail("a tree prior or a calibration needs a clock");
  }
  declare_parameters(options);
  add_priors(options);
}

Posterior JointModel::finish() && {
  return Posterior(std::make_shared<const JointModel>(std::move(*this)));
}

void JointModel::declare_parameters(const PosteriorOptions& options) {
  if (time_model) {
    table = time_model->table();
  } else {
    table.add(declare_branch_lengths(tree.lengths())).is_given = true;
  }
  first_of_models_ = table.size();
  for (const auto& row : WholeLikelihood::of(likelihood)->table().rows() | std::views::drop(1)) {
    table.add(row);
  }
  for (const auto& [name, values] : options.values) table.give(name, values);
  has_written_heights = time_model && !options.values.contains(table[0].name);

  parameters = table.parameters();
  at_place("fixed", [&] {
    for (const std::string& label : options.fixed) parameters.fix(label);
  });
}

void JointModel::add_priors(const PosteriorOptions& options) {
  for (const auto& prior : options.priors) {
    const std::string source = "priors." + prior.first;
    if (const std::string hint = hint_at_constant_frequencies(prior.first);
        !hint.empty() && !table.contains(prior.first)) {
      fail("{}: there is no such parameter{}", source, hint);
    }
    at_place(source, [&] { add_prior({source, parameters.select(prior.first), prior.second}); });
  }
  for (std::size_t i = 0; i < options.calibrations.size(); ++i) {
    const Calibration& calibration = options.calibrations[i];
    const std::string source = fmt::format("calibrations[{}]", i);
    at_place(source, [&] {
      const auto place =
          static_cast<std::size_t>(time_tree.value().common_ancestor(calibration.tips));
      add_prior({source, {0, place, 1}, calibration.distribution});
    });
  }
}

void JointModel::add_prior(Prior prior) {
  prior.distribution.validate();
  const auto [position, first, count] = prior.target;
  const ParameterTable::Row& row = table[position];
  if (prior.distribution.kind == Distribution::kDirichlet) {
    const bool has_only_ratios = row.domain == Domain::kSimplex ||
                                 row.role == Role::kExchangeRates ||
                                 row.role == Role::kCategoryRates;
    if (!has_only_ratios || count != row.values.size()) {
      fail("a dirichlet is for a whole list of frequencies, weights or rates");
    }
    const std::size_t given = prior.distribution.arguments.size();
    if (given != 1 && given != count) fail("{} entries have {} concentrations", count, given);
  }
  priors.push_back(std::move(prior));
  if (const auto [low, high] = range_of(position, first); !(low < high)) {
    fail("it leaves no room for {}", parameters.list()[position].label(first));
  }
}

bool JointModel::makes_lengths(std::size_t position) const {
  const Role role = table[position].role;
  return position == 0 || role == Role::kClockRate || role == Role::kBranchRates;
}

double JointModel::site_count() const {
  return std::reduce(site_counts_.begin(), site_counts_.end());
}

bool JointModel::has_priors() const {
  return !priors.empty() || (time_model && time_model->has_density());
}

bool JointModel::has_rough_tree_prior() const {
  return has_tree_prior() && (time_model.value().tree_density().continuous_around ||
                              time_tree.value().has_serial_tips());
}

bool JointModel::has_prior(std::size_t position, std::optional<std::size_t> entry) const {
  return std::ranges::any_of(
      priors, [&](const Prior& prior) { return selects(prior.target, position, entry); });
}

bool JointModel::is_anchored(std::size_t position) const {
  return has_fixed_entry(parameters.list()[position]) || has_prior(position);
}

bool JointModel::is_simplex(std::size_t position) const {
  return table[position].domain == Domain::kSimplex ||
         std::ranges::any_of(priors, [&](const Prior& prior) {
           return prior.target.position == position &&
                  prior.distribution.kind == Distribution::kDirichlet;
         });
}

Interval JointModel::range_of(std::size_t position, std::size_t entry) const {
  Interval range = felsen::range_of(table[position].domain) & table[position].limits;
  for (const Prior& prior : priors) {
    if (selects(prior.target, position, entry)) range = range & prior.distribution.support();
  }
  return range;
}

Values JointModel::likelihood_values(const Values& values) const {
  Values own = {time_model ? time_tree.value().durations(values[0]) * time_model->rates(values)
                           : values[0]};
  own.insert(own.end(), values.begin() + first_of_models_, values.end());
  return own;
}

Parameters JointModel::likelihood_parameters(const Parameters& at) const {
  if (!time_model) return at;
  ParameterTable lengths;
  lengths.add(declare_branch_lengths(likelihood_values(at.tensors())[0].to_vector()));
  Parameters own = lengths.parameters();
  own.list().insert(own.list().end(), at.list().begin() + first_of_models_, at.list().end());
  return own;
}

Value JointModel::log_likelihood(const Values& values) const {
  return likelihood(topology, likelihood_values(values));
}

Value JointModel::log_density_of(const Prior& prior, const Values& values) const {
  const auto [position, first, count] = prior.target;
  const Value& all = values[position];
  const Value shares = is_simplex(position) ? all / sum(all) : all;
  const bool is_whole = count == table[position].values.size();
  return prior.distribution.log_density(is_whole ? shares : slice(shares, first, first + count));
}

Value JointModel::log_prior(const Values& values) const {
  Value total = 0.0;
  for (const Prior& prior : priors) total = total + log_density_of(prior, values);
  return time_model ? total + time_model->log_density(time_tree.value(), values) : total;
}

void JointModel::require_valid() const {
  for (const Parameter& parameter : parameters.list()) parameter.validate();
  if (time_tree) time_tree->require_order(heights().values);

  const Values values = parameters.tensors();
  for (const Prior& prior : priors) {
    if (std::isfinite(log_density_of(prior, values).item())) continue;
    const auto [position, first, count] = prior.target;
    const Parameter& parameter = parameters.list()[position];
    fail("{}: its density is zero, or infinite, at {}", prior.source,
         count > 1 ? "these " + parameter.name
                   : fmt::format("{} = {}", parameter.label(first), parameter.values[first]));
  }
}

void JointModel::require_possible() const {
  const Parameters own = likelihood_parameters(parameters);
  if (std::isfinite(likelihood.evaluate(topology, own).log_likelihood)) return;
  likelihood.require_possible(topology, own);
}

std::optional<double> JointModel::root_date(const Parameters& at) const {
  const std::optional<double> present = time_tree ? time_tree->present() : std::nullopt;
  return present ? std::optional(*present - at.list()[0].values.back()) : std::nullopt;
}

Tree JointModel::tree_at(const Parameters& at) const {
  const std::vector<double>& first = at.list()[0].values;
  const Tree own = time_tree ? time_tree->with_heights(first) : tree.with_lengths(first);
  return own.with_marks(WholeLikelihood::of(likelihood)->uses_marks() ? tree.marks()
                                                                      : std::vector<int>());
}

}  // namespace felsen
