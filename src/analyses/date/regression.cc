#include "src/analyses/date/regression.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "src/analyses/fit/root_to_tip.h"
#include "src/models/declaration.h"
#include "src/phylo/lengths.h"
#include "src/support/random.h"

namespace felsen {
namespace {

/// Over some tips: of their times `t`, and their distances `d` from one point.
struct Sums {
  double n = 0;
  double t = 0;
  double tt = 0;
  double d = 0;
  double dd = 0;
  double dt = 0;

  Sums farther(double by) const {
    return {n, t, tt, d + n * by, dd + by * (2 * d + n * by), dt + t * by};
  }
  Sums plus(const Sums& b, double sign = 1) const {
    return {n + sign * b.n, t + sign * b.t,   tt + sign * b.tt,
            d + sign * b.d, dd + sign * b.dd, dt + sign * b.dt};
  }
  /// Infinite unless the line rises.
  double residual() const {
    const double product = dt - d * t / n;
    const double spread = tt - t * t / n;
    return product > 0 && spread > 0 ? dd - d * d / n - product * product / spread : kInfinity;
  }
};

/// The figures that are numbers, judged by their middle 80%, since many tips may have the same.
struct Scatter {
  explicit Scatter(std::vector<double> figures) {
    std::erase_if(figures, [](double x) { return std::isnan(x); });
    if (figures.size() < 6) return;
    std::ranges::sort(figures);
    const std::size_t tail = (figures.size() + 9) / 10;
    const double deviation = (figures[figures.size() - 1 - tail] - figures[tail]) / 2.56;
    median = figures[figures.size() / 2];
    if (deviation > 0) reach = 4 * deviation;
  }

