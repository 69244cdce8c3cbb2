// Models on one tree, and trees under one model. docs/search.md gives the tests.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "felsen/fit.h"

#pragma GCC visibility push(default)
namespace felsen {

/// By the likelihood ratio and the plain chi-square.
struct NestedTest {
  /// The smaller model's place in the list.
  std::size_t null;
  int degrees;
  double p_value;
};

struct ComparedModel {
  Fit fit;
  /// Against each listed model that is nested in it.
  std::vector<NestedTest> tests;
};

/// The likelihoods are of the same sites, and a model starts from the best of those nested in it.
/// Values, priors and fixed names serve the models that have such a parameter. Throws `InputError`.
std::vector<ComparedModel> compare_models(std::span<const Likelihood> models, const Tree& tree,
                                          const PosteriorOptions& shared = {},
                                          const FitOptions& options = {},
                                          const Monitor& monitor = {});

/// From resampling the sites' log-likelihoods.
struct TreeTests {
  /// The share of the replicates in which the tree is best.
  double bp;
  /// The p-values of Shimodaira and Hasegawa's test, and of the approximately unbiased one.
  double sh;
  double au;
};

struct ComparedTree {
  Fit fit;
  TreeTests tests;
};

/// Fits each tree by itself. The random numbers follow from `options.seed`. Throws `InputError`.
std::vector<ComparedTree> compare_trees(const Likelihood& likelihood, std::span<const Tree> trees,
                                        const PosteriorOptions& model = {},
                                        const FitOptions& options = {},
                                        const Monitor& monitor = {});

}  // namespace felsen
#pragma GCC visibility pop
