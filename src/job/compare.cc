#include "felsen/compare.h"

#include "src/job/commands.h"
#include "src/job/inputs.h"
#include "src/job/results.h"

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

/// For the tips of the entry's tree, which then has the marks that its names stand for.
Likelihood load_likelihood(Job job, const std::optional<Model>& model, Entry& entry,
                           const Console& console, Alignment& names) {
  job.model = model;
  const auto [alignment, specs] = load_alignment(job, entry.tree.value().tip_names(), console.warn);
  names = {{}, alignment.source};
  for (const Sequence& sequence : alignment.sequences) names.sequences.push_back({sequence.name});
  const Tree tree = with_marks_from_names(entry.tree.value(), names);
  const std::vector<Partition> partitions = at_place(entry.place_or_error, [&] {
    return make_partitions_for(alignment, tree, specs, console.warn);
  });
  return at_place(job.name,
                  [&] { return Likelihood(partitions, job.options, {}, console.processes); });
}

void compare_listed_models(const Job& job, Entry& entry, const Console& console) {
  std::vector<std::optional<Model>> models(job.models.begin(), job.models.end());
  if (models.empty()) models.push_back(job.model);
  std::vector<Likelihood> likelihoods;
  Alignment names;
  for (const auto& model : models) {
    likelihoods.push_back(load_likelihood(job, model, entry, console, names));
  }
  const Tree tree = with_marks_from_names(entry.tree.value(), names);
  const PosteriorOptions shared = load_posterior_options(job, tree, console.warn);
  const FitOptions options = fit_options_of(job, console.processes);
  console.begins_analysis();
  const std::vector<ComparedModel> compared = at_place(job.name, [&] {
    return compare_models(likelihoods, tree, shared, options, console.monitor());
  });
  for (std::size_t i = 0; i < compared.size(); ++i) {
    console.write(to_json(i, compared[i], options, console.is_terminal));
  }
}

bool compare_listed_trees(const Job& job, std::vector<Entry>& entries, Entry& first,
                          const Console& console) {
  if (job.models.size() > 1) {
    fail("{}: compare takes many models or many trees, and this has both", job.name);
  }
  Alignment names;
  const Likelihood likelihood =
      load_likelihood(job, job.models.empty() ? job.model : job.models[0], first, console, names);
  const PosteriorOptions model = load_posterior_options(job, first.tree.value(), console.warn);
  std::vector<Tree> trees;
  for (Entry& entry : entries) {
    if (!entry.tree) continue;
    try {
      const Tree tree = with_marks_from_names(*entry.tree, names);
      likelihood.topology(tree, console.warn);
      trees.push_back(tree);
    } catch (const InputError& error) {
      entry = {std::nullopt, entry.place_or_error + ": " + error.what()};
    }
  }
  const FitOptions options = fit_options_of(job, console.processes);
  console.begins_analysis();
  const std::vector<ComparedTree> compared = at_place(job.name, [&] {
    return compare_trees(likelihood, trees, model, options, console.monitor());
  });
  for (std::size_t i = 0, done = 0; i < entries.size(); ++i) {
    if (!entries[i].tree) console.report_error(entries[i].place_or_error);
    console.write(entries[i].tree ? to_json(i, compared[done++], options, console.is_terminal)
                                  : error_json(i, entries[i].place_or_error, console.is_terminal));
  }
  return trees.size() == entries.size();
}

}  // namespace

bool compare(const Job& job, const Console& console) {
  std::vector<Entry> entries = read_entries(job, console.warn);
  const auto first =
      std::ranges::find_if(entries, [](const Entry& entry) { return entry.tree.has_value(); });
  if (first == entries.end()) throw InputError(entries.at(0).place_or_error);
  if (entries.size() > 1) return compare_listed_trees(job, entries, *first, console);
  compare_listed_models(job, *first, console);
  return true;
}

}  // namespace felsen::job
