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

/// They follow the patterns, one for each state.
std::size_t constant_patterns_of(const Partition& partition) {
  const Model& model = partition.model;
  const bool is_corrected = model.has_lewis_correction || !model.constant_sites.empty();
  return is_corrected ? partition.patterns.state_count() : 0;
}

std::vector<float> invariant_terms(const Partition& partition, const SubstitutionProcess& process) {
  if (!process.invariant.defined()) return {};
  const std::span shares = process.invariant.doubles();
  const std::vector<double> constant = constant_partials(partition.patterns);
  std::vector<float> terms;
  for (std::size_t first = 0; first < constant.size(); first += shares.size()) {
    terms.push_back(static_cast<float>(
        std::inner_product(shares.begin(), shares.end(), &constant[first], 0.0)));
  }
  terms.insert(terms.end(), shares.begin(), shares.end());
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
  for (const Partition& partition : likelihood.partitions()) {
    const Part& part = parts_.emplace_back(part_of(partition, processes[parts_.size()]));
    const std::size_t lanes = part.kernels.lanes;
    size_ += part.blocks * (part.categories.size() + 1) * (part.rows + 1) * lanes;
    site_count_ += std::reduce(part.weights.begin(), part.weights.end(), 0.0);
  }
}

DraftModel::Part DraftModel::part_of(const Partition& partition,
                                     const SubstitutionProcess& process) const {
  const SitePatterns& patterns = partition.patterns;
  const std::size_t states = patterns.state_count();
  const kernels::DraftKernels kernels = kernels::draft_kernels(states);
  const std::size_t padded =
      kernels::round_up(patterns.size() + constant_patterns_of(partition), kernels.lanes);
  Part part{
      {states, kernels::round_up(states, 4), padded / kernels.lanes}, &partition, kernels, size_};
  part.categories = reversible_categories(process, part.rows);
  part.weights.assign(patterns.weights().begin(), patterns.weights().end());
  part.weights.resize(padded);
  part.invariant = invariant_terms(partition, process);
  part.invariant.resize(padded);
  part.ones.assign(part.rows * kernels.lanes, 1);
  part.ones.resize((part.rows + 1) * kernels.lanes);
  return part;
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
    const PatternData& data = PatternData::of(part.source->patterns);
    const std::span codes = data.codes_of(taxon);
    const double* partials = &data.partials[data.first_rows[taxon] * part.states];
    const std::size_t lanes = part.kernels.lanes;
    const std::size_t block_size = (part.rows + 1) * lanes;
    float* table = numbers.get() + part.offset;
    std::fill_n(table, part.blocks * block_size, 0.0F);
    for (std::size_t pattern = 0; pattern < part.blocks * lanes; table += block_size) {
      for (float* lane = table; lane < table + lanes; ++lane, ++pattern) {
        if (pattern >= codes.size()) {
          lane[(pattern - codes.size()) % part.states * lanes] = 1;
          continue;
        }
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
    const auto own = part.kernels.slopes(part, curve.terms.get() + part.offset, length, nullptr);
    sums = {sums.value + own.value, sums.first + own.first, sums.second + own.second};
  }
  return sums;
}

double DraftModel::value(const Curve& curve, double length) const {
  return slopes(curve, length).value;
}

std::vector<double> DraftModel::values_of(const Part& part, const Curve& curve, double length) {
  std::vector<double> each(part.weights.size());
  part.kernels.slopes(part, curve.terms.get() + part.offset, length, each.data());
  return each;
}

std::vector<double> DraftModel::pattern_values(const Curve& curve, double length) const {
  std::vector<double> all;
  for (const Part& part : parts_) {
    std::copy_n(values_of(part, curve, length).begin(), part.source->patterns.size(),
                std::back_inserter(all));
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

void DraftModel::expect_constant_sites(const Curve& curve, double length) {
  for (Part& part : parts_) {
    if (constant_patterns_of(*part.source) == 0) continue;
    const std::vector<double>& observed = part.source->patterns.weights();
    const std::vector<double>& given = part.source->model.constant_sites;
    const std::vector<double> each = values_of(part, curve, length);
    const std::span constant = std::span(each).subspan(observed.size(), part.states);
    const double share = std::transform_reduce(constant.begin(), constant.end(), 0.0, std::plus(),
                                               [](double value) { return std::exp(value); });
    const double count =
        given.empty() ? std::reduce(observed.begin(), observed.end()) / std::max(1 - share, 1e-3)
                      : given[0] / std::max(share, 1e-300);
    for (std::size_t i = 0; i < part.states; ++i) {
      part.weights[observed.size() + i] =
          static_cast<float>(given.size() > 1 ? given[i] : count * std::exp(constant[i]));
    }
  }
}

}  // namespace felsen
