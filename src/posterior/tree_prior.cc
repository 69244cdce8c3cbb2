#include "src/posterior/tree_prior.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>

#include "felsen/ad/ops.h"
#include "src/support/fail.h"

namespace felsen {
namespace {

using ad::Value;
using ad::Values;

/// A population's history, as two functions of time.
struct History {
  std::function<Value(const Value&)> log_size;
  /// The integral of one over the size, from the present.
  std::function<Value(const Value&)> intensity;
};

/// The integral over the pairs of lineages is summed by parts: an event adds the intensity at its
/// time, times the number of pairs that it takes away. At a tie, tips come before merges.
Value coalescent(const TimeTree& tree, const Value& merges, const History& history) {
  std::vector<double> ages = tree.tip_ages();
  std::ranges::sort(ages);
  const std::int64_t tips = std::ssize(ages);
  const Value samples = ad::tensor(ages);
  // Rounding may leave a merge just below its own tip or child, which must still come first.
  const Value parted = stop_gradient(merges) * (1.0 + 4e-15 * (ad::arange(tips - 1) + 25));
  const Value order = ranks(ad::concat({samples, parted}));
  const Value before_sample = 2 * ad::arange(tips) - gather(order, ad::arange(tips));
  const Value before_merge = gather(order, ad::arange(tips - 1) + tips) - 2 * ranks(parted);
  return sum(before_sample * history.intensity(samples)) -
         sum((before_merge - 1) * history.intensity(merges) + history.log_size(merges));
}

History constant_size(const Value& size) {
  return {[=](const Value&) { return log(size); }, [=](const Value& t) { return t / size; }};
}

/// expm1(x) / x, with its derivatives also at zero.
Value relative_expm1(const Value& x) {
  const Value is_small = abs(x) < 0.01;
  Value series = 1.0;
  for (int k = 8; k > 1; --k) series = 1.0 + series * x / k;
  const Value safe = where(is_small, 1.0, x);
  return where(is_small, series, expm1(safe) / safe);
}

History exponential_growth(const Value& size, const Value& rate) {
  return {[=](const Value& t) { return log(size) - rate * t; },
          [=](const Value& t) { return t * relative_expm1(rate * t) / size; }};
}

History grid(const Value& log_sizes, double cutoff) {
  const std::int64_t count = log_sizes.shape()[0];
  const double width = cutoff / static_cast<double>(count - 1);
  const auto interval_of = [=](const Value& t) {
    const Value place = floor(stop_gradient(t) / width);
    return cast(where(place < count, maximum(place, 0.0), count - 1), ad::DType::kI64);
  };
  const Value rates = exp(-log_sizes);
  const Value is_earlier = ad::arange(count) < expand_dims(ad::arange(count), 1);
  const Value at_starts = sum(where(is_earlier, rates * width, 0.0), 1);
  return {[=](const Value& t) { return gather(log_sizes, interval_of(t)); },
          [=](const Value& t) {
            const Value i = interval_of(t);
            return gather(at_starts, i) + (t - i * width) * gather(rates, i);
          }};
}

Value random_walk(const Value& x, const Value& precision) {
  const Value places = ad::arange(x.shape()[0] - 1);
  const Value steps = gather(x, places + 1) - gather(x, places);
  return 0.5 * sum(log(precision / (2 * std::numbers::pi)) - precision * steps * steps);
}

Value birth_death(const Value& merges, const Value& root, const Values& values) {
  const Value& rate = values[0];
  const Value& turnover = values[1];
  const Value& sampled = values[2];
  const std::int64_t count = merges.shape()[0];
  const auto z = [&](const Value& h) {
    return -rate * h - log(sampled + (1.0 - sampled - turnover) * exp(-rate * h));
  };
  return sum(count * log(2.0 * rate * sampled) + (count + 1) * log1p(-turnover) + z(root)) +
         sum(2.0 * z(merges) + rate * merges - log(ad::arange(count) + 1));
}

}  // namespace

const std::vector<std::string>& TreePrior::names() {
  static const std::vector<std::string> kNames = {"coalescent", "exponential_coalescent", "skygrid",
                                                  "yule", "birth_death"};
  return kNames;
}

std::vector<Parameter> TreePrior::parameters() const {
  using enum Domain;
  switch (kind) {
    case kCoalescent:
      return {{"population_size", {1}, kPositive}};
    case kExponential:
      return {{"population_size", {1}, kPositive}, {"growth_rate", {0}, kReal}};
    case kSkygrid:
      return {{"log_population_sizes", std::vector<double>(intervals), kReal, true},
              {"precision", {1}, kPositive}};
    case kYule:
      return {{"birth_rate", {1}, kPositive}};
    case kBirthDeath:
      break;
  }
  return {{"diversification_rate", {1}, kPositive},
          {"turnover", {0.5}, kProportion},
          {"sampling_fraction", {1}, kFraction}};
}

std::vector<Parameter> TreePrior::parameters_for(const TimeTree& tree,
                                                 const std::vector<double>& heights) const {
  std::vector<Parameter> all = parameters();
  const Value merges = tree.merge_heights(ad::tensor(heights));
  const auto count = static_cast<double>(merges.shape()[0]);
  // These maximise the constant coalescent and Yule's density.
  const double best = kind < kYule ? -coalescent(tree, merges, constant_size(1.0)).item() / count
                                   : count / (heights.back() + sum(merges).item());
  if (std::isnormal(best)) {
    std::ranges::fill(all[0].values, kind == kSkygrid ? std::log(best) : best);
  }
  return all;
}

void TreePrior::require_suitable(const TimeTree& tree) const {
  if (kind < kYule || !tree.has_serial_tips()) return;
  fail("{} is for tips of one age, and these differ by up to {:.6g}; use a coalescent{}",
       names()[kind], tree.oldest_age(),
       tree.present() ? "" : ", or a tree without lengths if they are not times");
}

Value TreePrior::log_density(const TimeTree& tree, const Value& heights,
                             const Values& values) const {
  const Value merges = tree.merge_heights(heights);
  const Value root = gather(heights, heights.shape()[0] - 1);
  switch (kind) {
    case kCoalescent:
      return coalescent(tree, merges, constant_size(values[0]));
    case kExponential:
      return coalescent(tree, merges, exponential_growth(values[0], values[1]));
    case kSkygrid:
      return coalescent(tree, merges, grid(values[0], cutoff)) + random_walk(values[0], values[1]);
    case kYule:
      return sum(merges.shape()[0] * log(values[0]) - values[0] * (root + sum(merges)));
    case kBirthDeath:
      break;
  }
  return birth_death(merges, root, values);
}

}  // namespace felsen
