// One partition's likelihood, as differentiable functions of a topology and its parameters.
#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <utility>

#include "felsen/ad/function.h"
#include "felsen/ad/primitive.h"
#include "felsen/partitions.h"
#include "felsen/processes.h"
#include "felsen/pruning.h"
#include "src/kernels/schedule.h"
#include "src/likelihood/ascertainment.h"
#include "src/models/site_model.h"

namespace felsen {

/// Derivatives are in the parameters that are marked, and matrices are over all their entries.
enum class Quantity : std::uint8_t {
  kValue,
  /// The value, then the gradient.
  kGradient,
  /// Those, then the Hessian times a direction, which follows the arguments.
  kHvp,
  kHessian,
  kScoreProducts,
  kPatternLogLikelihoods,
  kPatternRates,
  /// `[pattern, class]`
  kPatternClasses,
  kAncestralStates,
};

/// Its parameters are one vector each: the branch lengths, one per row of the topology, then those
/// of `table`. Each of several processes computes a share of the patterns.
class PartitionLikelihood {
 public:
  PartitionLikelihood(const Partition& partition, const EngineOptions& options, const Warn& warn,
                      const ProcessGroup& processes);

  const ParameterTable& table() const { return table_; }
  const SiteModel& model() const { return model_; }
  /// This process's patterns, and their place among all.
  const Pruning& pruning() const { return pruning_; }
  const kernels::PatternRange& share() const { return share_; }

  /// It includes the partition's relative rate. The lengths are not read, and the marks are
  /// optional.
  SubstitutionProcess process(const ad::Values& parameters, const ad::Value& marks) const;
  /// For a model that has one: its grid, with `[pattern, class]` log-likelihoods of the grid's
  /// classes.
  std::pair<ad::Value, MixtureGrid> grid(const ad::Value& topology,
                                         const ad::Values& parameters) const;
  ad::Value log_likelihood(const ad::Value& topology, const ad::Values& parameters) const;

  bool is_conditioned() const { return variable_sites_ || constant_sites_; }
  /// What a correction for the constant sites takes off the value.
  ad::Value log_condition(const ad::Value& topology, const ad::Values& parameters) const;

  /// By a function that is traced once for each quantity and mask. The arguments are the topology
  /// and the parameters.
  ad::Values compute(Quantity quantity, const ad::Mask& marked, ad::Values arguments) const;

 private:
  /// What pruning takes.
  struct Operands {
    ad::Value edges;
    Process process;
  };

  Operands operands(const ad::Value& topology, const ad::Values& parameters) const;
  SubstitutionProcess at_relative_rate(SubstitutionProcess process,
                                       const ad::Values& parameters) const;
  ad::Value log_condition(const Operands& operands) const;
  /// `[pattern, class]`: the logarithm of each class's term of the likelihood.
  ad::Value class_terms(const ad::Value& edges, const SubstitutionProcess& process,
                        std::int64_t classes, const ad::Value& lengths) const;
  ad::Value pattern_log_likelihoods(const ad::Value& topology, const ad::Values& parameters) const;
  ad::Value pattern_rates(const ad::Value& topology, const ad::Values& parameters) const;
  /// These two take concrete values, and give `Value()` where the kernel does not apply.
  ad::Value length_hessian(const ad::Value& topology, const ad::Values& parameters) const;
  ad::Value hessian_by_blocks(const ad::Mask& marked, const ad::Values& arguments) const;
  ad::Values define(Quantity quantity, const ad::Mask& marked, ad::Values arguments) const;

  SiteModel model_;
  ParameterTable table_;
  kernels::PatternRange share_;
  Pruning pruning_;
  std::optional<VariableSites> variable_sites_;
  /// Of several processes, the first has them.
  std::optional<ConstantSites> constant_sites_;
  Engine engine_;

  mutable std::mutex mutex_;
  mutable std::map<std::pair<Quantity, ad::Mask>, ad::Function> functions_;
};

}  // namespace felsen
