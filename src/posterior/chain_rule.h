// Derivatives of the likelihood in any numbers that its parameters are a function of.
//
// The likelihood is evaluated once, outside the framework, where its partitions have threads or
// processes of their own. Its expansion around that point then stands in for it.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "felsen/ad/function.h"
#include "src/posterior/data.h"

namespace felsen {

class ChainRule {
 public:
  struct Image {
    /// One vector for each of the likelihood's parameters.
    ad::Values parameters;
    /// What is added to the log-likelihood, such as a log prior.
    ad::Value extra;
  };
  using Map = std::function<Image(const ad::Value& x)>;

  /// `like` says which of the likelihood's parameters are fixed. The map must not move those.
  ChainRule(Data data, Topology topology, Parameters like, const Map& map);

  struct Terms {
    double log_likelihood;
    double extra;
  };
  /// Writes the gradient of their sum. Where a parameter leaves its domain, the log-likelihood is
  /// minus infinity.
  Terms gradient(std::span<const double> x, std::span<double> slopes) const;

  std::vector<double> hvp(const std::vector<double>& x, const std::vector<double>& direction) const;
  /// By rows.
  std::vector<double> hessian(const std::vector<double>& x) const;
  std::vector<double> score_products(const std::vector<double>& x) const;

  /// The gradient of the sum of the branch lengths, each times its weight.
  std::vector<double> pull_back_lengths(const std::vector<double>& x,
                                        std::vector<double> weights) const;

 private:
  /// Lists of this kind have all entries of all the likelihood's parameters in turn.
  Parameters unflattened(std::span<const double> flat) const;
  ad::Value flattened(const Parameters& derivatives) const;
  ad::Value quadratic(const ad::Value& x, const LabelledMatrix& matrix) const;

  Data data_;
  Topology topology_;
  Parameters like_;
  /// From `x` to the flat parameters.
  ad::Function image_;
  /// From `x` and flat slopes to their product with the parameters, and the extra term.
  ad::Callable linear_;
  /// From the same to the extra term, and the gradient of the sum.
  ad::Function gradient_;
  ad::Function pull_back_;
};

}  // namespace felsen
