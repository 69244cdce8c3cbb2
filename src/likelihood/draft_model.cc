#include "src/likelihood/draft_model.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "src/likelihood/reversible.h"
#include "src/likelihood/whole_likelihood.h"
#include "src/phylo/pattern_data.h"
#include "src/phylo/statistics.h"

namespace felsen {
namespace {

constexpr double kLongestLength = 10;

double total_weight(const SitePatterns& patterns) {
  return std::reduce(patterns.weights().begin(), patterns.weights().end());
}

std::vector<float> invariant_terms(const SitePatterns& patterns,
                                   const SubstitutionProcess& process) {
  if (!process.invariant.defined()) return {};
  const std::span shares = process.invariant.doubles();
  const std::vector<double> constant = constant_partials(patterns);
  std::vector<float> terms;
  for (std::size_t first = 0; first < constant.size(); first += shares.size()) {
    terms.push_back(static_cast<float>(
        std::inner_product(shares.begin(), shares.end(), &constant[first], 0.0)));
  }
  return terms;
}

/// Newton's step, bent so that it is exact for a Poisson count of changes.
double next_length(double length, const kernels::Slopes& at) {
  if (!(at.second < 0)) return at.first > 0 ? 4 * length : length / 10;
  const double step = at.first / -at.second;
  return length + step / std::max(1 - step / length, 0.5);
}

}  // namespace

DraftModel::DraftModel(const Likelihood& likelihood, const Parameters& parameters) {
  const std::vector<SubstitutionProcess> processes =
      WholeLikelihood::of(likelihood)->processes_at(parameters);
  for (std::size_t i = 0; const Partition& partition : likelihood.partitions()) {
    site_count_ += total_weight(partition.patterns);
    add_part(partition.patterns, processes[i], nullptr);
    if (partition.model.has_lewis_correction || !partition.model.constant_sites.empty()) {
      add_part(constant_patterns(partition.patterns), processes[i], &partition);
    }
    ++i;
  }
}

void DraftModel::add_part(const SitePatterns& patterns, const SubstitutionProcess& process,
                          const Partition* corrected) {
  const std::size_t states = patterns.state_count();
  const std::size_t rows = kernels::round_up(states, 4);
  const kernels::DraftKernels kernels = kernels::draft_kernels(states);
  const std::size_t padded = kernels::round_up(patterns.size(), kernels.lanes);
  Part part{{states, rows, padded / kernels.lanes, reversible_categories(process, rows)},
            patterns,
            corrected,
            kernels,
            size_};
  part.weights.assign(patterns.weights().begin(), patterns.weights().end());
  part.weights.resize(padded);
  part.invariant = invariant_terms(patterns, process);
  part.invariant.resize(padded);
  part.ones.assign(rows * kernels.lanes, 1);
  part.ones.resize((rows + 1) * kernels.lanes);
  size_ += padded * (part.categories.size() + 1) * (rows + 1);
  parts_.push_back(std::move(part));
}

std::shared_ptr<float> DraftModel::allocate() {
  if (spare_.empty()) spare_.push_back(hwy::AllocateAligned<float>(size_));
  hwy::AlignedFreeUniquePtr<float[]> memory = std::move(spare_.back());
  spare_.pop_back();
  if (!memory) throw std::bad_alloc();
  return {memory.release(),
          [this, free = memory.get_deleter()](float* used) { spare_.emplace_back(used, free); }};
}

DraftModel::End DraftModel::tip(int taxon) {
  std::shared_ptr<float> numbers = allocate();
  for (const Part& part : parts_) {
    const PatternData& data = PatternData::of(part.patterns);
    const std::span codes = data.codes_of(taxon);
    const double* partials = &data.partials[data.first_rows[taxon] * part.states];
    const std::size_t lanes = part.kernels.lanes;
    const std::size_t block_size = (part.rows + 1) * lanes;
    float* table = numbers.get() + part.offset;
    std::fill_n(table, part.blocks * block_size, 0.0F);
    for (std::size_t pattern = 0; pattern < codes.size(); table += block_size) {
      for (float* lane = table; lane < table + lanes && pattern < codes.size(); ++lane, ++pattern) {
        const double* row = partials + codes[pattern] * part.states;
        for (std::size_t i = 0; i < part.states; ++i) lane[i * lanes] = static_cast<float>(row[i]);
      }
    }
  }
  return {{std::move(numbers), true}, {}};
}

kernels::DraftFactors DraftModel::factors(const Part& part, const End& end) {
  const auto table_of = [&](const Message& message) -> kernels::DraftTable {
    if (!message.numbers) return {part.ones.data(), 0, 0};
    const float* first = message.numbers.get() + part.offset;
    if (message.is_tip) return {first, part.rows + 1, 0};
    return {first, part.categories.size() * (part.rows + 1), part.rows + 1};
  };
  return {table_of(end.first), table_of(end.second)};
}

DraftModel::Message DraftModel::send(const End& from, double length) {
  std::shared_ptr<float> numbers = allocate();
  for (const Part& part : parts_) {
    part.kernels.send(part, factors(part, from), length, numbers.get() + part.offset);
  }
  return {std::move(numbers)};
}

DraftModel::Curve DraftModel::curve(const End& one, const End& other) {
  std::shared_ptr<float> terms = allocate();
  for (const Part& part : parts_) {
    part.kernels.expand(part, factors(part, one), factors(part, other), terms.get() + part.offset);
  }
  return {std::move(terms)};
}

kernels::Slopes DraftModel::slopes(const Curve& curve, double length) const {
  kernels::Slopes sums;
  for (const Part& part : parts_) {
    const kernels::Slopes own =
        part.corrected ? correction(part, curve, length)
                       : part.kernels.slopes(part, part.weights.data(),
                                             curve.terms.get() + part.offset, length, nullptr);
    sums = {sums.value + own.value, sums.first + own.first, sums.second + own.second};
  }
  return sums;
}

// The slope is that of as many constant sites as the tree lets one expect. The curvature takes all
// states' slopes to be alike.
kernels::Slopes DraftModel::correction(const Part& part, const Curve& curve, double length) {
  constexpr double kLeastVariable = 1e-5;
  const auto with_counts = [&](const std::vector<double>& counts) {
    std::vector<float> weights(counts.begin(), counts.end());
    weights.resize(part.weights.size());
    return part.kernels.slopes(part, weights.data(), curve.terms.get() + part.offset, length,
                               nullptr);
  };
  const std::vector<double>& given = part.corrected->model.constant_sites;
  if (given.size() > 1) return with_counts(given);

  std::vector<double> counts = values_of(part, curve, length);
  const double largest = std::ranges::max(counts);
  for (double& count : counts) count = std::exp(count - largest);
  const double sum = std::reduce(counts.begin(), counts.end());
  const double constant = sum * std::exp(largest);
  const double variable = std::max(1 - constant, kLeastVariable);
  const double sites = total_weight(part.corrected->patterns);
  const double unseen = given.empty() ? sites * constant / variable : given[0];
  for (double& count : counts) count *= unseen / sum;
  const kernels::Slopes own = with_counts(counts);
  if (!given.empty()) return {unseen * (largest + std::log(sum)), own.first, own.second};
  return {-sites * std::log(variable), own.first,
          own.second + own.first * own.first * (1 / sites + 1 / (unseen + kLeastVariable))};
}

double DraftModel::value(const Curve& curve, double length) const {
  return slopes(curve, length).value;
}

std::vector<double> DraftModel::values_of(const Part& part, const Curve& curve, double length) {
  std::vector<double> each(part.weights.size());
  part.kernels.slopes(part, part.weights.data(), curve.terms.get() + part.offset, length,
                      each.data());
  each.resize(part.patterns.size());
  return each;
}

std::vector<double> DraftModel::pattern_values(const Curve& curve, double length) const {
  std::vector<double> all;
  for (const Part& part : parts_) {
    if (!part.corrected) {
      std::ranges::copy(values_of(part, curve, length), std::back_inserter(all));
    } else if (part.corrected->model.has_lewis_correction) {
      const SitePatterns& observed = part.corrected->patterns;
      const double share = correction(part, curve, length).value / total_weight(observed);
      for (double& value : std::span(all).last(observed.size())) value += share;
    }
  }
  return all;
}

DraftModel::Peak DraftModel::peak(const Curve& curve, double length, double tolerance) const {
  constexpr int kMostSteps = 20;
  const auto allowed = [&](double x) { return std::clamp(x, shortest_length(), kLongestLength); };
  length = allowed(length);
  kernels::Slopes at = slopes(curve, length);
  double next = allowed(next_length(length, at));
  for (int step = 0; step < kMostSteps && at.first * (next - length) > 2 * tolerance; ++step) {
    if (const kernels::Slopes there = slopes(curve, next); there.value > at.value) {
      length = next;
      at = there;
      next = allowed(next_length(length, at));
    } else {
      next = length + (next - length) / 4;
    }
  }
  return {length, at.value};
}

}  // namespace felsen
