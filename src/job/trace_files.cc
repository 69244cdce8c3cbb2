#include "src/job/trace_files.h"

#include <fmt/format.h>

#include <charconv>
#include <cmath>
#include <limits>

#include "src/io/table.h"
#include "src/io/tree_writer.h"
#include "src/job/sampler_options.h"
#include "src/support/strings.h"

namespace felsen::job {
namespace {

constexpr std::uint64_t kAnyCount = std::numeric_limits<std::uint64_t>::max();

std::string log_suffix(std::size_t chain) { return fmt::format(".{}.log", chain + 1); }
std::string trees_suffix(std::size_t chain) { return fmt::format(".{}.trees", chain + 1); }

std::string log_header(const Draws& draws) {
  std::string header = "state";
  for (const std::string& label : draws.labels()) header += "\t" + table_cell(label);
  return header;
}

/// As Tracer reads numbers.
std::string log_number(double x) {
  return std::isfinite(x) ? fmt::to_string(x)
         : std::isnan(x)  ? "NaN"
         : x < 0          ? "-Infinity"
                          : "Infinity";
}

void read_log(Text text, std::size_t count, std::size_t chain, Draws& draws) {
  std::string line;
  if (!text.read_line(line) || line != log_header(draws)) {
    text.fail_at(1, "its columns are not this job's parameters");
  }
  for (std::size_t number = 0; number < count; ++number) {
    if (!text.read_line(line)) text.fail("it has {} of the run's {} draws", number, count);
    Draws::Row row;
    for (const std::string_view cell : split(line, "\t")) {
      if (std::from_chars(cell.data(), cell.data() + cell.size(), row.emplace_back()).ptr !=
          std::to_address(cell.end())) {
        text.fail_at(number + 2, "{} is not a number", shown(cell));
      }
    }
    if (row.size() != draws.labels().size() + 1 || row[0] != static_cast<double>(number)) {
      text.fail_at(number + 2, "it is not draw {} with all its columns", number);
    }
    draws.add(chain, {row.begin() + 1, row.end()});
  }
}

/// Runs `use` on the stored state, and names the file in its errors.
template <class Use>
auto with_state(const Files& files, const Use& use) {
  Text text = at_place("--resume", [&] { return Text::open(files.path(".state")); });
  const Field state = Field::parse(text);
  return at_place(text.name(), [&] {
    state.require_object();
    if (const double format = state.at("format").number(); format != kFormat) {
      fail("format is {}, and this felsen reads format {}", format, kFormat);
    }
    return use(state);
  });
}

std::vector<std::pair<std::string, double>> settings_of(const SamplerOptions& options) {
  return {{"warmup", options.warmup},
          {"target_acceptance", options.target_acceptance},
          {"max_depth", options.max_depth}};
}

void require_same_run(const Field& state, const RunIdentity& run) {
  const auto require = [](bool is_same, std::string_view what) {
    if (!is_same) fail("it is of a run with other {}; only draws and threads may change", what);
  };
  require(state.at("seed").integer(0, kAnyCount) == run.options.seed, "seed");
  require(static_cast<Method>(state.at("method").choice(method_names())) == run.options.method,
          "method");
  require(state.at("chains").items().size() == run.options.chains, "chains");
  for (const auto& [key, value] : settings_of(run.options)) {
    require(state.at(key).number() == value, key);
  }
  require(std::abs(state.at("start_density").number() - run.start_density) <=
              1e-8 * (1 + std::abs(run.start_density)),
          "data, tree, model or priors");
}

}  // namespace

std::vector<std::string> TraceFiles::suffixes(std::size_t chains) {
  std::vector<std::string> all;
  for (std::size_t chain = 0; chain < chains; ++chain) {
    all.insert(all.end(), {log_suffix(chain), trees_suffix(chain)});
  }
  all.emplace_back(".state");
  return all;
}

std::uint64_t TraceFiles::stored_seed(const Files& files) {
  return with_state(files,
                    [](const Field& state) { return state.at("seed").integer(0, kAnyCount); });
}

void TraceFiles::restore(const Files& files, const RunIdentity& run, std::vector<Chain>& chains,
                         Draws& draws) {
  std::vector<std::size_t> counts;
  with_state(files, [&](const Field& state) {
    require_same_run(state, run);
    for (const Field& stored : state.at("chains").items()) {
      chains[counts.size()].restore(stored.at("state").numbers());
      counts.push_back(stored.at("draws").integer(0, kAnyCount));
    }
  });
  for (std::size_t chain = 0; chain < chains.size(); ++chain) {
    read_log(Text::stream(files.path(log_suffix(chain))), counts[chain], chain, draws);
  }
}

TraceFiles::TraceFiles(const Files& files, const Posterior& posterior, const Draws& draws)
    : files_(files), posterior_(posterior), draws_(draws), written_(draws.chain_count()) {
  for (std::size_t chain = 0; chain < written_.size(); ++chain) {
    logs_.emplace_back(files.path(log_suffix(chain)), log_header(draws) + "\n" + log_lines(chain));
    trees_.emplace_back(files.path(trees_suffix(chain)),
                        nexus_trees_start(posterior.tree) + tree_lines(chain), kNexusTreesEnd);
    written_[chain] = draws.rows(chain).size();
  }
  // The run that this one replaces may have had more chains.
  for (std::size_t chain = written_.size(); std::filesystem::remove(files.path(log_suffix(chain)));
       ++chain) {
    std::filesystem::remove(files.path(trees_suffix(chain)));
  }
}

std::string TraceFiles::log_lines(std::size_t chain) const {
  std::string lines;
  for (std::size_t i = written_[chain]; i < draws_.rows(chain).size(); ++i) {
    lines += std::to_string(i);
    for (const double x : draws_.rows(chain)[i]) lines += "\t" + log_number(x);
    lines += '\n';
  }
  return lines;
}

std::string TraceFiles::tree_lines(std::size_t chain) const {
  std::string lines;
  for (std::size_t i = written_[chain]; i < draws_.rows(chain).size(); ++i) {
    const Parameters at = draws_.parameters(draws_.rows(chain)[i]);
    std::vector<std::string> notes;
    if (const Parameter* rates = at.find("branch_rates")) {
      for (const double rate : rates->values) {
        notes.push_back(fmt::format("rate={}", rate * at["clock_rate"][0]));
      }
      notes.emplace_back();
    }
    lines += nexus_tree_line(fmt::format("STATE_{}", i), posterior_.tree_at(at),
                             posterior_.time_tree.has_value(), notes);
  }
  return lines;
}

void TraceFiles::catch_up() {
  for (std::size_t chain = 0; chain < written_.size(); ++chain) {
    if (written_[chain] == draws_.rows(chain).size()) continue;
    logs_[chain].append(log_lines(chain));
    trees_[chain].append(tree_lines(chain));
    written_[chain] = draws_.rows(chain).size();
  }
}

void TraceFiles::save(const RunIdentity& run, const std::vector<Chain>& chains) const {
  std::string text = fmt::format(
      R"({{"format": {}, "seed": {}, "method": "{}", "start_density": {})", kFormat,
      run.options.seed, method_names()[static_cast<int>(run.options.method)], run.start_density);
  for (const auto& [key, value] : settings_of(run.options)) {
    text += fmt::format(R"(, "{}": {})", key, value);
  }
  text += R"(, "chains": [)";
  for (std::size_t chain = 0; chain < chains.size(); ++chain) {
    // JSON has no infinity, which a sum of squares may reach far from the mode.
    std::vector<double> state = chains[chain].save();
    for (double& x : state) x = std::fmax(std::fmin(x, 1e308), -1e308);
    text += fmt::format("{}\n{{\"draws\": {}, \"state\": [{}]}}", chain > 0 ? "," : "",
                        written_[chain], fmt::join(state, ","));
  }
  files_.write(".state", text + "]}\n");
}

}  // namespace felsen::job
