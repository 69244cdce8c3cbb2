// An unrooted binary tree, whose subtrees can be moved in constant time.
#pragma once

#include <array>
#include <span>
#include <string>
#include <vector>

#include "felsen/tree.h"

namespace felsen {

/// One end of a branch. It also stands for the subtree that lies behind that end. A tip's is its
/// taxon's number, and each inner node has three in a row.
using Port = int;

inline constexpr Port kNoPort = -1;

struct Link {
  Port one;
  Port other;
  double length;
};

class UnrootedTree {
 public:
  /// With nothing linked yet. There must be three taxa or more.
  explicit UnrootedTree(int taxa);
  /// The tips of `tree` must be the taxa. Nodes of two branches vanish, and those of more than
  /// three are split by branches of length zero. `ports` gets, for each of the tree's branches, the
  /// port that has the same tips behind it, unless that is all of them.
  UnrootedTree(const Tree& tree, const std::vector<std::string>& taxa,
               std::vector<Port>* ports = nullptr);

  /// Its root is the inner node that `first` is linked to, and that subtree its first child. Nodes
  /// are numbered in post-order.
  Tree rooted_beside(Port first, const std::vector<std::string>& taxa) const;

  int taxon_count() const { return taxa_; }
  int port_count() const { return static_cast<int>(across_.size()); }
  bool is_tip(Port port) const { return port < taxa_; }
  /// The first port of the same node.
  Port node_of(Port port) const { return is_tip(port) ? port : port - (port - taxa_) % 3; }
  /// The next port of the same inner node.
  Port next(Port port) const { return node_of(port) + (port - taxa_ + 1) % 3; }
  Port across(Port port) const { return across_[port]; }
  double length(Port port) const { return lengths_[port]; }
  Link link_at(Port port) const { return {port, across_[port], lengths_[port]}; }
  /// The two subtrees that an inner port's consists of.
  std::array<Port, 2> children(Port port) const {
    return {across_[next(port)], across_[next(next(port))]};
  }
  /// That port, and the subtrees within its own, each before its children.
  std::vector<Port> preorder(Port port) const;

  /// The ports that the two had across them must be linked anew too.
  void link(const Link& link);
  /// What moves a subtree, with the node that it hangs from, to the middle of the branch at
  /// `target`. The two branches that met at that node become the first link. `target` must be on
  /// neither of them, nor in the subtree.
  std::array<Link, 3> regraft(Port subtree, Port target) const;

 private:
  int taxa_;
  std::vector<Port> across_;
  std::vector<double> lengths_;
};

/// Which ports have a result, such as a message, that the edits since have left valid.
class ValidPorts {
 public:
  explicit ValidPorts(const UnrootedTree& tree) : tree_(tree), is_valid_(tree.port_count()) {}

  bool operator[](Port port) const { return is_valid_[port] != 0; }
  /// Its children must be valid.
  void set(Port port) { is_valid_[port] = 1; }
  /// After the branch at `port` has changed. Returns the ports that were valid until then.
  std::span<const Port> drop_branch(Port port);

 private:
  void drop(Port port);
  void drop_readers(Port port);

  const UnrootedTree& tree_;
  std::vector<char> is_valid_;
  std::vector<Port> dropped_;
};

}  // namespace felsen
