// The partitions of an analysis, and their likelihood.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "felsen/likelihood.h"

namespace felsen {

/// Copies share everything.
class Data {
 public:
  Data(std::vector<Partition> partitions, const EngineOptions& options, const Warn& warn);

  const std::vector<Partition>& partitions() const { return *partitions_; }
  /// Of one partition, and of all. A codon is one site.
  double site_count(std::size_t partition) const;
  double site_count() const;

  /// One partition alone, without its name and its relative rate.
  Data only(std::size_t partition) const;

  Parameters parameters(const Tree& tree) const { return likelihood_.parameters(tree); }
  Topology topology(const Tree& tree) const { return likelihood_.topology(tree); }
  std::vector<Evaluation> evaluate(std::span<const Topology> topologies,
                                   std::span<const Parameters> parameters,
                                   const Request& request) const;
  Evaluation evaluate(const Topology& topology, const Parameters& parameters,
                      const Request& request = {}) const;

  /// For data whose log-likelihood is not finite: throws an `InputError` that names a site.
  [[noreturn]] void fail_at_impossible_site(const Topology& topology,
                                            const Parameters& parameters) const;

  /// Where the results for one site of the alignment are.
  struct SitePlace {
    /// Its first column, from 1.
    std::size_t number;
    std::size_t partition;
    std::size_t site;
    std::size_t states;
  };
  /// In the order of the alignment.
  const std::vector<SitePlace>& sites() const { return *sites_; }

 private:
  std::shared_ptr<const std::vector<Partition>> partitions_;
  std::shared_ptr<const std::vector<SitePlace>> sites_;
  EngineOptions options_;
  Likelihood likelihood_;
};

}  // namespace felsen
