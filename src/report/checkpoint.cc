// A run's state as JSON, and reading it back with the logs.

#include <fmt/format.h>

#include <charconv>
#include <cmath>
#include <limits>

#include "felsen/report.h"
#include "src/io/field.h"
#include "src/report/trace_files.h"
#include "src/support/limits.h"
#include "src/support/strings.h"

namespace felsen {
namespace {

constexpr int kFormat = 1;
constexpr std::uint64_t kAnyCount = std::numeric_limits<std::uint64_t>::max();

/// Returns how many draws each chain has.
std::vector<std::size_t> read_state(const Field& state, Checkpoint& run) {
  state.require_object();
  if (const double format = state.at("format").number(); format != kFormat) {
    fail("format is {}, and this felsen reads format {}", format, kFormat);
  }
  std::vector<std::size_t> counts;
  for (const Field& chain : state.at("chains").items()) {
    run.states.push_back(chain.at("state").numbers());
    counts.push_back(chain.at("draws").integer(0, kAnyCount));
  }
  run.options = {
      .method = static_cast<Method>(state.at("method").choice(method_names())),
      .chains = counts.size(),
      .warmup = state.at("warmup").integer(0, kAnyCount),
      .seed = state.at("seed").integer(0, kAnyCount),
      .target_acceptance = state.at("target_acceptance").number(),
      .max_depth = static_cast<int>(state.at("max_depth").integer(1, limits::kPathDepth)),
  };
  run.start_density = state.at("start_density").number();
  return counts;
}

/// Adds a chain. The log may have more draws than the state counts.
void read_log(Text text, std::size_t count, Draws& draws) {
  std::string line;
  text.read_line(line);
  const std::vector<std::string_view> header = split(line, "\t");
  if (header.empty() || header[0] != "state") text.fail_at(1, "it is not the header of a log");
  const std::vector<std::string> labels(header.begin() + 1, header.end());
  if (draws.chains.empty()) draws.labels = labels;
  if (labels != draws.labels) text.fail_at(1, "its columns are not those of the first log");

  auto& rows = draws.chains.emplace_back();
  for (std::size_t number = 0; number < count; ++number) {
    if (!text.read_line(line)) text.fail("it has {} of the run's {} draws", number, count);
    std::vector<double> row;
    for (const std::string_view cell : split(line, "\t")) {
      if (std::from_chars(cell.data(), cell.data() + cell.size(), row.emplace_back()).ptr !=
          std::to_address(cell.end())) {
        text.fail_at(number + 2, "{} is not a number", shown(cell));
      }
    }
    if (row.size() != labels.size() + 1 || row[0] != static_cast<double>(number)) {
      text.fail_at(number + 2, "it is not draw {} with all its columns", number);
    }
    rows.emplace_back(row.begin() + 1, row.end());
  }
}

}  // namespace

std::string report::state_json(const Checkpoint& run) {
  const SamplerOptions& options = run.options;
  std::string text = fmt::format(
      R"({{"format": {}, "seed": {}, "method": "{}", "start_density": {}, "warmup": {}, )"
      R"("target_acceptance": {}, "max_depth": {}, "chains": [)",
      kFormat, options.seed, method_names()[static_cast<int>(options.method)], run.start_density,
      options.warmup, options.target_acceptance, options.max_depth);
  for (std::size_t chain = 0; chain < run.states.size(); ++chain) {
    // JSON has no infinity, which a sum of squares may reach far from the mode.
    std::vector<double> state = run.states[chain];
    for (double& x : state) x = std::fmax(std::fmin(x, 1e308), -1e308);
    text += fmt::format("{}\n{{\"draws\": {}, \"state\": [{}]}}", chain > 0 ? "," : "",
                        run.draws.chains[chain].size(), fmt::join(state, ","));
  }
  return text + "]}\n";
}

Checkpoint read_checkpoint(const std::string& prefix) {
  Text text = Text::open(prefix + report::kStateSuffix);
  const Field state = Field::parse(text);
  Checkpoint run{.source = text.name()};
  for (const std::size_t count : at_place(run.source, [&] { return read_state(state, run); })) {
    read_log(Text::stream(prefix + report::log_suffix(run.draws.chains.size())), count, run.draws);
  }
  return run;
}

}  // namespace felsen
