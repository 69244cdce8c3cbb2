// One partition's share of the evaluation of some trees: from lists to tensors, and back.
#pragma once

#include <cstddef>
#include <map>
#include <span>
#include <vector>

#include "felsen/likelihood.h"
#include "src/likelihood/programs.h"

namespace felsen {

class Batch {
 public:
  /// `positions` says where the partition's parameters, the lengths first, stand among all.
  Batch(const Programs& programs, const std::vector<std::size_t>& positions,
        std::span<const ad::Value> topologies, std::span<const Parameters> parameters);

  void compute(const Request& request);
  /// Adds to one tree's result, whose derivatives start as zeros.
  void add_to(std::size_t tree, Evaluation& result) const;

 private:
  ad::Value stacked(std::size_t own,
                    const std::function<const std::vector<double>*(std::size_t)>& of_tree) const;
  std::span<const double> row(Quantity quantity, std::size_t result, std::size_t tree) const;
  void add_vectors(Quantity quantity, std::size_t first, std::size_t tree, Parameters& sums) const;
  void add_matrix(Quantity quantity, std::size_t tree, LabelledMatrix& sums) const;
  std::vector<double> by_site(Quantity quantity, std::size_t tree, std::size_t nodes,
                              std::size_t width) const;
  const Parameter& parameter(std::size_t tree, std::size_t own) const {
    return parameters_[tree].list()[positions_[own]];
  }

  const Programs& programs_;
  const std::vector<std::size_t>& positions_;
  std::span<const ad::Value> topologies_;
  std::span<const Parameters> parameters_;
  /// The rows to which topologies and lengths are padded.
  std::size_t rows_ = 0;
  ad::Mask is_free_;
  std::map<Quantity, ad::Values> results_;
};

}  // namespace felsen
