#include "src/analyses/fit/expansion.h"

#include <algorithm>
#include <ranges>

#include "felsen/fit.h"
#include "src/analyses/fit/mode.h"
#include "src/analyses/monitoring.h"
#include "src/likelihood/whole_likelihood.h"
#include "src/support/fail.h"

namespace felsen {

Tree derooted(const Tree& rooted) {
  for (int node = 0; node <= rooted.root(); ++node) {
    const std::size_t count = rooted.children(node).size();
    if ((count == 0 || count == 2) && rooted.branch_count() > 2) continue;
    fail("MCMCTree needs a rooted binary tree of three tips or more, and {} has {} children",
         node == rooted.root() ? "the root" : "a node", count);
  }
  const std::span<const int> sides = rooted.children(rooted.root());
  const int removed = sides[rooted.is_tip(sides[0]) ? 1 : 0];
  const int joined = sides[0] + sides[1] - removed;

  std::vector<int> order = rooted.preorder();
  order.erase(order.begin());
  std::ranges::rotate(order, std::ranges::find(order, removed));
  order.erase(order.begin());

  std::vector<int> numbers(rooted.root() + 1, static_cast<int>(order.size()));
  std::vector<int> parents;
  std::vector<double> lengths;
  std::vector<std::string> labels;
  std::vector<int> marks;
  for (const int node : order) {
    numbers[node] = static_cast<int>(parents.size());
    parents.push_back(numbers[rooted.parents()[node]]);
    lengths.push_back(rooted.lengths()[node] + (node == joined ? rooted.lengths()[removed] : 0));
    labels.push_back(rooted.is_tip(node) ? rooted.labels()[node] : "");
    if (!rooted.marks().empty()) marks.push_back(rooted.marks()[node]);
  }
  labels.emplace_back();
  if (!marks.empty() && rooted.marks()[removed] != rooted.marks()[joined]) {
    fail("MCMCTree joins the two branches at the root, and they have different marks");
  }
  return Tree(std::move(parents), std::move(lengths), std::move(labels))
      .with_marks(std::move(marks));
}

std::vector<Expansion> expand_partitions(const Fit& fitted, const Monitor& monitor) {
  const JointModel& whole = JointModel::of(fitted.posterior);
  const Likelihood& likelihood = whole.likelihood;
  const Tree unrooted = derooted(
      fitted.tree.with_lengths(whole.likelihood_values(whole.parameters.tensors())[0].to_vector()));

  std::vector<Expansion> expansions;
  for (Partition partition : likelihood.partitions()) {
    partition.name.clear();
    JointModel own(Likelihood({partition}, likelihood.options(), {}, likelihood.processes()),
                   unrooted, {});
    auto next = own.parameters.list().begin() + 1;
    const WholeLikelihood& parts = *WholeLikelihood::of(likelihood);
    for (const std::size_t among_models :
         parts.positions(expansions.size()) | std::views::drop(1)) {
      const std::size_t position = among_models + whole.table.size() - parts.table().size();
      const std::vector<double>& values = whole.parameters.list()[position].values;
      if (whole.table[position].role == Role::kRelativeRate) {
        for (double& length : own.parameters.list()[0].values) length *= values[0];
      } else {
        next->values = values;
        next++->fixed.assign(values.size(), true);
      }
    }

    const auto expand = [&] {
      find_mode(own);
      const Evaluation at = own.likelihood.evaluate(own.topology, own.parameters,
                                                    {.gradient = true, .score_products = true});
      expansions.push_back(
          {own.tree_at(own.parameters), at.gradient.list()[0].values, at.score_products.entries});
    };
    if (!unless_cancelled(monitor, likelihood.processes(), expand)) return {};
  }
  return expansions;
}

}  // namespace felsen
