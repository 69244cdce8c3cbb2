// SH-aLRT and aBayes, which hold a branch against its two nearest-neighbour interchanges.
#include "src/analyses/branch_support/interchanges.h"

#include <algorithm>
#include <cmath>

#include "felsen/branch_support.h"
#include "src/analyses/resampling.h"
#include "src/likelihood/draft_tree.h"
#include "src/likelihood/reversible.h"
#include "src/likelihood/whole_likelihood.h"
#include "src/support/cancellation.h"
#include "src/support/fail.h"

namespace felsen {
namespace {

constexpr std::size_t kReplicates = 1000;
/// Of the patterns' values that are held at once.
constexpr Eigen::Index kMostNumbers = Eigen::Index{1} << 24U;

/// The first two subtrees lie on one side of the middle branch, whose length is the last.
struct Quartet {
  std::array<DraftModel::End, 4> ends;
  std::array<double, 5> lengths;
};

struct Outcome {
  double value;
  Eigen::VectorXd by_pattern;
};

Outcome outcome_of(DraftModel& model, const DraftModel::Curve& curve, double length) {
  const std::vector<double> each = model.pattern_values(curve, length);
  return {model.value(curve, length), Eigen::VectorXd::Map(each.data(), std::ssize(each))};
}

Outcome fitted(DraftModel& model, Quartet quartet) {
  constexpr double kTolerance = 1e-3;
  constexpr int kMostSweeps = 20;
  auto& [ends, lengths] = quartet;
  std::array<DraftModel::Message, 4> sent;
  for (std::size_t i = 0; i < 4; ++i) sent.at(i) = model.send(ends.at(i), lengths.at(i));
  double before = -kInfinity;
  for (int sweep = 0;; ++sweep) {
    const DraftModel::Curve middle = model.curve({sent[0], sent[1]}, {sent[2], sent[3]});
    const DraftModel::Peak peak = model.peak(middle, lengths[4], kTolerance);
    lengths[4] = peak.length;
    if (sweep == kMostSweeps || peak.value < before + model.resolution()) {
      return outcome_of(model, middle, peak.length);
    }
    before = peak.value;
    for (std::size_t i = 0; i < 4; ++i) {
      const DraftModel::Message across = model.send({sent.at(i ^ 2U), sent.at(i ^ 3U)}, lengths[4]);
      const DraftModel::Curve own = model.curve(quartet.ends.at(i), {sent.at(i ^ 1U), across});
      lengths.at(i) = model.peak(own, lengths.at(i), kTolerance).length;
      sent.at(i) = model.send(ends.at(i), lengths.at(i));
    }
  }
}

/// The branch as it is, and then its two interchanges.
std::array<Outcome, 3> outcomes_at(DraftTree& draft, Port port) {
  const UnrootedTree& tree = draft.tree();
  const auto [a, b] = tree.children(port);
  const auto [c, d] = tree.children(tree.across(port));
  const auto with_pairs = [&](const std::array<Port, 4>& subtrees) {
    Quartet quartet{.lengths = {0, 0, 0, 0, tree.length(port)}};
    for (std::size_t i = 0; i < 4; ++i) {
      quartet.ends.at(i) = draft.end(subtrees.at(i));
      quartet.lengths.at(i) = tree.length(subtrees.at(i));
    }
    return fitted(draft.model(), std::move(quartet));
  };
  return {with_pairs({a, b, c, d}), with_pairs({a, c, b, d}), with_pairs({a, d, b, c})};
}

/// The share of replicates in which the best of three equals leads by clearly less than the branch
/// does (Guindon et al. 2010). `noise` has each interchange's gain, less its mean.
double sh_like_support(double lead, const Eigen::MatrixXd& noise) {
  constexpr double kClearly = 0.05;
  double count = 0;
  for (const auto& row : noise.rowwise()) {
    std::array values = {0.0, row[0], row[1]};
    std::ranges::sort(values);
    count += lead > values[2] - values[1] + kClearly ? 1 : 0;
  }
  return count / static_cast<double>(noise.rows());
}

/// Leaves one port for each branch that has two interchanges, and `kNoPort` for the others. The
/// branches that no port in the list lies on were made up, to split polytomies.
void drop_untestable(const UnrootedTree& unrooted, std::vector<Port>& ports) {
  std::vector<bool> is_real(unrooted.port_count());
  for (const Port port : ports) {
    if (port != kNoPort) is_real[port] = is_real[unrooted.across(port)] = true;
  }
  const auto is_plain = [&](Port end) {
    return !unrooted.is_tip(end) && is_real[unrooted.next(end)] &&
           is_real[unrooted.next(unrooted.next(end))];
  };
  for (Port& port : ports) {
    if (port == kNoPort) continue;
    const Port other = unrooted.across(port);
    port = is_plain(port) && is_plain(other) ? std::min(port, other) : kNoPort;
  }
}

}  // namespace

void require_testable(const Likelihood& likelihood) {
  if (WholeLikelihood::of(likelihood)->uses_marks() || !is_reversible(likelihood)) {
    fail("support needs a model that is reversible, and the same on all branches");
  }
}

BranchSupport test_branches(const Likelihood& likelihood, const Tree& tree,
                            const Parameters& parameters, std::uint64_t seed) {
  require_testable(likelihood);
  likelihood.require_possible(likelihood.topology(tree), parameters);
  const std::vector<double> none(tree.branch_count(), std::nan(""));
  BranchSupport support{none, none};
  const std::vector<std::string>& taxa = likelihood.partitions()[0].patterns.taxa();
  if (taxa.size() < 4) return support;

  const std::vector<Parameter>& all = parameters.list();
  DraftModel model(likelihood, Parameters({all.begin() + 1, all.end()}));
  std::vector<Port> ports;
  DraftTree draft(model, UnrootedTree(tree.with_lengths(all[0].values), taxa, &ports));
  drop_untestable(draft.tree(), ports);
  std::vector<int> branches;
  std::ranges::copy_if(tree.postorder(), std::back_inserter(branches),
                       [&](int node) { return node != tree.root() && ports[node] != kNoPort; });

  const Resampler resampler(likelihood.partitions());
  const Eigen::Index patterns = resampler.weights().size();
  const Eigen::Index at_once = std::clamp<Eigen::Index>(kMostNumbers / patterns / 2, 1, 1000);
  for (Eigen::Index first = 0; first < std::ssize(branches); first += at_once) {
    const Eigen::Index count = std::min(at_once, std::ssize(branches) - first);
    Eigen::MatrixXd gains(patterns, 2 * count);
    std::vector<double> leads;
    for (Eigen::Index i = 0; i < count; ++i) {
      throw_if_cancelled();
      const int branch = branches[first + i];
      const auto [own, one, other] = outcomes_at(draft, ports[branch]);
      gains.middleCols(2 * i, 2) << one.by_pattern - own.by_pattern,
          other.by_pattern - own.by_pattern;
      leads.push_back(own.value - std::max(one.value, other.value));
      support.abayes[branch] =
          1 / (1 + std::exp(one.value - own.value) + std::exp(other.value - own.value));
    }
    const Eigen::RowVectorXd means = resampler.weights().transpose() * gains;
    const Eigen::MatrixXd noise = resampler.totals(gains, kReplicates, seed).rowwise() - means;
    for (Eigen::Index i = 0; i < count; ++i) {
      support.sh_alrt[branches[first + i]] = sh_like_support(leads[i], noise.middleCols(2 * i, 2));
    }
  }
  return support;
}

}  // namespace felsen
