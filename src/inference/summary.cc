#include <algorithm>
#include <bit>
#include <boost/math/special_functions/erf.hpp>
#include <cmath>
#include <complex>
#include <limits>
#include <numbers>
#include <numeric>
#include <unsupported/Eigen/FFT>

#include "felsen/inference.h"
#include "src/support/in_doubles.h"

namespace felsen {
namespace {

/// A column for each half of each chain.
using Halves = Eigen::ArrayXXd;

constexpr double kNone = std::numeric_limits<double>::quiet_NaN();

double quantile(const std::vector<double>& sorted, double share) {
  const double place = share * static_cast<double>(sorted.size() - 1);
  const auto below = static_cast<std::size_t>(place);
  return std::lerp(sorted[below], sorted[std::min(below + 1, sorted.size() - 1)],
                   place - std::floor(place));
}

/// Chains that are too short to halve are left out.
Halves halves_of(const std::vector<std::vector<double>>& chains) {
  std::vector<const std::vector<double>*> usable;
  Eigen::Index length = std::numeric_limits<Eigen::Index>::max();
  for (const std::vector<double>& chain : chains) {
    if (chain.size() < 8) continue;
    usable.push_back(&chain);
    length = std::min(length, std::ssize(chain) / 2);
  }
  Halves halves(usable.empty() ? 0 : length, 2 * usable.size());
  for (std::size_t i = 0; i < usable.size(); ++i) {
    std::copy_n(usable[i]->end() - 2 * length, 2 * length, halves.data() + 2 * length * i);
  }
  return halves;
}

/// Replaces each draw by the normal quantile of its rank. Ties share their mean rank.
Halves normal_scores(const Halves& draws) {
  std::vector<Eigen::Index> order(draws.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](Eigen::Index i) { return draws(i); });
  Halves scores(draws.rows(), draws.cols());
  for (std::size_t first = 0, end = 0; first < order.size(); first = end) {
    while (end < order.size() && draws(order[end]) == draws(order[first])) ++end;
    const double rank = static_cast<double>(first + end + 1) / 2;
    const double share = (rank - 0.375) / (static_cast<double>(order.size()) + 0.25);
    const double score = std::numbers::sqrt2 * boost::math::erf_inv(2 * share - 1, InDoubles());
    for (std::size_t i = first; i < end; ++i) scores(order[i]) = score;
  }
  return scores;
}

struct Variances {
  explicit Variances(const Halves& draws) {
    const auto length = static_cast<double>(draws.rows());
    const Eigen::ArrayXd means = draws.colwise().mean().transpose();
    centred = draws.rowwise() - means.transpose();
    within = centred.square().mean() * length / (length - 1);
    pooled = centred.square().mean() +
             (means - means.mean()).square().sum() / static_cast<double>(means.size() - 1);
  }

  double r_hat() const { return std::sqrt(pooled / within); }

  Halves centred;
  double within;
  double pooled;
};

Eigen::ArrayXd mean_autocovariances(const Halves& centred) {
  Eigen::FFT<double> fft;
  std::vector<double> series;
  std::vector<std::complex<double>> spectrum;
  Eigen::ArrayXd sums = Eigen::ArrayXd::Zero(centred.rows());
  for (const auto& half : centred.colwise()) {
    series.assign(half.begin(), half.end());
    series.resize(std::bit_ceil(2 * series.size()));
    fft.fwd(spectrum, series);
    for (std::complex<double>& entry : spectrum) entry = std::norm(entry);
    fft.inv(series, spectrum);
    sums += Eigen::Map<Eigen::ArrayXd>(series.data(), centred.rows());
  }
  return sums / static_cast<double>(centred.size());
}

/// Sums pairs of autocorrelations while they are positive and falling (Geyer 1992).
double effective_size(const Variances& variances) {
  Eigen::ArrayXd correlations =
      1 - (variances.within - mean_autocovariances(variances.centred)) / variances.pooled;
  correlations[0] = 1;
  double time = -1;
  double pair = 2;
  for (Eigen::Index lag = 0; lag + 1 < correlations.size(); lag += 2) {
    pair = std::min(pair, correlations[lag] + correlations[lag + 1]);
    // As in Stan, the last pair adds its even lag alone, which lowers the estimate's variance.
    if (pair <= 0 || lag + 5 >= correlations.size()) {
      time += std::max(correlations[lag], 0.0);
      break;
    }
    time += 2 * pair;
  }
  const auto count = static_cast<double>(variances.centred.size());
  return count / std::max(time, 1 / std::log10(count));
}

}  // namespace

Summary summarize(const std::vector<std::vector<double>>& chains) {
  Summary summary{kNone, kNone, kNone, kNone, kNone, kNone};
  std::vector<double> sorted;
  for (const std::vector<double>& chain : chains) {
    sorted.insert(sorted.end(), chain.begin(), chain.end());
  }
  const Eigen::Map<const Eigen::ArrayXd> all(sorted.data(), std::ssize(sorted));
  if (sorted.empty() || !all.allFinite()) return summary;
  std::ranges::sort(sorted);
  if (sorted.front() == sorted.back()) return {sorted[0], 0, sorted[0], sorted[0], kNone, kNone};
  summary.mean = all.mean();
  summary.sd = std::sqrt((all - summary.mean).square().sum() / static_cast<double>(all.size() - 1));
  summary.q025 = quantile(sorted, 0.025);
  summary.q975 = quantile(sorted, 0.975);

  const Halves halves = halves_of(chains);
  if (halves.size() == 0) return summary;
  const Variances bulk(normal_scores(halves));
  const Variances tails(normal_scores((halves - quantile(sorted, 0.5)).abs()));
  if (!(bulk.pooled > 0)) return summary;
  summary.ess = effective_size(bulk);
  summary.r_hat = std::fmax(bulk.r_hat(), tails.r_hat());
  return summary;
}

}  // namespace felsen
