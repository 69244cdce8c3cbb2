// The partitions of an analysis and their likelihood, in one process or divided among several.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "felsen/likelihood.h"
#include "src/support/team.h"

namespace felsen {

/// Each member of the team keeps a share of every partition's patterns, and gets the results of the
/// whole from one reduction. Copies share everything.
class Data {
 public:
  Data(std::vector<Partition> partitions, const EngineOptions& options, const Warn& warn,
       Team team = {});

  const Team& team() const { return shares_->team; }
  /// With this process's patterns.
  const std::vector<Partition>& partitions() const { return shares_->partitions; }
  /// Of one whole partition, and of all. A codon is one site.
  double site_count(std::size_t partition) const { return shares_->site_counts[partition]; }
  double site_count() const { return sites().size(); }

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
  const std::vector<SitePlace>& sites() const { return shares_->sites; }

 private:
  struct Shares {
    Team team;
    std::vector<Partition> partitions;
    std::vector<std::size_t> site_counts;
    /// For each partition, the places of this process's sites among all its sites.
    std::vector<std::vector<std::size_t>> own_sites;
    std::vector<SitePlace> sites;
  };

  Data(std::shared_ptr<const Shares> shares, const EngineOptions& options, const Warn& warn);
  static std::shared_ptr<const Shares> divide(std::vector<Partition> partitions, Team team);
  void widen(Evaluation& result, std::size_t internal_nodes, const Request& request) const;

  std::shared_ptr<const Shares> shares_;
  EngineOptions options_;
  Likelihood likelihood_;
};

}  // namespace felsen
