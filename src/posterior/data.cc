#include "src/posterior/data.h"

#include <algorithm>
#include <cmath>

#include "src/likelihood/blank_results.h"
#include "src/phylo/pattern_data.h"
#include "src/support/fail.h"

namespace felsen {
namespace {

/// Every number of an evaluation.
std::vector<std::span<double>> numbers_in(Evaluation& result) {
  std::vector<std::span<double>> all = {
      {&result.log_likelihood, 1}, result.hessian.entries, result.score_products.entries};
  for (Parameters* derivatives : {&result.gradient, &result.hvp}) {
    for (Parameter& parameter : derivatives->list()) all.emplace_back(parameter.values);
  }
  for (SiteResults& sites : result.sites) {
    all.insert(all.end(), {sites.log_likelihoods, sites.rates, sites.ancestral_states});
  }
  return all;
}

}  // namespace

Data::Data(std::vector<Partition> partitions, const EngineOptions& options, const Warn& warn,
           Team team)
    : Data(divide(std::move(partitions), std::move(team)), options, warn) {}

Data::Data(std::shared_ptr<const Shares> shares, const EngineOptions& options, const Warn& warn)
    : shares_(std::move(shares)),
      options_(options),
      likelihood_(shares_->partitions, options, warn) {}

std::shared_ptr<const Data::Shares> Data::divide(std::vector<Partition> partitions, Team team) {
  Shares shares{std::move(team), std::move(partitions)};
  for (std::size_t i = 0; i < shares.partitions.size(); ++i) {
    SitePatterns& patterns = shares.partitions[i].patterns;
    shares.site_counts.push_back(patterns.pattern_of_site().size());
    for (std::size_t site = 0; site < shares.site_counts[i]; ++site) {
      shares.sites.push_back(
          {patterns.site_number(site), i, site, static_cast<std::size_t>(patterns.state_count())});
    }
    std::vector<std::size_t>& own = shares.own_sites.emplace_back();
    if (shares.team.size > 1) {
      patterns = share_of(patterns, shares.team.rank, shares.team.size, own);
    }
  }
  std::ranges::sort(shares.sites, {}, &SitePlace::number);
  return std::make_shared<const Shares>(std::move(shares));
}

Data Data::only(std::size_t partition) const {
  Shares alone{team(),
               {partitions()[partition]},
               {shares_->site_counts[partition]},
               {shares_->own_sites[partition]}};
  alone.partitions[0].name.clear();
  for (SitePlace place : sites()) {
    if (std::exchange(place.partition, 0) == partition) alone.sites.push_back(place);
  }
  return {std::make_shared<const Shares>(std::move(alone)), options_, {}};
}

/// From this process's sites to all, with zeros for the others.
void Data::widen(Evaluation& result, std::size_t internal_nodes, const Request& request) const {
  result.sites.resize(partitions().size());
  for (std::size_t i = 0; i < partitions().size(); ++i) {
    const std::vector<std::size_t>& own = shares_->own_sites[i];
    const std::size_t sites = shares_->site_counts[i];
    const auto spread = [&](std::vector<double>& numbers, std::size_t rows, std::size_t width) {
      std::vector<double> all(rows * sites * width);
      for (std::size_t k = 0; k * width < numbers.size(); ++k) {
        std::copy_n(&numbers[k * width], width,
                    &all[(k / own.size() * sites + own[k % own.size()]) * width]);
      }
      numbers = std::move(all);
    };
    if (request.site_log_likelihoods) spread(result.sites[i].log_likelihoods, 1, 1);
    if (request.site_rates) spread(result.sites[i].rates, 1, 1);
    if (request.ancestral_states) {
      spread(result.sites[i].ancestral_states, internal_nodes,
             partitions()[i].patterns.state_count());
    }
  }
}

std::vector<Evaluation> Data::evaluate(std::span<const Topology> topologies,
                                       std::span<const Parameters> parameters,
                                       const Request& request) const {
  if (team().size == 1) return likelihood_.evaluate(topologies, parameters, request);

  // A process that refuses the input still takes part, so that all learn of it.
  std::vector<Evaluation> results;
  std::string refusal;
  try {
    results = likelihood_.evaluate(topologies, parameters, request);
  } catch (const InputError& error) {
    refusal = error.what();
    for (const Parameters& own : parameters) results.push_back(blank_result(own, request));
  }
  std::vector<double> sums = {refusal.empty() ? 0.0 : 1.0};
  std::vector<std::span<double>> places;
  for (std::size_t i = 0; i < results.size(); ++i) {
    const std::size_t nodes = parameters[i].list()[0].values.size() + 1;
    widen(results[i], nodes - partitions()[0].patterns.taxa().size(), request);
    std::ranges::copy(numbers_in(results[i]), std::back_inserter(places));
  }
  for (const std::span<double> place : places) sums.insert(sums.end(), place.begin(), place.end());
  team().sum(sums);
  if (sums[0] > 0) throw InputError(std::ranges::max(team().gather(refusal)));
  const double* next = sums.data() + 1;
  for (const std::span<double> place : places) {
    for (double& number : place) number = *next++;
  }
  return results;
}

Evaluation Data::evaluate(const Topology& topology, const Parameters& parameters,
                          const Request& request) const {
  return std::move(evaluate(std::span(&topology, 1), std::span(&parameters, 1), request)[0]);
}

void Data::fail_at_impossible_site(const Topology& topology, const Parameters& parameters) const {
  const Evaluation each = evaluate(topology, parameters, {.site_log_likelihoods = true});
  for (const SitePlace& place : sites()) {
    if (!std::isinf(each.sites[place.partition].log_likelihoods[place.site])) continue;
    fail(
        "site {} has probability zero on this tree: a branch of length zero, or a rate or "
        "frequency of zero, rules it out",
        place.number);
  }
  fail("the log-likelihood is beyond the range of numbers");
}

}  // namespace felsen