  double median = 0;
  /// A figure that lies farther from the median is far.
  double reach = kInfinity;
};

std::vector<double> without_far(std::vector<double> times, const std::vector<double>& figures) {
  const Scatter scatter(figures);
  for (std::size_t i = 0; i < figures.size(); ++i) {
    if (std::abs(figures[i] - scatter.median) > scatter.reach) times[i] = std::nan("");
  }
  return times;
}

/// Of each node from a point.
std::vector<double> distances_from(const Tree& tree, BranchPoint point) {
  std::vector<double> distances(tree.root() + 1, -1);
  distances[point.node] = point.share * tree.lengths()[point.node];
  double distance = -distances[point.node];
  for (int node = point.node; node != tree.root(); node = tree.parents()[node]) {
    distances[tree.parents()[node]] = distance += tree.lengths()[node];
  }
  for (const int node : std::views::reverse(tree.postorder())) {
    if (distances[node] < 0)
      distances[node] = distances[tree.parents()[node]] + tree.lengths()[node];
  }
  return distances;
}

std::vector<double> root_distances(const Tree& tree, const std::vector<double>& times,
                                   bool moves_root) {
  return moves_root ? distances_from(tree, best_root(tree, times))
                    : depths_of(tree, tree.lengths());
}

RootToTip line_through(const std::vector<double>& times, const std::vector<double>& distances) {
  RootToTip line;
  for (std::size_t node = 0; node < times.size(); ++node) {
    if (std::isnan(times[node])) continue;
    line.times.push_back(times[node]);
    line.distances.push_back(distances[node]);
  }
  fit_line(line);
  return line;
}

/// Of all the times, from a line that leaves out the far ones, beginning with those `trusted`.
/// There are none unless the line rises.
std::vector<double> robust_residuals(const Tree& tree, const std::vector<double>& times,
                                     std::vector<double> trusted, bool moves_root) {
  constexpr int kRounds = 3;
  std::vector<double> residuals;
  for (int round = 0; round < kRounds; ++round) {
    const std::vector<double> distances = root_distances(tree, trusted, moves_root);
    const RootToTip line = line_through(trusted, distances);
    if (!(line.slope > 0)) break;
    residuals.resize(times.size());
    for (std::size_t node = 0; node < times.size(); ++node) {
      residuals[node] = distances[node] - line.intercept - line.slope * times[node];
    }
    trusted = without_far(times, residuals);
  }
  return residuals;
}

}  // namespace

std::vector<double> middle_dates(const Tree& tree, const DateRanges& dates) {
  std::vector<double> times(tree.root() + 1, std::nan(""));
  for (int node = 0; node < tree.root(); ++node) {
    const auto found = dates.find(tree.labels()[node]);
    if (tree.is_tip(node) && found != dates.end())
      times[node] = (found->second.low + found->second.high) / 2;
  }
  return times;
}

BranchPoint best_root(const Tree& tree, const std::vector<double>& times) {
  constexpr int kPlaces = 10;
  // Squares of years would lose the digits of days.
  const auto first = std::ranges::find_if(times, [](double t) { return !std::isnan(t); });
  std::vector<Sums> below(tree.root() + 1);
  for (const int node : tree.postorder() | std::views::take(tree.root())) {
    if (!std::isnan(times[node]))
      below[node] = {1, times[node] - *first, std::pow(times[node] - *first, 2)};
    Sums& parent = below[tree.parents()[node]];
    parent = parent.plus(below[node].farther(tree.lengths()[node]));
  }
  BranchPoint best = midpoint(tree);
  double least = kInfinity;
  std::vector<Sums> all = below;
  for (const int node : tree.preorder() | std::views::drop(1)) {
    const double length = tree.lengths()[node];
    const Sums outside = all[tree.parents()[node]].plus(below[node].farther(length), -1);
    all[node] = below[node].plus(outside.farther(length));
    for (int place = 0; place < kPlaces; ++place) {
      const double share = (place + 0.5) / kPlaces;
      const double residual = below[node]
                                  .farther(share * length)
                                  .plus(outside.farther((1 - share) * length))
                                  .residual();
      if (!(residual < least)) continue;
      least = residual;
      best = {node, share};
    }
  }
  return best;
}

std::vector<double> usual_times(const std::vector<double>& times) {
  return without_far(times, times);
}

std::vector<double> trusted_times(const Tree& tree, const std::vector<double>& times,
                                  bool moves_root) {
  const std::vector<double> usual = usual_times(times);
  const std::array candidates = {robust_residuals(tree, times, times, moves_root),
                                 robust_residuals(tree, times, usual, moves_root)};
  const double reach = std::min(Scatter(candidates[0]).reach, Scatter(candidates[1]).reach);
  const auto loss_of = [&](const std::vector<double>& residuals) {
    double loss = residuals.empty() ? kInfinity : 0;
    for (const double residual : residuals)
      loss += std::isnan(residual) ? 0 : std::pow(std::min(std::abs(residual), reach), 2);
    return loss;
  };
  const std::vector<double>& best = *std::ranges::min_element(candidates, {}, loss_of);
  return best.empty() ? usual : without_far(times, best);
}

std::vector<double> with_far_clades(const Tree& tree, const std::vector<double>& times,
                                    const std::vector<double>& trusted) {
  constexpr std::size_t kReach = 4;
  std::vector<int> tips;
  std::ranges::copy_if(tree.postorder(), std::back_inserter(tips),
                       [&](int node) { return !std::isnan(times[node]); });
  std::vector<double> kept = trusted;
  for (std::size_t i = 0; i < tips.size(); ++i) {
    const auto far = std::count_if(tips.begin() + (i - std::min(i, kReach)),
                                   tips.begin() + std::min(i + kReach + 1, tips.size()),
                                   [&](int tip) { return std::isnan(trusted[tip]); });
    if (far > 2) kept[tips[i]] = times[tips[i]];
  }
  return kept;
}

std::vector<std::size_t> far_points(const RootToTip& line) {
  const auto count = static_cast<int>(line.times.size());
  std::vector<std::string> names;
  for (int i = 0; i < count; ++i) names.push_back(std::to_string(i));
  std::vector<double> times = line.times;
  times.push_back(std::nan(""));
  times = trusted_times(Tree(std::vector(count, count), line.distances, names), times, false);
  std::vector<std::size_t> far;
  for (int i = 0; i < count; ++i) {
    if (std::isnan(times[i])) far.push_back(i);
  }
  return far;
}

bool beats_shuffled_times(const Tree& tree, const std::vector<double>& times, bool moves_root,
                          std::uint64_t seed) {
  constexpr int kShufflings = 99;
  constexpr int kMostAsGood = 1;
  const RootToTip own = line_through(times, root_distances(tree, times, moves_root));
  std::vector<double> known = own.times;
  std::vector<double> shuffled = times;
  Random random{seed};
  int as_good = 0;
  for (int i = 0; i < kShufflings && as_good <= kMostAsGood; ++i) {
    random.shuffle(known);
    for (std::size_t next = 0; double& time : shuffled)
      time = std::isnan(time) ? time : known[next++];
    as_good += line_through(shuffled, root_distances(tree, shuffled, moves_root)).correlation >=
                       own.correlation
                   ? 1
                   : 0;
  }
  return as_good <= kMostAsGood;
}

RootToTip regress(const Tree& tree, const std::vector<double>& times) {
  return line_through(times, depths_of(tree, tree.lengths()));
}

}  // namespace felsen
