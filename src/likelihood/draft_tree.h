// A draft's messages on the directed edges of one tree, in bounded memory.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "src/likelihood/draft_model.h"
#include "src/phylo/unrooted_tree.h"

namespace felsen {

/// A message is computed when it is asked for, and kept until an edit reaches it or room is needed.
class DraftTree {
 public:
  /// `model` must outlive this. The default for `capacity`, in messages, follows from the sizes.
  DraftTree(DraftModel& model, UnrootedTree tree, std::size_t capacity = 0);
  DraftTree(const DraftTree&) = delete;
  DraftTree& operator=(const DraftTree&) = delete;

  DraftModel& model() const { return model_; }
  const UnrootedTree& tree() const { return tree_; }
  void link(const Link& link);

  /// What the subtree behind a port sends along its branch.
  DraftModel::Message message(Port port);
  DraftModel::End end(Port port);
  /// Of the branch at a port.
  DraftModel::Curve curve(Port port) { return model_.curve(end(port), end(tree_.across(port))); }

 private:
  struct Kept {
    DraftModel::Message message;
    /// Behind it.
    int tips = 1;
    /// Those with the earliest go first.
    std::uint64_t expiry = 0;
    bool is_awaited = false;
  };

  /// The messages that must be computed for this one, in an order that keeps few waiting.
  std::vector<Port> missing_for(Port port);
  void keep(std::size_t place, DraftModel::Message message);
  DraftModel::Message use(std::size_t place);
  void make_room();

  DraftModel& model_;
  UnrootedTree tree_;
  ValidPorts valid_{tree_};
  /// By port, and then each tip's partial likelihoods.
  std::vector<Kept> kept_;
  std::size_t count_ = 0;
  std::size_t capacity_;
  std::uint64_t clock_ = 0;
};

}  // namespace felsen
