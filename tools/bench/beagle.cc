#include <libhmsbeagle/beagle.h>

#include <Eigen/Eigenvalues>
#include <algorithm>
#include <bit>
#include <memory>
#include <numeric>
#include <stdexcept>

#include "tools/bench/peers.h"

namespace felsen::bench {
namespace {

using Matrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

class Beagle {
 public:
  Beagle(const PeerProblem& problem, bool uses_sse, bool scales)
      : tips_(problem.tips),
        total_scaler_(scales ? problem.joins : BEAGLE_OP_NONE),
        matrix_indices_(problem.matrices),
        lengths_(problem.matrices) {
    const long wanted =
        BEAGLE_FLAG_PRECISION_DOUBLE | BEAGLE_FLAG_PROCESSOR_CPU | BEAGLE_FLAG_SCALING_MANUAL;
    const long preferred =
        BEAGLE_FLAG_THREADING_NONE | (uses_sse ? BEAGLE_FLAG_VECTOR_SSE : BEAGLE_FLAG_VECTOR_NONE);
    BeagleInstanceDetails details;
    const int made = beagleCreateInstance(
        tips_, problem.joins + tips_, tips_, problem.states,
        static_cast<int>(problem.patterns.size()), 1, problem.matrices,
        static_cast<int>(problem.category_rates.size()), scales ? problem.joins + 1 : 0, nullptr, 0,
        preferred, wanted, &details);
    if (made < 0) throw std::runtime_error("BEAGLE could not make an instance");
    // NOLINTNEXTLINE(modernize-make-shared): that takes no deleter.
    instance_.reset(new int(made), [](const int* instance) {
      beagleFinalizeInstance(*instance);
      delete instance;
    });
    std::iota(matrix_indices_.begin(), matrix_indices_.end(), 0);
    set_model(problem);
    beagleSetPatternWeights(made, problem.patterns.weights().data());
    for (int tip = 0; tip < tips_; ++tip) set_tip(problem, tip);
  }

  /// As in BEAST, scale factors are found once for a tree and then reused.
  double operator()(const PeerTree& tree, const std::vector<double>& lengths) {
    std::ranges::copy(lengths, lengths_.begin());
    lengths_[lengths.size()] = 0;
    beagleUpdateTransitionMatrices(*instance_, 0, matrix_indices_.data(), nullptr, nullptr,
                                   lengths_.data(), static_cast<int>(lengths.size()) + 1);
    const bool scales = total_scaler_ != BEAGLE_OP_NONE;
    const bool rescales = scales && std::exchange(scaled_for_, &tree) != &tree;
    operations_.clear();
    for (const auto& [node, left, left_matrix, right, right_matrix] : tree.joins) {
      operations_.push_back({node, rescales ? node - tips_ : BEAGLE_OP_NONE,
                             scales && !rescales ? node - tips_ : BEAGLE_OP_NONE, left, left_matrix,
                             right, right_matrix});
    }
    if (rescales) beagleResetScaleFactors(*instance_, total_scaler_);
    beagleUpdatePartials(*instance_, operations_.data(), static_cast<int>(operations_.size()),
                         rescales ? total_scaler_ : BEAGLE_OP_NONE);
    const int first = 0;
    double result = 0;
    beagleCalculateRootLogLikelihoods(*instance_, &tree.joins.back().node, &first, &first,
                                      &total_scaler_, 1, &result);
    return result;
  }

 private:
  void set_model(const PeerProblem& problem) const {
    const int size = problem.states;
    const Eigen::VectorXd roots =
        Eigen::Map<const Eigen::VectorXd>(problem.frequencies.data(), size).cwiseSqrt();
    const Matrix symmetric = roots.asDiagonal() *
                             Eigen::Map<const Matrix>(problem.rate_matrix.data(), size, size) *
                             roots.cwiseInverse().asDiagonal();
    const Eigen::SelfAdjointEigenSolver<Matrix> solver(symmetric);
    const Matrix vectors = roots.cwiseInverse().asDiagonal() * solver.eigenvectors();
    const Matrix inverse = solver.eigenvectors().transpose() * roots.asDiagonal();
    beagleSetEigenDecomposition(*instance_, 0, vectors.data(), inverse.data(),
                                solver.eigenvalues().data());
    beagleSetStateFrequencies(*instance_, 0, problem.frequencies.data());
    beagleSetCategoryRates(*instance_, problem.category_rates.data());
    beagleSetCategoryWeights(*instance_, 0, problem.category_weights.data());
  }

  /// Tip states are faster than partials, but cannot hold an ambiguity code.
  void set_tip(const PeerProblem& problem, int tip) const {
    std::vector<int> states;
    for (std::size_t i = 0; i < problem.patterns.size(); ++i) {
      const std::uint64_t set = problem.state_set(tip, i);
      if (!std::has_single_bit(set) && std::popcount(set) < problem.states) {
        beagleSetTipPartials(*instance_, tip, problem.tip_partials(tip).data());
        return;
      }
      states.push_back(std::has_single_bit(set) ? std::countr_zero(set) : problem.states);
    }
    beagleSetTipStates(*instance_, tip, states.data());
  }

  int tips_;
  int total_scaler_;
  const PeerTree* scaled_for_ = nullptr;
  std::shared_ptr<int> instance_;
  std::vector<int> matrix_indices_;
  std::vector<double> lengths_;
  std::vector<BeagleOperation> operations_;
};

}  // namespace

std::vector<std::function<Peer()>> beagle_settings(const PeerProblem& problem) {
  std::vector<std::function<Peer()>> settings;
  for (const bool uses_sse : {true, false}) {
    for (const bool scales : {false, true}) {
      settings.emplace_back([=, &problem] { return Beagle(problem, uses_sse, scales); });
    }
  }
  return settings;
}

}  // namespace felsen::bench
