#include "src/posterior/data.h"

#include <algorithm>
#include <cmath>

#include "src/support/fail.h"

namespace felsen {
namespace {

std::vector<Data::SitePlace> site_places(const std::vector<Partition>& partitions) {
  std::vector<Data::SitePlace> places;
  for (std::size_t i = 0; i < partitions.size(); ++i) {
    const SitePatterns& patterns = partitions[i].patterns;
    for (std::size_t site = 0; site < patterns.pattern_of_site().size(); ++site) {
      places.push_back(
          {patterns.site_number(site), i, site, static_cast<std::size_t>(patterns.state_count())});
    }
  }
  std::ranges::sort(places, {}, &Data::SitePlace::number);
  return places;
}

}  // namespace

Data::Data(std::vector<Partition> partitions, const EngineOptions& options, const Warn& warn)
    : partitions_(std::make_shared<const std::vector<Partition>>(std::move(partitions))),
      sites_(std::make_shared<const std::vector<SitePlace>>(site_places(*partitions_))),
      options_(options),
      likelihood_(*partitions_, options, warn) {}

double Data::site_count(std::size_t partition) const {
  return static_cast<double>(partitions()[partition].patterns.pattern_of_site().size());
}

double Data::site_count() const { return static_cast<double>(sites().size()); }

Data Data::only(std::size_t partition) const {
  Partition alone = partitions()[partition];
  alone.name.clear();
  return {{alone}, options_, {}};
}

std::vector<Evaluation> Data::evaluate(std::span<const Topology> topologies,
                                       std::span<const Parameters> parameters,
                                       const Request& request) const {
  return likelihood_.evaluate(topologies, parameters, request);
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
