#include "src/posterior/conventions.h"

#include <map>
#include <numeric>

#include "src/support/fail.h"

namespace felsen {
namespace {

bool has_fixed(const Parameter& parameter) { return std::ranges::count(parameter.fixed, true) > 0; }

/// Whether the job says anything of its size.
bool is_anchored(const Posterior& posterior, std::size_t position) {
  return has_fixed(posterior.parameters.list()[position]) || posterior.has_prior(position);
}

void hold_clock_rate(Posterior& posterior, const Warn& warn) {
  Parameter& rate = *posterior.find("clock_rate");
  if (posterior.time_tree.value().has_serial_tips() || is_anchored(posterior, 0) ||
      !rate.is_free()) {
    return;
  }
  const std::string cause =
      "rate and time cannot be told apart, since the tips are of one age and no node is calibrated";
  bool has_scale = posterior.has_prior(1);
  if (posterior.tree_prior) {
    const std::size_t size = posterior.position_of(posterior.tree_prior->parameters()[0].name);
    has_scale = has_scale || is_anchored(posterior, size);
  }
  if (has_scale) {
    tell(warn, "{}; the heights rest on the priors alone", cause);
  } else {
    tell(warn, "{}; clock_rate is held at {}", cause, rate.values[0]);
    rate.fixed = {true};
  }
}

Distribution default_prior(const Posterior& posterior, const Parameter& parameter) {
  using enum Distribution::Kind;
  static const std::map<std::string_view, Distribution> kByName = {
      {"branch_lengths", {kExponential, {10}}},
      {"kappa", {kLognormal, {1, 1.25}}},
      {"rates", {kLognormal, {0, 2}}},
      {"omega", {kLognormal, {-1, 2}}},
      {"frequencies", {kDirichlet, {1}}},
      {"shape", {kLognormal, {0, 1.5}}},
      {"category_rates", {kLognormal, {0, 2}}},
      {"category_weights", {kDirichlet, {1}}},
      {"invariant", {kBeta, {1, 1}}},
      {"relative_rate", {kLognormal, {0, 1.5}}},
      {"clock_rate", {kLognormal, {-7, 6}}},
      {"branch_rates", {kGamma, {4, 4}}},
      {"rate_sigma", {kExponential, {3}}},
      {"population_size", {kLognormal, {0, 6}}},
      {"log_population_sizes", {kNormal, {0, 10}}},
      {"precision", {kGamma, {1, 0.2}}},
      {"birth_rate", {kLognormal, {0, 6}}},
      {"diversification_rate", {kLognormal, {0, 6}}},
      {"turnover", {kBeta, {1, 1}}},
      {"sampling_fraction", {kBeta, {1, 1}}},
  };
  if (parameter.name == "growth_rate") {
    return {kNormal, {0, 20 / posterior.parameters["heights"].back()}};
  }
  return kByName.at(base_name(parameter));
}

/// The free entries that have no prior, not even from the tree prior or the relaxed clock.
std::vector<std::size_t> entries_without_prior(const Posterior& posterior, std::size_t position) {
  const Parameter& parameter = posterior.parameters.list()[position];
  if (parameter.name == "heights" ||
      (parameter.name == "branch_rates" && posterior.parameters.find("rate_sigma"))) {
    return {};
  }
  // The skygrid's steps are proper once one level is.
  if (parameter.name == "log_population_sizes") {
    return std::vector<std::size_t>(is_anchored(posterior, position) ? 0 : 1);
  }
  std::vector<std::size_t> entries;
  for (std::size_t i = 0; i < parameter.values.size(); ++i) {
    if (!parameter.is_fixed(i) && !posterior.has_prior(position, i)) entries.push_back(i);
  }
  return entries;
}

}  // namespace

void hold_undetermined(Posterior& posterior, const Warn& warn) {
  for (const Partition& partition : posterior.data.partitions()) {
    for (const std::string& name : partition.model.held) {
      const std::string label = qualified_name(partition.name, name);
      if (posterior.find(label)) posterior.parameters.fix(label);
    }
  }
  for (const std::string& name : posterior.defaulted) {
    if (has_fixed(*posterior.find(name))) tell(warn, "{} is fixed at its default", name);
  }
  if (posterior.time_tree) hold_clock_rate(posterior, warn);
}

std::vector<std::string> hold_units(Posterior& posterior) {
  std::vector<std::string> notes;
  std::vector<Parameter>& list = posterior.parameters.list();
  for (std::size_t position = 0; position < list.size(); ++position) {
    const bool is_exchange = base_name(list[position]) == "rates";
    if ((!is_exchange && base_name(list[position]) != "category_rates") ||
        is_anchored(posterior, position)) {
      continue;
    }
    std::vector<double>& rates = list[position].values;
    std::size_t held = std::ranges::max_element(rates) - rates.begin();
    if (is_exchange && rates.back() > 1e-4 * rates[held]) held = rates.size() - 1;
    const double unit = is_exchange ? rates[held]
                                    : std::inner_product(rates.begin(), rates.end(),
                                                         list[position + 1].values.begin(), 0.0);
    for (double& rate : rates) rate /= unit;
    const std::string label = list[position].label(held);
    posterior.parameters.fix(label);
    notes.push_back(
        fmt::format("Only the ratios of {} are identifiable, so {} is held as their unit.",
                    list[position].name, label));
  }
  return notes;
}

void hold_degenerate(Posterior& posterior, const Warn& warn) {
  for (const auto& [name, spread] :
       {std::pair("rate_sigma", "branch_rates"), std::pair("precision", "log_population_sizes")}) {
    Parameter* scale = posterior.find(name);
    if (!scale || !scale->is_free() || !posterior.find(spread)->is_free()) continue;
    tell(warn, "{} is held at {}: its joint mode with {} is degenerate; sample can estimate it",
         name, scale->values[0], spread);
    scale->fixed = {true};
  }
  const auto sets_size = [](const Prior& prior) {
    return prior.target.position == 1 ||
           (prior.target.position == 0 && prior.distribution.kind != Distribution::kExponential);
  };
  if (posterior.time_tree && !posterior.time_tree->has_serial_tips() && posterior.has_prior(0) &&
      posterior.find("clock_rate")->is_free() &&
      std::ranges::none_of(posterior.priors, sets_size)) {
    tell(warn,
         "an exponential calibration has its mode at zero, where the heights will go; use sample");
  }
  const Parameter* rates = posterior.find("branch_rates");
  if (rates && rates->is_free() && !posterior.find("rate_sigma") &&
      !posterior.has_prior(posterior.position_of(rates->name))) {
    tell(warn, "rate and time cannot be told apart while branch_rates are free; give rate_sigma");
  }
}

std::vector<std::pair<std::string, Distribution>> add_default_priors(Posterior& posterior) {
  std::vector<std::pair<std::string, Distribution>> added;
  for (std::size_t position = 0; position < posterior.parameters.list().size(); ++position) {
    const Parameter& parameter = posterior.parameters.list()[position];
    const std::vector<std::size_t> entries = entries_without_prior(posterior, position);
    if (entries.empty()) continue;
    const Distribution distribution = default_prior(posterior, parameter);
    const auto add = [&](const std::string& label) {
      added.emplace_back(label, distribution);
      posterior.priors.push_back(
          {"the default prior of " + label, posterior.parameters.select(label), distribution});
    };
    if (entries.size() == parameter.values.size() || posterior.is_simplex(position)) {
      add(parameter.name);
    } else {
      for (const std::size_t entry : entries) add(parameter.label(entry));
    }
  }
  return added;
}

}  // namespace felsen
