// A named model on one alphabet: its parameters, and the function from them to a process.
#pragma once

#include <functional>
#include <vector>

#include "felsen/model.h"
#include "felsen/process.h"
#include "src/models/parameter_table.h"
#include "src/models/rates/rate_model.h"

namespace felsen {

/// What a model may take from its data. Each is called only if it is needed.
struct DataCounts {
  std::function<std::vector<double>()> states;
  std::function<double()> constant_share;
};

/// Its parameters are those of the substitution model, the frequencies, those of the rate
/// variation, and the invariant sites.
class SiteModel {
 public:
  /// Throws `InputError`.
  SiteModel(const Model& model, const Alphabet& alphabet, const DataCounts& counts,
            const Warn& warn);

  const ParameterTable& table() const { return table_; }
  /// Each is split into rate categories, which follow each other in the process.
  int classes() const { return substitution_.classes; }
  /// How many marks it tells apart, with the 0 of unmarked branches.
  int marks() const { return substitution_.marks; }
  /// How many free numbers its constant frequencies take from the data.
  int counted_frequencies() const { return counted_frequencies_; }
  bool has_grid() const { return static_cast<bool>(substitution_.grid); }

  /// From one vector per parameter, and optionally an integer mark for each branch.
  SubstitutionProcess operator()(const ad::Values& values, const ad::Value& marks = {}) const;
  /// At the values in the table.
  SubstitutionProcess initial_process(const ad::Value& marks = {}) const;
  /// Likewise, the classes for Bayes empirical Bayes, and their mixtures.
  std::pair<SubstitutionProcess, MixtureGrid> grid(const ad::Values& values,
                                                   const ad::Value& marks) const;

 private:
  void declare(Declaration declaration, const Model& model, const Warn& warn);

  void choose_rates(const Model& model, const SubstitutionModel& named);
  ad::Values own_values(const ad::Values& values) const;
  ad::Value frequencies(const ad::Values& values) const;
  /// Adds the marks, the rate categories and the invariant sites.
  SubstitutionProcess completed(SubstitutionProcess process, const ad::Values& values,
                                const ad::Value& marks) const;

  ParameterTable table_;
  Substitution substitution_;
  /// Unless they are a parameter.
  ad::Value frequencies_;
  int counted_frequencies_ = 0;
  const RateModel* rate_model_;
  int categories_;
  bool has_invariant_;
  bool are_classes_categories_ = false;
};

/// For concrete values. Throws `InputError` unless they are a substitution process.
void require_finite(const SubstitutionProcess& process);

/// What a named partition has besides its model's parameters.
Declaration declare_relative_rate();
/// What all partitions share. With a clock the heights take their place.
Declaration declare_branch_lengths(std::vector<double> lengths);

}  // namespace felsen
