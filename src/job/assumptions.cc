#include "src/job/assumptions.h"

#include "src/support/limits.h"

namespace felsen::job {
namespace {

Distribution read_distribution(const Field& field, std::vector<std::string> other_keys = {}) {
  field.require_object();
  Distribution distribution{
      static_cast<Distribution::Kind>(field.at("distribution").choice(Distribution::names()))};
  const std::vector<std::string>& keys = Distribution::keys(distribution.kind);
  other_keys.insert(other_keys.end(), keys.begin(), keys.end());
  other_keys.emplace_back("distribution");
  field.require_keys_among(other_keys);
  for (const std::string& key : keys) {
    if (distribution.kind == Distribution::kDirichlet) {
      distribution.arguments = field.at(key).numbers();
    } else {
      distribution.arguments.push_back(field.at(key).number());
    }
  }
  at_place(field.path(), [&] { distribution.validate(); });
  return distribution;
}

void read_clock(const Field& field, const std::filesystem::path& folder, Job& job) {
  field.require_keys_among({"model", "clock_rate", "branch_rates", "rate_sigma", "dates"});
  const auto model = field.find("model");
  const bool is_relaxed = model && model->choice({"strict", "relaxed"}) == 1;
  job.assumptions.clock = is_relaxed ? Clock::kRelaxed : Clock::kStrict;
  for (const std::string name : {"clock_rate", "branch_rates", "rate_sigma"}) {
    const auto value = field.find(name);
    if (!value) continue;
    if (!is_relaxed && name != "clock_rate") fail("{} needs the model relaxed", value->path());
    job.assumptions.values[name] = value->numbers();
  }
  if (const auto dates = field.find("dates"); dates && dates->is_string()) {
    job.date_table = dates->file_in(folder);
  } else if (dates) {
    dates->require_keys_among({"pattern"});
    job.date_pattern = dates->at("pattern").string();
  }
}

void read_tree_prior(const Field& field, Assumptions& assumptions) {
  field.require_object();
  TreePrior& prior = assumptions.tree_prior.emplace();
  prior.kind = static_cast<TreePrior::Kind>(field.at("model").choice(TreePrior::names()));
  std::vector<std::string> keys = {"model"};
  if (prior.kind == TreePrior::kSkygrid) keys.emplace_back("cutoff");
  for (const Parameter& parameter : prior.parameters()) {
    keys.push_back(parameter.name);
    if (const auto value = field.find(parameter.name)) {
      assumptions.values[parameter.name] = value->numbers();
    }
  }
  field.require_keys_among(keys);
  if (prior.kind != TreePrior::kSkygrid) return;
  prior.cutoff = field.at("cutoff").number();
  if (prior.cutoff <= 0) fail("tree_prior.cutoff must be above 0, and is {}", prior.cutoff);
  if (const auto sizes = field.find("log_population_sizes")) {
    prior.intervals = sizes->numbers().size();
    if (prior.intervals < 2 || prior.intervals > limits::kGridIntervals) {
      fail("{} must be from 2 to {} numbers", sizes->path(), limits::kGridIntervals);
    }
  }
}

Calibration read_calibration(const Field& field) {
  Calibration calibration{{}, read_distribution(field, {"tips"})};
  for (const Field& tip : field.at("tips").items()) calibration.tips.push_back(tip.string());
  return calibration;
}

}  // namespace

void read_assumptions(const Field& root, const std::filesystem::path& folder, Job& job) {
  Assumptions& assumptions = job.assumptions;
  if (const auto clock = root.find("clock")) read_clock(*clock, folder, job);
  for (const char* key : {"tree_prior", "calibrations"}) {
    if (root.find(key) && !root.find("clock")) fail("{} needs the key 'clock'", key);
  }
  if (const auto prior = root.find("tree_prior")) read_tree_prior(*prior, assumptions);
  if (const auto priors = root.find("priors")) {
    for (const auto& [label, prior] : priors->members()) {
      assumptions.priors.emplace_back(label, read_distribution(prior));
    }
  }
  if (const auto calibrations = root.find("calibrations")) {
    for (const Field& item : calibrations->items()) {
      assumptions.calibrations.push_back(read_calibration(item));
    }
  }
  if (const auto parameters = root.find("parameters")) {
    for (const auto& [name, value] : parameters->members()) {
      assumptions.values[name] = value.numbers();
    }
  }
  if (const auto fixed = root.find("fixed")) {
    for (const Field& name : fixed->items()) assumptions.fixed.push_back(name.string());
  }
}

}  // namespace felsen::job
