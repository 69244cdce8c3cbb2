#include "felsen/tree.h"

#include <algorithm>
#include <boost/graph/compressed_sparse_row_graph.hpp>
#include <boost/graph/depth_first_search.hpp>
#include <functional>
#include <string_view>
#include <unordered_set>
#include <utility>

#include "src/support/fail.h"
#include "src/support/limits.h"
#include "src/support/strings.h"

namespace felsen {
namespace {

/// Edges point from a parent to its children.
using Digraph = boost::compressed_sparse_row_graph<boost::directedS, boost::no_property,
                                                   boost::no_property, boost::no_property, int>;

Digraph digraph_of(const std::vector<int>& parents) {
  const int root = static_cast<int>(parents.size());
  std::vector<std::pair<int, int>> edges;
  edges.reserve(parents.size());
  for (int node = 0; node < root; ++node) {
    if (parents[node] < 0 || parents[node] > root) {
      fail("node {} has the parent {}, in a tree of {} nodes", node, parents[node], root + 1);
    }
    edges.emplace_back(parents[node], node);
  }
  return {boost::edges_are_unsorted_multi_pass, edges.begin(), edges.end(),
          static_cast<Digraph::vertices_size_type>(root + 1)};
}

/// The nodes in the order of an event of Boost's depth-first search, which keeps its own stack, so
/// that depth is no limit.
template <class Event>
std::vector<int> visit_from(int root, const Digraph& graph, Event event) {
  std::vector<int> order;
  order.reserve(root + 1);
  std::vector<boost::default_color_type> colors(root + 1);
  const auto note = boost::write_property(boost::typed_identity_property_map<int>(),
                                          std::back_inserter(order), event);
  boost::depth_first_visit(graph, root, boost::make_dfs_visitor(note), colors.data());
  // Each node has one parent, so one that the root does not reach hangs from a cycle.
  for (int node = 0; node < root; ++node) {
    if (colors[node] == boost::white_color) fail("the ancestors of node {} form a cycle", node);
  }
  return order;
}

}  // namespace

Tree::Tree(std::vector<int> parents, std::vector<double> lengths, std::vector<std::string> labels,
           std::string name)
    : parents_(std::move(parents)),
      lengths_(std::move(lengths)),
      labels_(std::move(labels)),
      name_(std::move(name)) {
  if (parents_.empty()) fail("the tree has no branches");
  if (parents_.size() >= limits::kTreeNodes) fail("the tree has over {} nodes", limits::kTreeNodes);
  if (lengths_.size() != parents_.size() || labels_.size() > parents_.size() + 1) {
    fail("a tree of {} branches needs as many lengths and at most one more label, not {} and {}",
         parents_.size(), lengths_.size(), labels_.size());
  }
  labels_.resize(parents_.size() + 1);
  const Digraph graph = digraph_of(parents_);
  postorder_ = visit_from(root(), graph, boost::on_finish_vertex());
  for (int node = 0; node <= root(); ++node) {
    first_child_.push_back(children_.size());
    const auto [first, last] = boost::adjacent_vertices(node, graph);
    children_.insert(children_.end(), first, last);
  }
  first_child_.push_back(children_.size());

  std::unordered_set<std::string_view> seen;
  for (int node = 0; node < root(); ++node) {
    if (!is_tip(node)) continue;
    if (labels_[node].empty()) fail("tip {} has no name", seen.size() + 1);
    if (!seen.insert(labels_[node]).second) fail("the tip {} occurs twice", shown(labels_[node]));
  }
}

Tree Tree::with_lengths(std::vector<double> lengths) const {
  if (lengths.size() != lengths_.size()) {
    fail("a tree of {} branches cannot have {} lengths", lengths_.size(), lengths.size());
  }
  Tree other = *this;
  other.lengths_ = std::move(lengths);
  return other;
}

Tree Tree::with_marks(std::vector<int> marks) const {
  if (!marks.empty() && (marks.size() != parents_.size() || std::ranges::min(marks) < 0)) {
    fail("a tree of {} branches needs as many marks, none of them negative", parents_.size());
  }
  Tree other = *this;
  other.marks_ =
      std::ranges::any_of(marks, std::identity()) ? std::move(marks) : std::vector<int>();
  return other;
}

std::vector<int> Tree::preorder() const {
  return visit_from(root(), digraph_of(parents_), boost::on_discover_vertex());
}

std::span<const int> Tree::children(int node) const {
  return {children_.data() + first_child_.at(node), children_.data() + first_child_.at(node + 1)};
}

std::vector<std::string> Tree::tip_names() const {
  std::vector<std::string> names;
  for (int node = 0; node < root(); ++node) {
    if (is_tip(node)) names.push_back(labels_[node]);
  }
  return names;
}

std::vector<std::string> Tree::branch_names() const {
  std::vector<std::pair<int, int>> ends(root() + 1);
  std::vector<std::string> names(root() + 1);
  for (const int node : postorder_) {
    const auto below = children(node);
    ends[node] = below.empty() ? std::pair(node, node)
                               : std::pair(ends[below.front()].first, ends[below.back()].second);
    const auto [first, last] = ends[node];
    names[node] = first == last ? labels_[first] : labels_[first] + "+" + labels_[last];
  }
  names.pop_back();
  return names;
}

}  // namespace felsen
