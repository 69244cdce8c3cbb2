#include "src/job/tree_walk.h"

#include <cmath>

#include "src/job/results.h"
#include "src/phylo/names.h"

namespace felsen::job {
namespace {

Task with_root(Task task, const Rooting& rooting, const PosteriorOptions& model) {
  if (rooting.kind == Rooting::kKeep) return task;
  DateRanges dates;
  const Clock clock = model.clock.value_or(Clock());
  for (const auto& [name, date] : clock.dates) dates[name] = {date, date};
  task.tree = rooted(task.likelihood, task.tree, rooting, dates);
  // Lengths in substitutions would pass for the tips' ages.
  if (model.clock && dates.empty())
    task.tree = task.tree.with_lengths(std::vector(task.tree.branch_count(), std::nan("")));
  task.topology = task.likelihood.topology(task.tree);
  return task;
}

}  // namespace

TreeWalk::TreeWalk(const Job& job, const Console& console, Options options)
    : job_(job),
      outer_(console),
      options_(options),
      trees_(open_trees(job, console.warn)),
      first_(read()),
      data_(load_alignment(
          job, first_ && first_->tree ? first_->tree->tip_names() : std::vector<std::string>(),
          console.warn)) {}

bool TreeWalk::run(const std::function<void(Task)>& visit, std::function<void()> catch_up) {
  catch_up_ = std::move(catch_up);
  for (std::optional<Entry> entry = std::move(first_); entry;) {
    std::optional<Entry> following = read();
    has_many_ = has_many_ || following;
    if (has_many_ && outer_.processes.size > 1 && !relay_) relay_.emplace(outer_);
    const std::size_t index = entry->index;
    if (!relay_ || index / options_.run_length % outer_.processes.size == outer_.processes.rank) {
      try {
        if (std::optional<Task> task = task_for(*std::move(entry))) visit(*std::move(task));
      } catch (const InputError& error) {
        if (!relay_) throw;
        relay_->keep_fault_of_job(error.what());
      }
    }
    if (relay_ && (index + 1) % (options_.run_length * outer_.processes.size) == 0) deliver();
    if (outer_.is_interrupted()) break;
    entry = std::move(following);
  }
  deliver();
  return is_clean_;
}

void TreeWalk::deliver() {
  catch_up_();
  if (relay_ && !relay_->deliver()) is_clean_ = false;
}

bool TreeWalk::attempt_each(
    const std::function<void(const Task&, const PosteriorOptions&)>& action) {
  return run([&](const Task& task) {
    const auto act = [&] {
      if (!posterior_) posterior_ = load_posterior_options(job_, task.tree, console().warn);
      outer_.begins_analysis();
      action(job_.root ? with_root(task, *job_.root, *posterior_) : task, *posterior_);
    };
    has_many_ ? void(attempt(task, act)) : at_place(job_.name, act);
  });
}

bool TreeWalk::attempt(const Task& task, const std::function<void()>& action) {
  try {
    action();
    return true;
  } catch (const InputError& error) {
    report(task.index, task.place + ": " + error.what());
    return false;
  }
}

std::optional<TreeWalk::Entry> TreeWalk::read() {
  try {
    std::optional<Tree> tree = trees_.next();
    if (!tree) return std::nullopt;
    return Entry{count_++, trees_.place(), std::move(tree), {}};
  } catch (const InputError& error) {
    return Entry{count_++, {}, std::nullopt, error.what()};
  }
}

std::optional<Topology> TreeWalk::topology_if_same_taxa(const Tree& tree) const {
  try {
    if (likelihood_) return likelihood_->topology(tree, console().warn);
  } catch (const InputError&) {
    return std::nullopt;
  }
  return std::nullopt;
}

std::optional<Task> TreeWalk::task_for(Entry entry) {
  try {
    if (entry.tree) entry.tree = with_marks_from_names(*entry.tree, data_.alignment);
  } catch (const InputError& error) {
    entry = {entry.index, {}, std::nullopt, entry.place + ": " + error.what()};
  }
  if (!entry.tree) {
    report(entry.index, entry.error);
    return std::nullopt;
  }
  const Tree& tree = *entry.tree;
  std::optional<Topology> topology = topology_if_same_taxa(tree);
  if (!topology) {
    try {
      match_names(tree.tip_names(), data_.alignment, {});
    } catch (const InputError& error) {
      report(entry.index, entry.place + ": " + error.what());
      return std::nullopt;
    }
    // A fault in the data or the model is the whole job's.
    catch_up_();
    const std::vector<Partition> partitions =
        make_partitions_for(data_.alignment, tree, data_.partitions, console().warn);
    posterior_.reset();
    if (!has_many_) data_.alignment = {};
    at_place(job_.name, [&] {
      likelihood_.emplace(partitions, job_.options,
                          options_.warns_of_defaults ? console().warn : Warn(),
                          console().processes);
    });
    try {
      topology = likelihood_.value().topology(tree, console().warn);
    } catch (const InputError& error) {
      report(entry.index, entry.place + ": " + error.what());
      return std::nullopt;
    }
  }
  return Task{
      entry.index,         has_many_,           std::move(entry.place), *std::move(entry.tree),
      likelihood_.value(), *std::move(topology)};
}

void TreeWalk::report(std::size_t index, const std::string& message) {
  catch_up_();
  if (!has_many_) throw InputError(message);
  is_clean_ = false;
  console().report_error(message);
  console().write(error_json(index, message, console().is_terminal));
}

}  // namespace felsen::job
