#include "src/posterior/posterior.h"

#include <cmath>
#include <functional>
#include <numbers>

#include "felsen/ad/ops.h"
#include "src/support/fail.h"

namespace felsen {
namespace {

using ad::Value;
using ad::Values;

/// Independent log-normal rates of mean one.
Value relaxed_clock(const Value& rates, const Value& sigma) {
  const Value z = log(rates) / sigma + 0.5 * sigma;
  return -sum(0.5 * z * z + log(rates * sigma) + std::log(2 * std::numbers::pi) / 2);
}

Interval range_of_domain(Domain domain) {
  if (domain == Domain::kReal) return {};
  return {0, domain == Domain::kProportion || domain == Domain::kFraction ? 1 : kInfinity};
}

bool selects(const Parameters::Selection& target, std::size_t position,
             std::optional<std::size_t> entry) {
  return target.position == position &&
         (!entry || (*entry >= target.first && *entry < target.first + target.count));
}

}  // namespace

Posterior::Posterior(Data likelihood, Tree given_tree, const Assumptions& assumptions,
                     const std::vector<double>& dates)
    : data(std::move(likelihood)),
      tree(std::move(given_tree)),
      topology(data.topology(tree)),
      tree_prior(assumptions.tree_prior) {
  if (assumptions.clock != Clock::kNone) time_tree.emplace(tree, dates);
  if (tree_prior) at_place("tree_prior", [&] { tree_prior->require_suitable(time_tree.value()); });
  declare_parameters(assumptions);
  note_model_defaults();
  for (const auto& [name, values] : assumptions.values) {
    assign(parameters.list()[position_of(name)], values);
    defaulted.erase(name);
  }
  at_place("fixed", [&] {
    for (const std::string& label : assumptions.fixed) parameters.fix(label);
  });
  for (const auto& prior : assumptions.priors) {
    const std::string source = "priors." + prior.first;
    if (prior.first.ends_with("frequencies") && !parameters.find(prior.first)) {
      fail(
          "{}: there is no such parameter; frequencies are constant unless they are a list, "
          "\"estimate\" or +FO",
          source);
    }
    at_place(source, [&] { add_prior({source, parameters.select(prior.first), prior.second}); });
  }
  for (std::size_t i = 0; i < assumptions.calibrations.size(); ++i) {
    const Calibration& calibration = assumptions.calibrations[i];
    const std::string source = fmt::format("calibrations[{}]", i);
    at_place(source, [&] {
      const auto place =
          static_cast<std::size_t>(time_tree.value().common_ancestor(calibration.tips));
      add_prior({source, {0, place, 1}, calibration.distribution});
    });
  }
}

void Posterior::declare_parameters(const Assumptions& assumptions) {
  const std::vector<double> ones(tree.branch_count(), 1);
  const Parameters of_likelihood = data.parameters(Tree(tree.parents(), ones, tree.labels()));
  std::vector<Parameter>& list = parameters.list();
  if (!time_tree) {
    list = of_likelihood.list();
    list[0].values = tree.lengths();
    return;
  }
  list = {{"heights", time_tree->written_heights(), Domain::kNonNegative, true},
          {"clock_rate", {1}, Domain::kPositive}};
  if (assumptions.clock == Clock::kRelaxed) {
    list.push_back({"branch_rates", ones, Domain::kPositive, true});
    if (assumptions.values.contains("rate_sigma") ||
        std::ranges::any_of(assumptions.priors,
                            [](const auto& prior) { return prior.first == "rate_sigma"; })) {
      list.push_back({"rate_sigma", {0.5}, Domain::kPositive});
    }
  }
  first_of_tree_prior_ = list.size();
  if (tree_prior) std::ranges::copy(tree_prior->parameters(), std::back_inserter(list));
  first_of_models_ = list.size();
  for (std::size_t i = 1; i < list.size(); ++i) defaulted.insert(list[i].name);
  list.insert(list.end(), of_likelihood.list().begin() + 1, of_likelihood.list().end());
}

void Posterior::note_model_defaults() {
  auto partition = data.partitions().begin();
  for (std::size_t i = first_of_models_; i < parameters.list().size(); ++i) {
    const std::string base(base_name(parameters.list()[i]));
    if (base == "relative_rate") {
      ++partition;
    } else if (base != "frequencies" && !partition->model.values.contains(base)) {
      defaulted.insert(parameters.list()[i].name);
    }
  }
}

void Posterior::add_prior(Prior prior) {
  const Parameter& parameter = parameters.list()[prior.target.position];
  const std::size_t size = parameter.values.size();
  if (prior.distribution.kind == Distribution::kDirichlet) {
    if ((parameter.domain != Domain::kSimplex && base_name(parameter) != "rates" &&
         base_name(parameter) != "category_rates") ||
        prior.target.count != size) {
      fail("a dirichlet is for all the frequencies, category_weights, rates or category_rates");
    }
    const std::size_t count = prior.distribution.arguments.size();
    if (count != 1 && count != size) fail("{} entries have {} concentrations", size, count);
  }
  const std::size_t position = prior.target.position;
  const std::size_t first = prior.target.first;
  priors.push_back(std::move(prior));
  if (const auto [low, high] = range_of(position, first); !(low < high)) {
    fail("it leaves no room for {}", parameter.label(first));
  }
}

bool Posterior::has_priors() const {
  return tree_prior || !priors.empty() || parameters.find("rate_sigma");
}

bool Posterior::has_prior(std::size_t position, std::optional<std::size_t> entry) const {
  return std::ranges::any_of(
      priors, [&](const Prior& prior) { return selects(prior.target, position, entry); });
}

bool Posterior::is_simplex(std::size_t position) const {
  return parameters.list()[position].domain == Domain::kSimplex ||
         std::ranges::any_of(priors, [&](const Prior& prior) {
           return prior.target.position == position &&
                  prior.distribution.kind == Distribution::kDirichlet;
         });
}

Interval Posterior::range_of(std::size_t position, std::size_t entry) const {
  Interval range = range_of_domain(parameters.list()[position].domain);

  for (const Prior& prior : priors) {
    if (selects(prior.target, position, entry)) range = range & prior.distribution.support();
  }
  return range;
}

Parameter* Posterior::find(std::string_view name) {
  return parameters.find(name) ? &parameters.list()[position_of(name)] : nullptr;
}

std::size_t Posterior::length_parameter_count() const {
  return !time_tree ? 1 : parameters.find("branch_rates") ? 3 : 2;
}

Values Posterior::likelihood_values(const Values& values) const {
  Values own = {time_tree ? time_tree->durations(values[0]) : values[0]};
  for (std::size_t i = 1; i < length_parameter_count(); ++i) own[0] = own[0] * values[i];
  own.insert(own.end(), values.begin() + first_of_models_, values.end());
  return own;
}

Parameters Posterior::likelihood_parameters(const Parameters& at) const {
  if (!time_tree) return at;
  const std::vector<Parameter>& all = at.list();
  Parameters own({{"branch_lengths", likelihood_values(tensors_of(at.list()))[0].to_vector(),
                   Domain::kNonNegative, true}});
  own.list().insert(own.list().end(), all.begin() + first_of_models_, all.end());
  if (std::none_of(all.begin(), all.begin() + length_parameter_count(),
                   std::mem_fn(&Parameter::is_free))) {
    own.fix("branch_lengths");
  }
  return own;
}

Value Posterior::log_density_of(const Prior& prior, const Values& values) const {
  const auto [position, first, count] = prior.target;
  const Value& all = values[position];
  return prior.distribution.log_density(
      gather(is_simplex(position) ? all / sum(all) : all, ad::arange(count) + first));
}

Value Posterior::log_prior(const Values& values) const {
  Value total = 0.0;
  for (const Prior& prior : priors) total = total + log_density_of(prior, values);
  if (parameters.find("rate_sigma")) {
    total = total +
            relaxed_clock(values[position_of("branch_rates")], values[position_of("rate_sigma")]);
  }
  if (!tree_prior) return total;
  const Values own(values.begin() + first_of_tree_prior_, values.begin() + first_of_models_);
  return total + tree_prior->log_density(time_tree.value(), values[0], own);
}

void Posterior::require_valid() const {
  for (const Parameter& parameter : parameters.list()) parameter.validate();
  if (time_tree) time_tree->require_order(parameters["heights"]);
  const Values values = tensors_of(parameters.list());
  for (const Prior& prior : priors) {
    if (std::isfinite(log_density_of(prior, values).item())) continue;
    const auto [position, first, count] = prior.target;
    const Parameter& parameter = parameters.list()[position];
    fail("{}: its density is zero, or infinite, at {}", prior.source,
         count > 1 ? "these " + parameter.name
                   : fmt::format("{} = {}", parameter.label(first), parameter.values[first]));
  }
}

std::optional<double> Posterior::root_date(const Parameters& at) const {
  if (!time_tree || !time_tree->present()) return std::nullopt;
  return *time_tree->present() - at["heights"].back();
}

Tree Posterior::tree_at(const Parameters& at) const {
  if (time_tree) return time_tree->with_heights(at["heights"]);
  return {tree.parents(), at["branch_lengths"], tree.labels(), tree.name()};
}

}  // namespace felsen
