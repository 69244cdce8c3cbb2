#include "src/analyses/sample/draws.h"

#include <algorithm>
#include <cmath>

#include "src/support/fail.h"
#include "src/support/limits.h"
#include "src/support/strings.h"

namespace felsen {
namespace {

constexpr std::size_t kDensityColumns = 3;
constexpr double kSmallestEssPerChain = 100;

std::vector<std::vector<double>> column_at(const Draws& draws, std::size_t index) {
  std::vector<std::vector<double>> columns;
  for (const auto& rows : draws.chains) {
    std::vector<double>& column = columns.emplace_back();
    for (const std::vector<double>& row : rows) column.push_back(row[index]);
  }
  return columns;
}

/// From a summary for each column, of which those from `first` on are free entries, but the last.
std::vector<std::string> diagnose(const Sample& sampled, const std::vector<Summary>& summaries,
                                  std::size_t first) {
  const Draws& draws = sampled.draws;
  std::vector<std::string> unmixed;
  std::vector<std::string> few;
  // The draws of one approximation are independent.
  const bool can_disagree = sampled.options.method != Method::kAdvi || draws.chains.size() > 1;
  const double least = kSmallestEssPerChain * static_cast<double>(draws.chains.size());
  for (std::size_t i = first; i + 1 < draws.labels.size(); ++i) {
    if (can_disagree && summaries[i].r_hat > kLargestRHat) unmixed.push_back(draws.labels[i]);
    if (!(summaries[i].ess >= least) && summaries[i].sd != 0) few.push_back(draws.labels[i]);
  }

  std::vector<std::string> faults;
  if (!unmixed.empty()) {
    faults.push_back(fmt::format("R-hat is above {} for {}; the chains need more warmup or draws",
                                 kLargestRHat, shown_list(unmixed)));
  }
  if (!few.empty()) {
    faults.push_back(
        fmt::format("ESS is below {} for {}; take more draws", least, shown_list(few)));
  }
  if (const std::size_t divergences = sampled.divergences.value_or(0); divergences > 0) {
    faults.push_back(fmt::format(
        "{} of {} draws diverged, so the summary may be biased; raise sampler.target_acceptance, "
        "or use narrower priors",
        divergences, draws.total()));
  }
  return faults;
}

}  // namespace

std::size_t Draws::total() const {
  std::size_t count = 0;
  for (const auto& rows : chains) count += rows.size();
  return count;
}

std::vector<std::vector<double>> Draws::column(std::string_view label) const {
  const auto found = std::ranges::find(labels, label);
  if (found == labels.end()) fail("the draws have no column {}", shown(label));
  return column_at(*this, found - labels.begin());
}

Parameters Sample::parameters_at(std::span<const double> draw) const {
  if (draw.size() != draws.labels.size()) {
    fail("a draw has {} columns, not {}", draws.labels.size(), draw.size());
  }
  Parameters at = posterior.parameters();
  at.set_free_entries(draw.first(draw.size() - 1).last(at.free_entries().size()));
  return at;
}

Draws empty_draws(const JointModel& model, const SamplerOptions& options) {
  std::vector<std::string> labels = {"posterior", "likelihood", "prior"};
  if (model.root_date(model.parameters)) labels.emplace_back("root_date");
  labels.emplace_back("tree_length");
  for (const Parameter& parameter : model.parameters.list()) {
    for (std::size_t i = 0; i < parameter.values.size(); ++i) {
      if (!parameter.is_fixed(i)) labels.push_back(parameter.label(i));
    }
  }
  labels.emplace_back(options.method == Method::kAdvi ? "log_ratio" : "divergent");

  if (options.chains < 1 || options.chains > limits::kChains || options.draws < 1) {
    fail("there must be from 1 to {} chains, with at least one draw", limits::kChains);
  }
  if (options.draws > limits::kResultEntries / labels.size() / options.chains) {
    fail("the draws may take {} numbers, and {} chains of {} draws of {} need more",
         limits::kResultEntries, options.chains, options.draws, labels.size());
  }
  Draws draws{std::move(labels)};
  draws.chains.resize(options.chains);
  return draws;
}

std::vector<double> row_of(const Draw& draw, const Coordinates& coordinates, Method method) {
  const auto [at, log_prior, log_jacobian, tree_length] = coordinates.describe(draw.position);
  const double log_posterior = draw.log_density - log_jacobian;
  std::vector<double> row = {log_posterior, log_posterior - log_prior, log_prior};
  if (const std::optional<double> date = coordinates.model().root_date(at)) row.push_back(*date);
  row.push_back(tree_length);
  std::ranges::copy(at.free_entries(), std::back_inserter(row));
  row.push_back(method == Method::kAdvi ? draw.log_ratio : static_cast<double>(draw.is_divergent));
  return row;
}

void summarize_draws(Sample& sampled, const Warn& warn) {
  const Draws& draws = sampled.draws;
  const Parameters& start = sampled.posterior.parameters();
  std::vector<Summary> summaries;
  std::vector<double> means;
  for (std::size_t i = 0; i < draws.labels.size(); ++i) {
    means.push_back(summaries.emplace_back(summarize(column_at(draws, i))).mean);
  }

  const std::size_t first_entry = draws.labels.size() - 1 - start.free_entries().size();
  std::size_t next = kDensityColumns;
  for (; next < first_entry; ++next) sampled.summaries[draws.labels[next]] = {summaries[next]};
  for (const Parameter& parameter : start.list()) {
    for (std::size_t i = 0; parameter.is_free() && i < parameter.values.size(); ++i) {
      sampled.summaries[parameter.name].push_back(
          parameter.is_fixed(i) ? summarize({{parameter.values[i]}}) : summaries[next++]);
    }
  }
  if (draws.total() == 0) return;

  sampled.means = sampled.parameters_at(means);
  if (sampled.options.method == Method::kAdvi) {
    sampled.elbo = means.back();
  } else {
    sampled.divergences = std::llround(means.back() * static_cast<double>(draws.total()));
  }
  for (const std::string& fault : diagnose(sampled, summaries, first_entry)) {
    tell(warn, "{}", fault);
    sampled.notes.push_back(fault + ".");
  }
}

}  // namespace felsen
