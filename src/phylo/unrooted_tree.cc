#include "src/phylo/unrooted_tree.h"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <utility>

#include "src/phylo/names.h"

namespace felsen {

UnrootedTree::UnrootedTree(int taxa)
    : taxa_(taxa), across_(4 * taxa - 6, kNoPort), lengths_(across_.size()) {}

UnrootedTree::UnrootedTree(const Tree& tree, const std::vector<std::string>& taxa,
                           std::vector<Port>* ports)
    : UnrootedTree(static_cast<int>(taxa.size())) {
  const auto tips = places_of(taxa);
  int top = tree.root();
  while (tree.children(top).size() == 1) top = tree.children(top)[0];

  // Until it is linked, a port has the length of the branches above it.
  std::vector<Port> own(tree.root() + 1, kNoPort);
  Port unused = taxa_;
  for (const int node : tree.postorder()) {
    std::span children = tree.children(node);
    Port port = children.empty() ? tips.at(tree.labels()[node]) : own[children[0]];
    for (std::size_t i = 1; i + (node == top ? 1 : 0) < children.size(); ++i, unused += 3) {
      link({unused + 1, port, lengths_[port]});
      link({unused + 2, own[children[i]], lengths_[own[children[i]]]});
      port = unused;
    }
    if (node == top) {
      const Port last = own[children.back()];
      link({port, last, lengths_[port] + lengths_[last]});
      break;
    }
    own[node] = port;
    lengths_[port] += tree.lengths()[node];
  }
  own.pop_back();
  if (ports) *ports = std::move(own);
}

Tree UnrootedTree::rooted_beside(Port first, const std::vector<std::string>& taxa) const {
  const Port root = across(first);
  std::vector<Port> order = preorder(root);
  std::ranges::copy(preorder(first), std::back_inserter(order));
  std::ranges::reverse(order);

  std::vector<int> numbers(port_count());
  for (int number = 0; const Port port : order) numbers[node_of(port)] = number++;
  order.pop_back();
  std::vector<int> parents;
  std::vector<double> lengths;
  std::vector<std::string> labels;
  for (const Port port : order) {
    parents.push_back(numbers[node_of(across(port))]);
    lengths.push_back(length(port));
    labels.push_back(is_tip(port) ? taxa[port] : "");
  }
  return {std::move(parents), std::move(lengths), std::move(labels)};
}

std::vector<Port> UnrootedTree::preorder(Port port) const {
  std::vector<Port> order;
  for (std::vector<Port> waiting = {port}; !waiting.empty();) {
    order.push_back(waiting.back());
    waiting.pop_back();
    if (!is_tip(order.back())) std::ranges::copy(children(order.back()), back_inserter(waiting));
  }
  return order;
}

void UnrootedTree::link(const Link& link) {
  across_[link.one] = link.other;
  across_[link.other] = link.one;
  lengths_[link.one] = lengths_[link.other] = link.length;
}

std::array<Link, 3> UnrootedTree::regraft(Port subtree, Port target) const {
  const Port joint = across(subtree);
  const auto [a, b] = children(joint);
  return {{{a, b, length(a) + length(b)},
           {next(joint), target, length(target) / 2},
           {next(next(joint)), across(target), length(target) / 2}}};
}

void ValidPorts::drop(Port port) {
  if (std::exchange(is_valid_[port], 0) != 0) dropped_.push_back(port);
}

void ValidPorts::drop_readers(Port port) {
  const Port entry = tree_.across(port);
  if (entry == kNoPort || tree_.is_tip(entry)) return;
  drop(tree_.next(entry));
  drop(tree_.next(tree_.next(entry)));
}

std::span<const Port> ValidPorts::drop_branch(Port port) {
  dropped_.clear();
  for (const Port end : {port, tree_.across(port)}) {
    drop(end);
    drop_readers(end);
  }
  for (std::size_t done = 0; done < dropped_.size();) drop_readers(dropped_[done++]);
  return dropped_;
}

}  // namespace felsen
