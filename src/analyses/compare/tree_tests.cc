#include "src/analyses/compare/tree_tests.h"

#include <Eigen/LU>
#include <boost/math/distributions/normal.hpp>

namespace felsen {
namespace {

using Eigen::ArrayXd;
using Eigen::MatrixXd;

constexpr std::size_t kReplicates = 10'000;
constexpr int kScales = 10;
constexpr int kOwnScale = 5;
/// Fits of one tree, or of trees that differ only by branches of no length, are this close.
constexpr double kTie = 1e-3;

double scale_of(std::size_t number) { return 0.5 + 0.1 * static_cast<double>(number); }

/// `[replicate][tree]`: one where the tree is among the best.
Eigen::ArrayXXd wins_in(const MatrixXd& totals) {
  return ((totals.colwise() - totals.rowwise().maxCoeff()).array() > -kTie).cast<double>();
}

/// Each tree's deficit, against those that arise if all are equally good.
ArrayXd shimodaira_hasegawa(const Eigen::RowVectorXd& observed, const MatrixXd& totals) {
  const MatrixXd centred = totals.rowwise() - observed;
  const MatrixXd deficits = (-centred).colwise() + centred.rowwise().maxCoeff();
  const Eigen::RowVectorXd own = observed.maxCoeff() - observed.array();
  return ((deficits.rowwise() - own).array() > -kTie).cast<double>().colwise().mean();
}

/// Shimodaira (2002): the normal score of the share of losses at the scale r is
/// `distance * sqrt(r) + curvature / sqrt(r)`, which is fitted by weighted least squares.
double approximately_unbiased(const ArrayXd& shares) {
  const boost::math::normal normal;
  Eigen::Matrix2d products = Eigen::Matrix2d::Zero();
  Eigen::Vector2d sums = Eigen::Vector2d::Zero();
  int scales = 0;
  for (int i = 0; i < kScales; ++i) {
    if (shares[i] == 0 || shares[i] == 1) continue;
    const double score = -quantile(normal, shares[i]);
    const double weight = std::pow(pdf(normal, score), 2) / (shares[i] * (1 - shares[i]));
    const Eigen::Vector2d terms(std::sqrt(scale_of(i)), 1 / std::sqrt(scale_of(i)));
    products += weight * terms * terms.transpose();
    sums += weight * score * terms;
    ++scales;
  }
  // A few stray wins or losses do not show a curve.
  if (scales < kScales / 2) return shares[kOwnScale];
  const Eigen::Vector2d fitted = products.inverse() * sums;
  return cdf(normal, fitted[1] - fitted[0]);
}

}  // namespace

std::vector<TreeTests> test_trees(const Resampler& resampler, const MatrixXd& values,
                                  std::uint64_t seed, const Threads& threads) {
  Eigen::ArrayXXd shares(kScales, values.cols());
  ArrayXd bp;
  ArrayXd sh;
  threads.for_each(kScales, [&](std::size_t i) {
    const MatrixXd totals =
        resampler.totals(values, kReplicates, Random{seed, i}.bits(), scale_of(i));
    const Eigen::ArrayXXd wins = wins_in(totals);
    shares.row(static_cast<Eigen::Index>(i)) = wins.colwise().mean();
    if (i != kOwnScale) return;
    bp = (wins.colwise() / wins.rowwise().sum()).colwise().mean();
    sh = shimodaira_hasegawa(resampler.weights().transpose() * values, totals);
  });
  std::vector<TreeTests> tests;
  for (Eigen::Index tree = 0; tree < values.cols(); ++tree) {
    tests.push_back({bp[tree], sh[tree], approximately_unbiased(shares.col(tree))});
  }
  return tests;
}

}  // namespace felsen
