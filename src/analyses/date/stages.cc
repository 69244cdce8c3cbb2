#include "src/analyses/date/stages.h"

#include <algorithm>
#include <cmath>

#include "felsen/inference.h"
#include "src/analyses/date/regression.h"
#include "src/analyses/monitoring.h"
#include "src/models/clocks/clock_model.h"
#include "src/phylo/lengths.h"
#include "src/phylo/names.h"

namespace felsen {
namespace {

constexpr int kSweepsPerGrid = 50;
constexpr int kSurveyWarmUp = 300;
constexpr int kSurvey = 200;
/// The prior share of wrong dates. It starts high, so that the tree is not bent to fit one, but
/// only at about so many tips, since a whole clade that is set free can drift away together.
constexpr double kDoubt = 0.0005;
constexpr double kFirstDoubted = 100;
constexpr int kWarmUp = 150;
constexpr std::size_t kDraws = 400;
constexpr int kFirstThinning = 3;
constexpr int kMostThinning = 48;
constexpr double kEnoughDraws = 150;

/// Moves the zero of the heights to the latest date of a tip that is bound to its own.
void find_present(TimeStart& start) {
  double lowest = kInfinity;
  for (const TipTime& tip : start.tips)
    lowest = tip.is_free ? lowest : std::min(lowest, tip.dated.value().low);
  start.present -= lowest;
  for (Genealogy::Node& node : start.genealogy.nodes) node.height -= lowest;
  for (TipTime& tip : start.tips) {
    if (tip.dated) tip.dated = {tip.dated->low - lowest, tip.dated->high - lowest};
  }
}

/// Each node lies as far above its children as their changes suggest, and free tips at the present
/// or before.
void lift_inner_nodes(double rate, TimeStart& start) {
  Genealogy& genealogy = start.genealogy;
  for (int tip = 0; tip < genealogy.tips(); ++tip) {
    genealogy.nodes[tip].height = std::max(genealogy.nodes[tip].height, 0.0);
  }
  for (const int node : genealogy.inner_nodes()) {
    double mean = 0;
    for (const int child : genealogy.nodes[node].children) {
      const auto& [count, sites, name] = genealogy.nodes[child].changes;
      mean += (genealogy.nodes[child].height +
               count / sites / rate / (node == genealogy.root() ? 2 : 1)) /
              2;
    }
    const double least = 0.02 / (rate * genealogy.nodes[0].changes.sites);
    genealogy.nodes[node].height = std::max(mean, genealogy.floor_of(node) + least);
  }
}

/// Adds one draw.
void record(const TimeChain& chain, const std::vector<int>& inner_nodes, TimeDraws& draws) {
  const std::vector<Genealogy::Node>& nodes = chain.state().genealogy.nodes;
  std::vector<int> ancestors(nodes.size());
  for (int tip = 0; tip < draws.genealogy.tips(); ++tip) ancestors[tip] = tip;
  for (const int node : inner_nodes) {
    auto [a, b] = draws.genealogy.nodes[node].children;
    for (a = ancestors[a], b = ancestors[b]; a != b;) {
      int& lower = nodes[a].height < nodes[b].height || nodes[b].parent < 0 ? a : b;
      lower = nodes[lower].parent;
    }
    ancestors[node] = a;
  }
  for (std::size_t node = 0; node < nodes.size(); ++node) {
    draws.heights[node].push_back(static_cast<float>(nodes[ancestors[node]].height));
  }
  for (const auto& [label, value] : chain.parameters().entries())
    draws.entries[label].push_back(value);
}

template <class List>
void keep_every_other(List& list) {
  for (std::size_t i = 0; 2 * i + 1 < list.size(); ++i) list[i] = list[2 * i + 1];
  list.resize(list.size() / 2);
}

}  // namespace

TimeStart first_start(const Likelihood& likelihood, const Tree& tree, const Parameters& of_models,
                      const DateRanges& dates, const std::vector<double>& times,
                      PosteriorOptions model) {
  const std::vector<double> depths = depths_of(tree, tree.lengths());
  const RootToTip line = regress(tree, times);
  const auto [first, last] = std::ranges::minmax(line.times);
  const double depth = std::max(std::ranges::max(depths), 1e-6);
  std::vector<double>& given = model.values[declare_clock_rate().name];
  const double rate = line.has_signal() ? line.slope
                      : !given.empty()  ? given[0]
                                        : depth / (last > first ? 2 * (last - first) : 1);
  if (given.empty()) given = {rate};

  TimeStart start{{likelihood, tree, of_models}, 0, {}, std::move(model)};
  start.tips.resize(start.genealogy.tips());
  const auto places = places_of(likelihood.partitions()[0].patterns.taxa());
  for (int node = 0; node < tree.root(); ++node) {
    if (!tree.is_tip(node)) continue;
    const int tip = places.at(tree.labels()[node]);
    const bool is_free = std::isnan(times[node]);
    start.tips[tip].is_free = is_free;
    if (const auto own = dates.find(tree.labels()[node]); own != dates.end()) {
      start.tips[tip].dated = {-own->second.high, -own->second.low};
    }
    const double guess =
        line.has_signal() ? (depths[node] - line.intercept) / rate : (first + last) / 2;
    start.genealogy.nodes[tip].height = is_free ? -guess : -times[node];
  }
  find_present(start);
  lift_inner_nodes(rate, start);
  return start;
}

TimeStart survey(const Likelihood& likelihood, const TimeStart& start, bool moves_root,
                 std::uint64_t seed, const Monitor& monitor) {
  TimeChain chain(likelihood, start, moves_root, seed);
  std::vector<int> free_sweeps(start.tips.size());
  std::vector<Interval> visited(start.tips.size(), {kInfinity, -kInfinity});
  const double first_doubt = std::clamp(kFirstDoubted / start.genealogy.tips(), kDoubt, 1.0);
  int counted = 0;
  for (int sweep = 0; sweep < kSurveyWarmUp + kSurvey && !is_cancelled(monitor); ++sweep) {
    show_progress(monitor, "looking for wrong dates", 1.0 * sweep / (kSurveyWarmUp + kSurvey));
    if (sweep % kSweepsPerGrid == 0) chain.regrid();
    const double cooled = std::min(1.5 * sweep / kSurveyWarmUp, 1.0);
    chain.sweep(true, first_doubt * std::pow(kDoubt / first_doubt, cooled));
    if (sweep < kSurveyWarmUp) continue;
    ++counted;
    for (std::size_t tip = 0; tip < free_sweeps.size(); ++tip) {
      if (!chain.state().tips[tip].is_free) continue;
      ++free_sweeps[tip];
      const double height = chain.state().genealogy.nodes[tip].height;
      visited[tip] = {std::min(visited[tip].low, height), std::max(visited[tip].high, height)};
    }
  }
  if (counted == 0) return start;

  TimeStart reached{chain.state().genealogy, start.present, start.tips, start.model};
  for (auto& [name, values] : chain.parameters().values())
    reached.model.values[name] = std::move(values);
  Genealogy& genealogy = reached.genealogy;
  for (int tip = 0; tip < genealogy.tips(); ++tip) {
    TipTime& own = reached.tips[tip];
    // One that has passed its own date while it was free was only slow to return.
    const Interval passed = own.dated ? *own.dated & visited[tip] : Interval{1, 0};
    own.is_free = 2 * free_sweeps[tip] > counted && passed.low > passed.high;
    double& height = genealogy.nodes[tip].height;
    if (!own.is_free) height = std::clamp(height, own.dated.value().low, own.dated.value().high);
  }
  if (std::ranges::all_of(reached.tips, &TipTime::is_free)) return start;
  find_present(reached);
  for (int tip = 0; tip < genealogy.tips(); ++tip)
    genealogy.nodes[tip].height = std::max(genealogy.nodes[tip].height, 0.0);
  const double least = 1e-9 * std::abs(genealogy.nodes.back().height);
  for (const int node : genealogy.inner_nodes()) {
    genealogy.nodes[node].height =
        std::max(genealogy.nodes[node].height, genealogy.floor_of(node) + least);
  }
  return reached;
}

TimeDraws draw_times(TimeChain& chain, const Monitor& monitor) {
  const Genealogy& genealogy = chain.state().genealogy;
  std::map<int, int> roots;
  int most = 0;
  TimeDraws draws{genealogy, std::vector<std::vector<float>>(genealogy.nodes.size())};
  for (int sweep = 0; sweep < kWarmUp && !is_cancelled(monitor); ++sweep) {
    if (sweep % kSweepsPerGrid == 0) chain.regrid();
    chain.sweep(true);
    const int count = ++roots[genealogy.nodes[genealogy.nodes.back().children[0]].changes.name];
    if (count <= most) continue;
    most = count;
    draws.genealogy = genealogy;
  }

  const std::vector<int> inner_nodes = draws.genealogy.inner_nodes();
  const std::vector<float>& root = draws.heights.back();
  for (int thinning = kFirstThinning;; thinning *= 2) {
    do {
      show_progress(monitor, "drawing dates", static_cast<double>(root.size()) / kDraws);
      for (int sweep = 0; sweep < thinning; ++sweep) chain.sweep(false);
      record(chain, inner_nodes, draws);
    } while (root.size() < kDraws && !is_cancelled(monitor));

    draws.effective_size = summarize({{root.begin(), root.end()}}).ess;
    if (const auto rate = draws.entries.find(declare_clock_rate().name);
        rate != draws.entries.end()) {
      draws.effective_size = std::min(draws.effective_size, summarize({rate->second}).ess);
    }
    if (draws.effective_size >= kEnoughDraws || thinning >= kMostThinning || is_cancelled(monitor))
      return draws;
    for (std::vector<float>& own : draws.heights) keep_every_other(own);
    for (auto& [label, own] : draws.entries) keep_every_other(own);
  }
}

}  // namespace felsen
