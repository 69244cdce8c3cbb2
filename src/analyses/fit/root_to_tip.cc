#include "src/analyses/fit/root_to_tip.h"
#include "src/phylo/lengths.h"

#include <cmath>
#include <numeric>

namespace felsen {
namespace {

double mean_of(const std::vector<double>& x) {
  return std::reduce(x.begin(), x.end()) / static_cast<double>(x.size());
}

RootToTip regress(const TimeTree& tree, const std::vector<double>& lengths) {
  RootToTip line;
  const std::vector<double> depths = depths_of(tree.tree(), lengths);
  for (int node = 0; node < tree.tree().root(); ++node) {
    if (!tree.tree().is_tip(node)) continue;
    line.times.push_back(tree.present().value_or(0) - tree.age_of(node));
    line.distances.push_back(depths[node]);
  }
  fit_line(line);
  return line;
}

}  // namespace

void fit_line(RootToTip& line) {
  const double mean_time = mean_of(line.times);
  const double mean_distance = mean_of(line.distances);
  double times = 0;
  double distances = 0;
  double products = 0;
  for (std::size_t i = 0; i < line.times.size(); ++i) {
    const double time = line.times[i] - mean_time;
    const double distance = line.distances[i] - mean_distance;
    times += time * time;
    distances += distance * distance;
    products += time * distance;
  }
  if (times * distances > 0) {
    line.slope = products / times;
    line.correlation = products / std::sqrt(times * distances);
  }
  line.intercept = mean_distance - line.slope * mean_time;
}

bool RootToTip::has_signal() const {
  const double square = correlation * correlation;
  return slope > 0 && square * (static_cast<double>(times.size()) - 2) > 4 * (1 - square);
}

RootToTip regress_on_dates(const TimeTree& tree, std::vector<double>& lengths) {
  constexpr int kPlaces = 50;
  RootToTip best = regress(tree, lengths);
  const std::span<const int> sides = tree.tree().children(tree.tree().root());
  if (sides.size() < 2) return best;
  std::vector<double> moved = lengths;
  const double total = lengths[sides[0]] + lengths[sides[1]];
  for (int place = 0; place <= kPlaces; ++place) {
    moved[sides[0]] = total * place / kPlaces;
    moved[sides[1]] = total * (kPlaces - place) / kPlaces;
    if (RootToTip line = regress(tree, moved); line.correlation > best.correlation) {
      best = std::move(line);
      lengths = moved;
    }
  }
  return best;
}

}  // namespace felsen
