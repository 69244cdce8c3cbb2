// The logs and the files of trees in which a sampler's run grows.

#include <fmt/format.h>

#include <chrono>
#include <cmath>

#include "felsen/report.h"
#include "src/analyses/posterior/joint_model.h"
#include "src/io/growing_file.h"
#include "src/io/table.h"
#include "src/io/tree_writer.h"
#include "src/report/trace_files.h"

namespace felsen {
namespace {

using report::log_suffix;
using report::trees_suffix;
using std::chrono::steady_clock;

constexpr std::chrono::seconds kTimeBetweenStates{2};

std::string log_header(const Draws& draws) {
  std::string header = "state";
  for (const std::string& label : draws.labels) header += "\t" + table_cell(label);
  return header + "\n";
}

/// As Tracer reads numbers.
std::string log_number(double x) {
  return std::isfinite(x) ? fmt::to_string(x)
         : std::isnan(x)  ? "NaN"
         : x < 0          ? "-Infinity"
                          : "Infinity";
}

std::string log_lines(const Sample& sampled, std::size_t chain, std::size_t first) {
  std::string lines;
  for (std::size_t i = first; i < sampled.draws.chains[chain].size(); ++i) {
    lines += std::to_string(i);
    for (const double x : sampled.draws.chains[chain][i]) lines += "\t" + log_number(x);
    lines += '\n';
  }
  return lines;
}

std::string tree_lines(const Sample& sampled, std::size_t chain, std::size_t first) {
  const JointModel& model = JointModel::of(sampled.posterior);
  std::string lines;
  for (std::size_t i = first; i < sampled.draws.chains[chain].size(); ++i) {
    const Parameters at = sampled.parameters_at(sampled.draws.chains[chain][i]);
    std::vector<std::string> notes;
    if (model.table.first_with(Role::kBranchRates)) {
      for (const double rate : model.time_model.value().rates(at.tensors()).to_vector()) {
        notes.push_back(fmt::format("rate={}", rate));
      }
      notes.emplace_back();
    }
    lines += nexus_tree_line(fmt::format("STATE_{}", i), model.tree_at(at),
                             model.time_tree.has_value(), notes);
  }
  return lines;
}

}  // namespace

class TraceWriter::Files {
 public:
  Files(const std::string& prefix, const Sample& sampled) : prefix_(prefix) {
    std::size_t chain = 0;
    for (; chain < sampled.draws.chains.size(); ++chain) {
      logs_.emplace_back(prefix + log_suffix(chain),
                         log_header(sampled.draws) + log_lines(sampled, chain, 0));
      trees_.emplace_back(
          prefix + trees_suffix(chain),
          nexus_trees_start(sampled.posterior.tree()) + tree_lines(sampled, chain, 0),
          kNexusTreesEnd);
      written_.push_back(sampled.draws.chains[chain].size());
    }
    // The run that this one replaces may have had more chains.
    for (; std::filesystem::remove(prefix + log_suffix(chain)); ++chain) {
      std::filesystem::remove(prefix + trees_suffix(chain));
    }
    save(sampled);
  }

  /// The logs come first, so that they hold every draw that the state counts.
  void catch_up(const Sample& sampled, bool must_save) {
    for (std::size_t chain = 0; chain < written_.size(); ++chain) {
      const std::size_t first =
          std::exchange(written_[chain], sampled.draws.chains.at(chain).size());
      if (first == written_[chain]) continue;
      logs_[chain].append(log_lines(sampled, chain, first));
      trees_[chain].append(tree_lines(sampled, chain, first));
    }
    if (must_save || steady_clock::now() - saved_ >= kTimeBetweenStates) save(sampled);
  }

 private:
  void save(const Sample& sampled) {
    write_file(prefix_ + report::kStateSuffix, report::state_json(sampled));
    saved_ = steady_clock::now();
  }

  std::string prefix_;
  std::vector<GrowingFile> logs_;
  std::vector<GrowingFile> trees_;
  std::vector<std::size_t> written_;
  steady_clock::time_point saved_;
};

std::vector<std::string> TraceWriter::suffixes(std::size_t chains) {
  std::vector<std::string> all;
  for (std::size_t chain = 0; chain < chains; ++chain) {
    all.insert(all.end(), {log_suffix(chain), trees_suffix(chain)});
  }
  all.emplace_back(report::kStateSuffix);
  return all;
}

TraceWriter::TraceWriter(std::string prefix) : prefix_(std::move(prefix)) {}
TraceWriter::TraceWriter(TraceWriter&&) noexcept = default;
TraceWriter& TraceWriter::operator=(TraceWriter&&) noexcept = default;
TraceWriter::~TraceWriter() = default;

void TraceWriter::update(const Sample& sampled) {
  if (!files_) files_ = std::make_unique<Files>(prefix_, sampled);
  files_->catch_up(sampled, false);
}

void TraceWriter::finish(const Sample& sampled) {
  update(sampled);
  files_->catch_up(sampled, true);
}

}  // namespace felsen
