#include "felsen/compare.h"

#include <map>
#include <ranges>

#include "felsen/report.h"
#include "src/job/commands.h"
#include "src/job/inputs.h"
#include "src/job/results.h"
#include "src/phylo/names.h"

namespace felsen::job {
namespace {

/// A tree with its place in the file, or why there is none.
struct Entry {
  std::optional<Tree> tree;
  std::string place_or_error;
};

std::vector<Entry> read_entries(const Job& job, const Warn& warn) {
  TreeReader trees = open_trees(job, warn);
  std::vector<Entry> entries;
  while (true) {
    try {
      std::optional<Tree> tree = trees.next();
      if (!tree) return entries;
      entries.push_back({std::move(tree), trees.place()});
    } catch (const InputError& error) {
      entries.push_back({std::nullopt, error.what()});
    }
  }
}

PartitionedAlignment load_under(Job job, const std::optional<Model>& model, const Tree& tree,
                                const Warn& warn) {
  job.model = model;
  return load_alignment(job, tree.tip_names(), warn);
}

Likelihood likelihood_of(const PartitionedAlignment& data, const Tree& tree, const Job& job,
                         const Console& console) {
  const std::vector<Partition> partitions =
      make_partitions_for(data.alignment, tree, data.partitions, console.warn);
  return at_place(job.name,
                  [&] { return Likelihood(partitions, job.options, {}, console.processes); });
}

/// Turns a fault in an entry's tree into its error.
void check_each(std::vector<Entry>& entries, const std::function<void(Tree&)>& check) {
  for (Entry& entry : entries) {
    try {
      if (entry.tree) check(*entry.tree);
    } catch (const InputError& error) {
      entry = {std::nullopt, entry.place_or_error + ": " + error.what()};
    }
  }
}

/// The first of those that have the most usual number of tips. Throws if there is none.
const Tree& typical_tree(const std::vector<Entry>& entries) {
  std::map<std::size_t, int> counts;
  for (const Entry& entry : entries) {
    if (entry.tree) ++counts[entry.tree->tip_names().size()];
  }
  const Entry& best = *std::ranges::max_element(entries, {}, [&](const Entry& entry) {
    return entry.tree ? counts[entry.tree->tip_names().size()] : 0;
  });
  if (!best.tree) throw InputError(best.place_or_error);
  return *best.tree;
}

/// `first` is that of the first model.
void compare_listed_models(const Job& job, const Tree& tree, const PartitionedAlignment& first,
                           const Console& console) {
  std::vector<Likelihood> likelihoods = {likelihood_of(first, tree, job, console)};
  for (const Model& model : job.models | std::views::drop(1)) {
    const PartitionedAlignment own = load_under(job, model, tree, console.warn);
    const auto is_under_it = [&](const PartitionSpec& spec) {
      return spec.model.name() == model.name();
    };
    if (std::ranges::none_of(own.partitions, is_under_it)) {
      fail("{}: models serve the partitions that name none, and here all do", job.name);
    }
    likelihoods.push_back(likelihood_of(own, tree, job, console));
  }
  const PosteriorOptions shared = load_posterior_options(job, tree, console.warn);
  const FitOptions options = fit_options_of(job, console.processes);
  console.begins_analysis();
  const std::vector<ComparedModel> compared = at_place(job.name, [&] {
    return compare_models(likelihoods, tree, shared, options, console.monitor());
  });
  for (std::size_t i = 0; i < compared.size(); ++i) {
    console.write(to_json(i, compared[i], options, console.is_terminal));
  }
  console.summarize(to_summary(compared));
}

bool compare_listed_trees(const Job& job, std::vector<Entry>& entries,
                          const PartitionedAlignment& data, const Console& console) {
  const Tree typical = typical_tree(entries);
  const Likelihood likelihood = likelihood_of(data, typical, job, console);
  const PosteriorOptions model = load_posterior_options(job, typical, console.warn);
  std::vector<Tree> trees;
  check_each(entries, [&](const Tree& tree) {
    likelihood.topology(tree, console.warn);
    trees.push_back(tree);
  });
  const FitOptions options = fit_options_of(job, console.processes);
  console.begins_analysis();
  const std::vector<ComparedTree> compared = at_place(job.name, [&] {
    return compare_trees(likelihood, trees, model, options, console.monitor());
  });
  std::vector<std::size_t> numbers;
  for (std::size_t i = 0, done = 0; i < entries.size(); ++i) {
    entries[i].tree ? numbers.push_back(i) : console.report_error(entries[i].place_or_error);
    console.write(entries[i].tree ? to_json(i, compared[done++], options, console.is_terminal)
                                  : error_json(i, entries[i].place_or_error, console.is_terminal));
  }
  console.summarize(to_summary(compared, numbers));
  return trees.size() == entries.size();
}

}  // namespace

bool compare(const Job& job, const Console& console) {
  require_kept_root(job);
  std::vector<Entry> entries = read_entries(job, console.warn);
  if (entries.size() > 1 && job.models.size() > 1) {
    fail("{}: compare takes many models or many trees, and this has both", job.name);
  }
  const PartitionedAlignment data = load_under(job, job.models.empty() ? job.model : job.models[0],
                                               typical_tree(entries), console.warn);
  check_each(entries, [&](Tree& tree) {
    tree = with_marks_from_names(tree, data.alignment);
    match_names(tree.tip_names(), data.alignment, {});
  });
  if (entries.size() > 1) return compare_listed_trees(job, entries, data, console);
  compare_listed_models(job, typical_tree(entries), data, console);
  return true;
}

}  // namespace felsen::job
