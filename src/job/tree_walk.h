// Going through a job's trees, of which any may fail without stopping the others.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>

#include "src/job/commands.h"
#include "src/job/inputs.h"
#include "src/job/relay.h"

namespace felsen::job {

struct Task {
  std::size_t index;
  bool is_one_of_many;
  /// The tree's file and line.
  std::string place;
  Tree tree;
  /// Compressed for its taxa. Successive trees of the same taxa share it.
  Likelihood likelihood;
  Topology topology;
};

class TreeWalk {
 public:
  struct Options {
    bool warns_of_defaults = false;
    /// How many trees in a row go to one of several processes.
    std::size_t run_length = 1;
  };
  TreeWalk(const Job& job, const Console& console, Options options);

  /// What the work on a tree must use.
  const Console& console() const { return relay_ ? relay_->console() : outer_; }

  /// Calls `visit` for each tree that matches the alignment, and returns whether none has failed.
  /// `visit` may put work off until `catch_up` is called.
  bool run(const std::function<void(Task)>& visit, std::function<void()> catch_up = [] {});
  /// The same for work that is not put off, whose faults are its tree's if there are many.
  bool attempt_each(const std::function<void(const Task&, const PosteriorOptions&)>& action);

  /// Runs `action`, and reports an `InputError` from it as that of the task's tree.
  bool attempt(const Task& task, const std::function<void()>& action);

 private:
  /// A tree, or why there is none.
  struct Entry {
    std::size_t index;
    std::string place;
    std::optional<Tree> tree;
    std::string error;
  };

  std::optional<Entry> read();
  std::optional<Topology> topology_if_same_taxa(const Tree& tree) const;
  std::optional<Task> task_for(Entry entry);
  void report(std::size_t index, const std::string& message);
  void deliver();

  const Job& job_;
  const Console& outer_;
  const Options options_;
  /// If several processes share the trees.
  std::optional<Relay> relay_;
  std::function<void()> catch_up_;
  TreeReader trees_;
  std::size_t count_ = 0;
  std::optional<Entry> first_;
  PartitionedAlignment data_;
  /// For the latest taxa. The dates are read when they are first needed.
  std::optional<Likelihood> likelihood_;
  std::optional<PosteriorOptions> posterior_;
  bool has_many_ = false;
  bool is_clean_ = true;
};

}  // namespace felsen::job
