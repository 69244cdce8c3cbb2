#include "src/analyses/date/time_chain.h"

#include <algorithm>

#include "src/analyses/date/tree_moves.h"
#include "src/analyses/fit/start.h"
#include "src/analyses/sample/default_priors.h"
#include "src/support/fail.h"

namespace felsen {
namespace {

/// A tip without a date may be this share of the others' span later than the last of them.
constexpr double kLater = 0.25;
/// A wrong date may lie anywhere in this many times that span.
constexpr double kWrongSpans = 10;
/// The root is the slowest to mix, so it gets a share of each sweep.
constexpr int kLeastRootMoves = 4;
constexpr int kTipsPerRootMove = 10;

/// Of the heights of the tips that are bound to their dates.
double span_of(const TimeStart& start) {
  double oldest = 0;
  for (const TipTime& tip : start.tips)
    oldest = tip.is_free ? oldest : std::max(oldest, tip.dated.value().high);
  return oldest > 0 ? oldest : start.genealogy.nodes.back().height / 100;
}

JointModel with_priors(JointModel model) {
  if (const auto scale = model.table.first_with(Role::kTimeScale);
      scale && !model.table[*scale].is_given && !model.is_anchored(*scale)) {
    std::ranges::fill(model.parameters.list()[*scale].values,
                      model.time_model.value().tree_density().suited_scale(
                          model.time_tree.value(), ad::tensor(model.heights().values)));
  }
  move_into_ranges(model);
  add_default_priors(model);
  return model;
}

/// No node can lie below the tips that are bound to their dates, or below another's calibration.
void require_room(const TimeState& state) {
  std::vector<double> floors(state.genealogy.nodes.size());
  for (std::size_t tip = 0; tip < state.tips.size(); ++tip) {
    if (!state.tips[tip].is_free) floors[tip] = state.tips[tip].dated.value().low;
  }
  for (const int node : state.genealogy.inner_nodes()) {
    const auto [a, b] = state.genealogy.nodes[node].children;
    Interval room{std::max(floors[a], floors[b])};
    for (const Distribution& calibration : state.calibrations[node])
      room = room & calibration.support();
    if (!(room.low < room.high)) {
      fail("calibrations: a node's height must be at most {:.6g}, but also at least {:.6g}",
           room.high, room.low);
    }
    floors[node] = room.low;
  }
}

}  // namespace

JointModel model_on(const Likelihood& likelihood, const Genealogy& genealogy, double present,
                    PosteriorOptions options, std::vector<int>& numbers) {
  const std::vector<std::string>& taxa = likelihood.partitions()[0].patterns.taxa();
  options.clock.value().dates.clear();
  for (int tip = 0; tip < genealogy.tips(); ++tip) {
    options.clock.value().dates[taxa[tip]] = present - genealogy.nodes[tip].height;
  }
  return {likelihood, genealogy.tree(taxa, numbers), options};
}

TimeChain::TimeChain(const Likelihood& likelihood, const TimeStart& start, bool moves_root,
                     std::uint64_t seed)
    : model_(
          with_priors(model_on(likelihood, start.genealogy, start.present, start.model, numbers_))),
      state_{
          start.genealogy, start.tips, -kLater * span_of(start), {}, {}, {start.genealogy, 0}, {},
          {seed}},
      parameters_(model_),
      moves_root_(moves_root) {
  Genealogy& genealogy = state_.genealogy;
  range_ = {state_.latest, span_of(start)};
  for (const TipTime& tip : start.tips)
    range_.low = std::min(range_.low, tip.dated ? tip.dated->low : 0);

  // A calibrated node keeps its clade, and so the root stays too.
  std::vector<bool> held(genealogy.nodes.size());
  state_.calibrations.resize(held.size());
  for (const Prior& prior : model_.priors) {
    for (std::size_t i = 0; prior.target.position == 0 && i < prior.target.count; ++i) {
      const int number = model_.time_tree.value().internal_nodes()[prior.target.first + i];
      const auto node = std::ranges::find(numbers_, number) - numbers_.begin();
      state_.calibrations[node].push_back(prior.distribution);
      held[node] = true;
      moves_root_ = false;
    }
  }
  require_room(state_);
  if (!moves_root_) held[genealogy.nodes.back().children[0]] = true;
  polytomies_ = genealogy.find_polytomies(held);
  regrid();
}

void TimeChain::regrid() {
  state_.prior = {state_.genealogy, range_.low};
  parameters_.install(state_);
}

void TimeChain::sweep(bool adapts, double doubt) {
  if (doubt > 0 && !state_.sampling) state_.sampling.emplace(state_.tips);
  move_heights(state_);
  for (const std::vector<int>& polytomy : polytomies_) move_within(polytomy, state_);
  for (int i = std::max(kLeastRootMoves, state_.genealogy.tips() / kTipsPerRootMove); i > 0; --i) {
    if (moves_root_) move_root(state_);
    move_top(state_);
  }
  if (doubt > 0) doubt_dates(doubt / (kWrongSpans * range_.high), state_);
  parameters_.sweep(state_, adapts);
}

}  // namespace felsen
