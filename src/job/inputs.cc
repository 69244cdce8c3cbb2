#include "src/job/inputs.h"

#include <random>

#include "src/io/dates.h"
#include "src/support/strings.h"

namespace felsen::job {
namespace {

std::vector<PartitionSpec> listed_partitions(const Job& job, std::size_t length) {
  std::vector<PartitionSpec> specs;
  for (const ListedPartition& listed : job.partitions) {
    at_place("the partition " + shown(listed.name), [&] {
      std::optional<Model> model = listed.model ? listed.model : job.model;
      if (job.partition_models.contains(listed.name)) model = job.partition_models.at(listed.name);
      if (!model) fail("it needs the key 'model'");
      specs.push_back(
          {listed.name, parse_columns(listed.sites, length), *model, listed.relative_rate});
    });
  }
  if (specs.empty()) specs.push_back({.model = job.model.value()});
  for (PartitionSpec& spec : specs) spec.genetic_code = job.alignment.genetic_code;
  columns_left_out(specs, length);
  return specs;
}

std::vector<PartitionSpec> with_job_keys(std::vector<PartitionSpec> specs, const Job& job) {
  std::map<std::string, Model> unused = job.partition_models;
  for (PartitionSpec& spec : specs) {
    if (auto own = unused.extract(to_utf8(spec.name))) spec.model = std::move(own.mapped());
    spec.ambiguity_is_missing = job.alignment.ambiguity_is_missing;
    spec.linked = job.linked;
  }
  if (!unused.empty()) {
    fail("{}: partition_models: there is no partition {}", job.name, shown(unused.begin()->first));
  }
  return specs;
}

DateCollector collect_dates(const Job& job, const std::vector<std::string>& tips) {
  const auto& [path, text, pattern, are_ages] = job.dates.value();
  if (pattern) return dates_from_names(*pattern, tips, are_ages);
  return dates_from_table(path ? Text::open(*path) : Text::of(text.value(), "clock.dates"), tips,
                          are_ages);
}

}  // namespace

void declare_type(const AlignmentSpec& spec, Alignment& alignment) {
  if (spec.type) alignment.type = spec.type;
  if (spec.states && *spec.states != std::ssize(alignment.symbols)) {
    alignment.symbols = Alphabet::standard(*spec.states).symbols;
  }
}

PartitionedAlignment load_alignment(const Job& job, const std::vector<std::string>& tips,
                                    const Warn& warn) {
  const AlignmentSpec& spec = job.alignment;
  Alignment alignment = spec.path ? read_alignment(*spec.path, warn)
                        : spec.text
                            ? parse_alignment(*spec.text, job.name + ": alignment.text", warn)
                            : Alignment{spec.sequences, job.name + ": alignment.sequences"};
  if (!alignment.sequences.empty()) {
    alignment.validate();
  } else if (!job.partition_file) {
    fail("{}: there are no sequences: give the key 'alignment', or --alignment", job.name);
  }
  std::vector<PartitionSpec> partitions =
      job.partition_file ? with_job_keys(read_partitions(*job.partition_file, alignment, tips,
                                                         job.model, spec.genetic_code, warn),
                                         job)
                         : load_partitions(job, alignment.length(), warn);
  declare_type(spec, alignment);
  return {std::move(alignment), std::move(partitions)};
}

TreeReader open_trees(const Job& job, const Warn& warn) {
  return open_trees(job.tree.value(), job.name + ": tree", warn);
}

TreeReader open_trees(const TreeSource& source, const std::string& key, const Warn& warn) {
  return source.is_text ? TreeReader::from_text(source.path_or_text, key, warn)
                        : TreeReader(source.path_or_text, warn);
}

std::optional<Tree> load_first_tree(const std::optional<TreeSource>& source, const std::string& key,
                                    const Job& job, const Warn& warn) {
  if (!source) return std::nullopt;
  TreeReader trees = open_trees(*source, job.name + ": " + key, warn);
  std::optional<Tree> first = trees.next();
  if (trees.next()) tell(warn, "{}: only the first tree is used", trees.place());
  return first;
}

std::vector<Partition> load_taxa(const Job& job, const std::optional<Tree>& tree,
                                 const Warn& warn) {
  const std::vector<std::string> tips = tree ? tree->tip_names() : std::vector<std::string>();
  const auto [alignment, specs] = load_alignment(job, tips, warn);
  return make_partitions(alignment, tree ? tips : alignment.names(), specs, warn);
}

DateRanges load_date_ranges(const Job& job, const std::vector<std::string>& tips,
                            const Warn& warn) {
  return collect_dates(job, tips).ranges(warn);
}

std::uint64_t seed_of(const Job& job, const ProcessGroup& processes) {
  if (job.seed) return *job.seed;
  return std::stoull(processes.gather(std::to_string(std::random_device()()))[0]);
}

FitOptions fit_options_of(const Job& job, const ProcessGroup& processes) {
  return {.standard_errors = job.standard_errors,
          .request = job.request,
          .prior_gradient = job.wants_prior_gradient,
          .support = job.wants_support,
          .seed = seed_of(job, processes)};
}

PosteriorOptions load_posterior_options(const Job& job, const Tree& tree, const Warn& warn) {
  PosteriorOptions options = job.posterior;
  if (job.dates)
    options.clock.value().dates = collect_dates(job, tree.tip_names()).named_middles(warn);
  return options;
}

std::vector<PartitionSpec> load_partitions(const Job& job, std::size_t length, const Warn& warn) {
  return with_job_keys(job.partition_file
                           ? read_partitions(*job.partition_file, length, job.model,
                                             job.alignment.genetic_code, warn)
                           : at_place(job.name, [&] { return listed_partitions(job, length); }),
                       job);
}

}  // namespace felsen::job
