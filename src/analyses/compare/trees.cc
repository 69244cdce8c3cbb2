// Fitting a list of trees, for their tests.
#include "felsen/compare.h"
#include "src/analyses/compare/tree_tests.h"
#include "src/analyses/monitoring.h"
#include "src/analyses/posterior/joint_model.h"
#include "src/support/fail.h"

namespace felsen {
namespace {

/// For each partition's patterns in turn.
void write_pattern_values(const Fit& fitted, Eigen::Ref<Eigen::VectorXd> values) {
  const std::vector<Partition>& partitions = fitted.posterior.likelihood().partitions();
  const Evaluation evaluation = fitted.posterior.evaluate({.site_log_likelihoods = true});
  Eigen::Index first = 0;
  for (std::size_t i = 0; i < partitions.size(); ++i) {
    for (std::size_t site = 0;
         const std::uint32_t pattern : partitions[i].patterns.pattern_of_site()) {
      values[first + pattern] = evaluation.sites[i].log_likelihoods[site++];
    }
    first += std::ssize(partitions[i].patterns.weights());
  }
}

}  // namespace

std::vector<ComparedTree> compare_trees(const Likelihood& likelihood, std::span<const Tree> trees,
                                        const PosteriorOptions& model, const FitOptions& options,
                                        const Monitor& monitor) {
  const auto place_of = [](std::size_t i) { return fmt::format("tree {}", i); };
  for (std::size_t i = 0; i < trees.size(); ++i) {
    at_place(place_of(i), [&] { likelihood.topology(trees[i]); });
  }
  if (trees.empty()) return {};
  const Resampler resampler(likelihood.partitions());
  Eigen::MatrixXd values(resampler.weights().size(), trees.size());
  std::vector<ComparedTree> all;
  for (std::size_t i = 0; i < trees.size(); ++i) {
    all.push_back({at_place(place_of(i), [&] {
      return fit(likelihood, trees[i], model, options, with_prefix(monitor, place_of(i)));
    })});
    write_pattern_values(all[i].fit, values.col(static_cast<Eigen::Index>(i)));
  }
  if (is_cancelled(monitor)) {
    tell(monitor.warn, "the trees are not tested, since their fits were interrupted");
    for (ComparedTree& one : all) one.tests = {std::nan(""), std::nan(""), std::nan("")};
    return all;
  }
  show_progress(monitor, "resampling");
  const std::vector<TreeTests> tests =
      test_trees(resampler, values, options.seed, Threads(likelihood.options().threads));
  for (std::size_t i = 0; i < all.size(); ++i) all[i].tests = tests[i];
  return all;
}

}  // namespace felsen
