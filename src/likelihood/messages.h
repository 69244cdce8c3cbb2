// The engine of messages on directed edges.
//
// Each branch carries two. The *upward* one has come from the tips below to the branch's top, and
// the *downward* one from the root and all other tips to its foot. Either is computed when it is
// asked for, from its neighbours, unless it is still valid.
#pragma once

#include <array>
#include <boost/container/small_vector.hpp>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "src/kernels/meeting.h"
#include "src/kernels/message.h"
#include "src/likelihood/editable_tree.h"

namespace felsen {

/// A process as plain numbers. Matrices are `[category][from][to]`.
struct BranchProcess {
  /// `[category][state]`
  std::vector<double> root;
  /// For each pattern: its probability as an invariant site.
  std::vector<double> invariant;
  /// Writes the transition matrices of the branches above these nodes.
  std::function<void(std::span<const int> nodes, double* matrices)> write_transitions;
  /// For slopes: the rate matrices of the branch above a node, with rows that sum to zero.
  std::function<std::vector<double>(int node)> rates_above;
};

/// The messages of one set of patterns. All that happened since the last `accept` or `reject` is
/// a proposal.
class Messages {
 public:
  /// `taxa` has an entry for each tip's number. `tree` and `tips` must outlive this.
  Messages(const EditableTree& tree, const kernels::TipData& tips, std::vector<std::int64_t> taxa,
           BranchProcess process);

  /// It must have as many categories as the last.
  void set_process(BranchProcess process);
  /// For a node whose children or length have changed.
  void mark_stale(int node);

  /// `log_likelihood` must have been called since the last change.
  void accept();
  /// The tree must be taken back too.
  void reject();

  /// Sums over the patterns, by their weights. This one is taken at the root.
  double log_likelihood(std::span<const double> weights);
  /// The same on the branch above a node, which needs no message that leads away from there.
  double log_likelihood_above(int node, std::span<const double> weights);
  kernels::Slopes slopes_above(int node, std::span<const double> weights);

  /// Visits each internal node, parents first, with its downward message and the product of its
  /// children's upward ones. Downward messages are dropped once they have been passed on.
  void meet_at_nodes(const std::function<void(int node, const kernels::Meeting&)>& visit);

 private:
  struct Sent {
    kernels::Message message;
    /// No two computations have the same.
    std::uint64_t serial = 0;
  };

  /// A message that is valid as long as what it was computed from is the same.
  struct Derived : Sent {
    std::vector<std::uint64_t> sources;
    double length = 0;
    /// The `version_` at which that was last seen to be so.
    std::uint64_t checked_at = 0;
  };

  struct Node {
    /// The accepted upward message, and room for a proposed one. The root keeps a product there.
    std::array<Sent, 2> upward;
    std::uint8_t current = 0;
    bool is_proposed = false;
    /// If it is, so are its ancestors.
    bool is_stale = false;
  };

  using Inputs = boost::container::small_vector<const Sent*, 4>;

  Sent& upward_to_write(int node);
  void refresh_upward(std::span<const int> tops);
  /// As they are, stale or not.
  Inputs upward_of(std::span<const int> nodes) const;
  void multiply(const Inputs& inputs, const double* matrices, Sent& product);

  const Sent& downward(int node);
  const Sent& from_root();
  /// What reaches the top of a node's branch from elsewhere, given the parent's downward message.
  Inputs around(int node, const Sent& above);
  /// Returns whether `derived` must be computed again, and notes what from.
  static bool is_outdated(Derived& derived, const Inputs& inputs, double length);
  kernels::Meeting meeting_above(int node);

  const EditableTree& tree_;
  const std::vector<std::int64_t> taxa_;
  std::shared_ptr<const BranchProcess> process_;
  std::shared_ptr<const BranchProcess> accepted_process_ = process_;
  kernels::MessageMaker maker_;
  const std::size_t matrices_size_;

  std::vector<Node> nodes_;
  std::vector<Derived> downward_;
  /// Those that are stale or proposed.
  std::vector<int> touched_;
  double value_ = 0;
  double accepted_value_ = 0;

  /// What the root's downward message was computed from.
  std::shared_ptr<const BranchProcess> process_at_root_;
  /// The products for the latest meeting, and ones for a root with an only child.
  Derived outside_;
  Sent inside_;
  Sent ones_;

  std::uint64_t serials_ = 0;
  /// It rises with every change.
  std::uint64_t version_ = 1;
  /// Working memory.
  std::vector<double> matrices_;
  std::vector<int> order_;
};

}  // namespace felsen
