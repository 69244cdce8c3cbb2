#include "src/likelihood/messages.h"

#include <algorithm>
#include <ranges>
#include <utility>

namespace felsen {
namespace {

/// The transition matrices of this many nodes are made at once.
constexpr std::size_t kNodesAtOnce = 64;

void transpose_each(std::vector<double>& matrices, std::size_t states) {
  for (std::size_t first = 0; first < matrices.size(); first += states * states) {
    for (std::size_t i = 0; i < states; ++i) {
      for (std::size_t j = 0; j < i; ++j) {
        std::swap(matrices[first + i * states + j], matrices[first + j * states + i]);
      }
    }
  }
}

}  // namespace

Messages::Messages(const EditableTree& tree, const kernels::TipData& tips,
                   std::vector<std::int64_t> taxa, BranchProcess process)
    : tree_(tree),
      taxa_(std::move(taxa)),
      process_(std::make_shared<const BranchProcess>(std::move(process))),
      maker_(tips, process_->root.size() / tips.states),
      matrices_size_(process_->root.size() * tips.states),
      nodes_(tree.root() + 1),
      downward_(nodes_.size()) {
  maker_.from_tip(kernels::kNoTaxon, maker_.identities(), ones_.message);
  for (int node = 0; node <= tree.root(); ++node) mark_stale(node);
}

void Messages::set_process(BranchProcess process) {
  process_ = std::make_shared<const BranchProcess>(std::move(process));
  for (int node = 0; node <= tree_.root(); ++node) mark_stale(node);
}

void Messages::mark_stale(int node) {
  ++version_;
  for (; !std::exchange(nodes_[node].is_stale, true); node = tree_.parent(node)) {
    if (!nodes_[node].is_proposed) touched_.push_back(node);
    if (node == tree_.root()) break;
  }
}

void Messages::accept() {
  for (const int node : touched_) nodes_[node].is_proposed = nodes_[node].is_stale = false;
  touched_.clear();
  accepted_process_ = process_;
  accepted_value_ = value_;
}

void Messages::reject() {
  for (const int node : touched_) nodes_[node].current ^= nodes_[node].is_proposed ? 1U : 0U;
  process_ = accepted_process_;
  value_ = accepted_value_;
  ++version_;
  accept();
}

Messages::Sent& Messages::upward_to_write(int node) {
  Node& own = nodes_[node];
  if (!std::exchange(own.is_proposed, true)) {
    own.current ^= 1U;
    own.upward.at(own.current).message.adopt_plans(own.upward.at(own.current ^ 1U).message);
  }
  own.is_stale = false;
  return own.upward.at(own.current);
}

Messages::Inputs Messages::upward_of(std::span<const int> nodes) const {
  Inputs all;
  for (const int node : nodes) all.push_back(&nodes_[node].upward.at(nodes_[node].current));
  return all;
}

void Messages::multiply(const Inputs& inputs, const double* matrices, Sent& product) {
  boost::container::small_vector<const kernels::Message*, 4> messages(inputs.size());
  std::ranges::transform(inputs, messages.begin(), [](const Sent* sent) { return &sent->message; });
  maker_.from_product({messages.data(), messages.size()}, matrices, product.message);
  product.serial = ++serials_;
}

void Messages::refresh_upward(std::span<const int> tops) {
  const auto is_stale = [&](int node) { return nodes_[node].is_stale; };
  order_.clear();
  std::ranges::copy_if(tops, std::back_inserter(order_), is_stale);
  for (std::size_t next = 0; next < order_.size();) {
    const int node = order_[next++];
    std::ranges::copy_if(tree_.children(node), std::back_inserter(order_), is_stale);
  }
  std::ranges::reverse(order_);

  for (std::size_t first = 0; first < order_.size(); first += kNodesAtOnce) {
    const auto some =
        std::span(order_).subspan(first, std::min(kNodesAtOnce, order_.size() - first));
    matrices_.resize(some.size() * matrices_size_);
    process_->write_transitions(some, matrices_.data());
    for (std::size_t i = 0; i < some.size(); ++i) {
      const double* matrices = &matrices_[i * matrices_size_];
      Sent& own = upward_to_write(some[i]);
      if (const std::span children = tree_.children(some[i]); !children.empty()) {
        multiply(upward_of(children), matrices, own);
      } else {
        maker_.from_tip(static_cast<std::int32_t>(taxa_[some[i]]), matrices, own.message);
        own.serial = ++serials_;
      }
    }
  }
}

double Messages::log_likelihood(std::span<const double> weights) {
  const int root = tree_.root();
  if (!nodes_[root].is_stale) return value_;

  refresh_upward(tree_.children(root));
  Inputs others = upward_of(tree_.children(root));
  const Sent* last = others.back();
  others.pop_back();
  Sent& product = upward_to_write(root);
  if (others.size() > 1) multiply(others, maker_.identities(), product);
  const Sent& rest = others.empty() ? ones_ : others.size() == 1 ? *others[0] : product;

  value_ = kernels::log_likelihood({maker_, rest.message, last->message, process_->invariant},
                                   weights, process_->root);
  return value_;
}

const Messages::Sent& Messages::from_root() {
  Derived& own = downward_.back();
  if (process_at_root_ == process_) return own;

  const std::size_t states = maker_.kernels().layout.states;
  matrices_.assign(matrices_size_, 0);
  for (std::size_t row = 0; row < process_->root.size(); ++row) {
    matrices_[row * states + row % states] = process_->root[row];
  }
  maker_.from_tip(kernels::kNoTaxon, matrices_.data(), own.message);
  own.serial = ++serials_;
  process_at_root_ = process_;
  return own;
}

Messages::Inputs Messages::around(int node, const Sent& above) {
  const std::span<const int> family = tree_.children(tree_.parent(node));
  std::vector<int> siblings(family.begin(), family.end());
  std::erase(siblings, node);
  refresh_upward(siblings);
  Inputs inputs = upward_of(siblings);
  inputs.push_back(&above);
  return inputs;
}

bool Messages::is_outdated(Derived& derived, const Inputs& inputs, double length) {
  if (derived.length == length &&
      std::ranges::equal(derived.sources, inputs, {}, {}, &Sent::serial)) {
    return false;
  }
  derived.sources.clear();
  for (const Sent* input : inputs) derived.sources.push_back(input->serial);
  derived.length = length;
  return true;
}

const Messages::Sent& Messages::downward(int node) {
  std::vector<int> path;
  for (; node != tree_.root() && downward_[node].checked_at != version_;
       node = tree_.parent(node)) {
    path.push_back(node);
  }

  const Sent* above = node == tree_.root() ? &from_root() : &downward_[node];
  for (const int next : std::views::reverse(path)) {
    Derived& own = downward_[next];
    const Inputs inputs = around(next, *above);
    if (is_outdated(own, inputs, tree_.length(next))) {
      matrices_.resize(matrices_size_);
      process_->write_transitions(std::span(&next, 1), matrices_.data());
      transpose_each(matrices_, maker_.kernels().layout.states);
      multiply(inputs, matrices_.data(), own);
    }
    own.checked_at = version_;
    above = &own;
  }
  return *above;
}

kernels::Meeting Messages::meeting_above(int node) {
  const Inputs inputs = around(node, downward(tree_.parent(node)));
  if (is_outdated(outside_, inputs, 0)) multiply(inputs, maker_.identities(), outside_);
  const std::span own(&node, 1);
  refresh_upward(own);
  return {maker_, outside_.message, upward_of(own)[0]->message, process_->invariant};
}

double Messages::log_likelihood_above(int node, std::span<const double> weights) {
  return kernels::log_likelihood(meeting_above(node), weights);
}

kernels::Slopes Messages::slopes_above(int node, std::span<const double> weights) {
  return kernels::slopes(meeting_above(node), weights, process_->rates_above(node).data());
}

void Messages::meet_at_nodes(const std::function<void(int, const kernels::Meeting&)>& visit) {
  refresh_upward(tree_.children(tree_.root()));
  for (std::vector<int> waiting = {tree_.root()}; !waiting.empty();) {
    const int node = waiting.back();
    waiting.pop_back();
    inside_.message.adopt_plans(upward_of(std::span(&node, 1))[0]->message);
    multiply(upward_of(tree_.children(node)), maker_.identities(), inside_);
    visit(node, {maker_, downward(node).message, inside_.message, process_->invariant});
    for (const int child : tree_.children(node)) {
      if (tree_.children(child).empty()) continue;
      downward(child);
      waiting.push_back(child);
    }
    if (node != tree_.root()) downward_[node] = {};
  }
}

}  // namespace felsen
