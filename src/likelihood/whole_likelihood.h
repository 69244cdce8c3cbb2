// The sum over all partitions, with the threads and the processes that compute it.
#pragma once

#include <cmath>
#include <deque>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "felsen/likelihood.h"
#include "src/likelihood/partition_likelihood.h"
#include "src/models/parameter_table.h"
#include "src/support/threads.h"

namespace felsen {

/// Values for which there is no process, or no number in range, rule the data out.
inline double nan_as_impossible(double log_likelihood) {
  return std::isnan(log_likelihood) ? -kInfinity : log_likelihood;
}

/// How far a sum is differentiated.
enum class Order : std::uint8_t {
  kValue,
  /// With the value.
  kGradient,
  /// The Hessian times a direction, with the gradient and the value.
  kHvp,
  /// That product alone.
  kOnlyHvp,
};

/// Lists have a vector for each parameter, which is empty unless that was marked.
struct Derivatives {
  double value = 0;
  std::vector<std::vector<double>> gradient;
  std::vector<std::vector<double>> hvp;
};

/// Its functions take a topology and a vector for each row of `table`, of which the first is the
/// lengths. They may be fewer than the topology's rows.
class WholeLikelihood {
 public:
  WholeLikelihood(std::vector<Partition> partitions, const EngineOptions& options, const Warn& warn,
                  ProcessGroup processes);

  static const std::shared_ptr<const WholeLikelihood>& of(const Likelihood& likelihood) {
    return likelihood.whole_;
  }

  const std::vector<Partition>& partitions() const { return partitions_; }
  const EngineOptions& options() const { return options_; }
  const ProcessGroup& processes() const { return processes_; }
  const ParameterTable& table() const { return table_; }
  /// The table's values without the lengths.
  const Parameters& model_parameters() const { return model_parameters_; }
  bool uses_marks() const { return marks_ > 1; }
  /// None unless a model uses them. Throws `InputError` if they do not suit it, and warns of those
  /// that are ignored.
  std::vector<int> marks_of(const Tree& tree, const Warn& warn = {}) const;
  /// Whether some partition's model has one for Bayes empirical Bayes.
  bool has_grid() const;
  /// Of the list of taxa, and the number of marks.
  std::size_t hash() const { return hash_; }

  /// Throws `InputError` if there is no such partition.
  const PartitionLikelihood& part(std::size_t partition) const;
  /// Where a partition's parameters, the lengths first, stand among all.
  const std::vector<std::size_t>& positions(std::size_t partition) const {
    return positions_.at(partition);
  }

  /// A partition's entries of a list that has one for each parameter.
  template <class T>
  std::vector<T> of_partition(std::size_t partition, const std::vector<T>& all) const {
    std::vector<T> own;
    for (const std::size_t position : positions(partition)) own.push_back(all[position]);
    return own;
  }

  /// Each partition's, on unmarked branches, at values that are like `model_parameters`.
  std::vector<SubstitutionProcess> processes_at(const Parameters& of_models) const;

  /// What `PartitionLikelihood::compute` gives at concrete values, for each partition. `direction`
  /// is a list like `parameters`. A partition that `is_idle` is passed over.
  std::vector<ad::Values> compute(Quantity quantity, const ad::Mask& marked,
                                  const ad::Value& topology, ad::Values parameters,
                                  ad::Values direction = {},
                                  const std::function<bool(std::size_t)>& is_idle = {}) const;

  /// The sums of those over the partitions and the processes, in a fixed order.
  Derivatives differentiate(Order order, const ad::Mask& marked, const ad::Value& topology,
                            const ad::Values& parameters, const ad::Values& direction = {}) const;

  /// The value in plain operations, without threads. Throws `ad::Error` for several processes.
  ad::Value define(const ad::Value& topology, ad::Values parameters) const;

  /// Replaces the numbers by their sums over the processes, in one exchange.
  void sum_over_processes(const std::vector<std::span<double>>& numbers) const;

  /// Calls `task` with the number of each tree, on the threads if there is work enough.
  void for_each_tree(std::size_t trees, const std::function<void(std::size_t)>& task) const;

 private:
  void add(const Partition& partition, const Warn& warn);
  Threads threads_for(std::size_t trees) const;

  std::vector<Partition> partitions_;
  EngineOptions options_;
  ProcessGroup processes_;
  Threads threads_;

  std::deque<PartitionLikelihood> parts_;
  ParameterTable table_;
  Parameters model_parameters_;
  std::vector<std::vector<std::size_t>> positions_;
  int marks_ = 1;
  std::size_t hash_ = 0;
  /// A rough count of the multiply-adds of a value.
  std::size_t work_ = 0;
};

/// The primitive `likelihood`: the value, in the differentiation framework. Outside the domain it
/// is minus infinity, and its derivatives are NaN.
ad::Value bind_likelihood(std::shared_ptr<const WholeLikelihood> whole, const ad::Value& topology,
                          const ad::Values& parameters);

}  // namespace felsen
