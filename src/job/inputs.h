// From a job to the data and models that it names.
#pragma once

#include <vector>

#include "felsen/fit.h"
#include "felsen/io.h"
#include "felsen/partitions.h"
#include "src/job/job.h"

namespace felsen::job {

/// Gives `alignment` the type and the states that the job declares.
void declare_type(const AlignmentSpec& spec, Alignment& alignment);

/// Without partitions there is one, with no name or columns.
struct PartitionedAlignment {
  Alignment alignment;
  std::vector<PartitionSpec> partitions;
};

/// The tips tell which sequences of several files belong together.
PartitionedAlignment load_alignment(const Job& job, const std::vector<std::string>& tips,
                                    const Warn& warn);
TreeReader open_trees(const Job& job, const Warn& warn);
/// `key` names Newick text in messages.
TreeReader open_trees(const TreeSource& source, const std::string& key, const Warn& warn);

/// The first, if there is a source. `key` is that of the job.
std::optional<Tree> load_first_tree(const std::optional<TreeSource>& source, const std::string& key,
                                    const Job& job, const Warn& warn);
/// Of the tree's tips or, without one, of all the sequences.
std::vector<Partition> load_taxa(const Job& job, const std::optional<Tree>& tree, const Warn& warn);
/// The job must have dates.
DateRanges load_date_ranges(const Job& job, const std::vector<std::string>& tips, const Warn& warn);

/// The job's, or else a random one that all the processes share.
std::uint64_t seed_of(const Job& job, const ProcessGroup& processes);
FitOptions fit_options_of(const Job& job, const ProcessGroup& processes);

/// The job's, with the dates of the tips if it gives any.
PosteriorOptions load_posterior_options(const Job& job, const Tree& tree, const Warn& warn);

/// Those of that many columns, none of which has a file of its own.
std::vector<PartitionSpec> load_partitions(const Job& job, std::size_t length, const Warn& warn);

}  // namespace felsen::job
