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
  if (parameter.name == "growth_rate")
    return {kNormal, {0, 20 / posterior.parameters["heights"].back()}};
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

std::vector<std::string> hold_undetermined(Posterior& posterior, const Warn& warn) {
  for (const Partition& partition : posterior.data.partitions()) {
    for (const std::string& name : partition.model.held) {
      const std::string label = partition.name.empty() ? name : partition.name + "." + name;
      if (posterior.find(label)) posterior.parameters.fix(label);
    }
  }
  for (const std::string& name : posterior.defaulted) {
    if (has_fixed(*posterior.find(name))) tell(warn, "{} is fixed at its default", name);
  }
  if (posterior.time_tree) hold_clock_rate(posterior, warn);

  std::vector<std::string> notes;
  for (std::size_t position = 0; position < posterior.parameters.list().size(); ++position) {
    Parameter& parameter = posterior.parameters.list()[position];
    const std::string_view base = base_name(parameter);
    if ((base != "rates" && base != "category_rates") || is_anchored(posterior, position)) continue;
    const double unit = parameter.values.back();
    if (unit > 0) {
      for (double& rate : parameter.values) rate /= unit;
    }
    parameter.values.back() = 1;
    const std::string last = parameter.label(parameter.values.size() - 1);
    posterior.parameters.fix(last);
    notes.push_back(fmt::format(
        "Only the ratios of {} are identifiable, so {} is held, and the others are relative to it.",
        parameter.name, last));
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
  const Parameter* rates = posterior.find("branch_rates");
  if (rates && rates->is_free() && !posterior.find("rate_sigma") &&
      !posterior.has_prior(posterior.position_of(rates->name))) {
    tell(warn, "rate and time cannot be told apart while branch_rates are free; give rate_sigma");
  }
}

void normalize_category_rates(Posterior& posterior) {
  std::vector<Parameter>& list = posterior.parameters.list();
  for (std::size_t position = 0; position < list.size(); ++position) {
    Parameter& rates = list[position];
    if (base_name(rates) != "category_rates" || posterior.has_prior(position) ||
        std::ranges::count(rates.fixed, true) != 1 || !rates.fixed.back() ||
        rates.values.back() != 1) {
      continue;
    }
    const std::vector<double>& weights = list[position + 1].values;
    const double mean =
        std::inner_product(weights.begin(), weights.end(), rates.values.begin(), 0.0);
    for (double& rate : rates.values) rate /= mean;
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
