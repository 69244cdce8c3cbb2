#include "tools/bench/dating.h"

#include <fmt/format.h>

#include <cmath>
#include <numeric>

#include "src/io/growing_file.h"
#include "src/phylo/rooting.h"
#include "src/support/random.h"
#include "tools/bench/commands.h"
#include "tools/bench/workload.h"

namespace felsen::bench {
namespace {

namespace fs = std::filesystem;

constexpr double kPresent = 2022;

struct Kind {
  const char* name;
  int tips;
  /// Over which the tips were sampled.
  double years;
  double population;
  std::size_t sites;
  double rate;
};

/// Of a constant coalescent. Its tree is the true one, with another root.
struct Outbreak {
  Alignment alignment;
  Tree tree;
  DateRanges dates;
  double root_date;

  Dating dated(const DateRanges& given) const {
    return date(make_partitions(alignment, tree.tip_names(), {{.model = Model::parse("auto")}}),
                given, {tree});
  }

  /// Returns the names of its files.
  job::Overrides write(const fs::path& folder) const {
    std::string table = "name,date\n";
    for (const auto& [name, own] : dates) table += fmt::format("{},{}\n", name, own.low);
    write_file(folder / "a.fasta", to_fasta(alignment));
    write_file(folder / "a.nwk", to_newick(tree));
    write_file(folder / "a.csv", table);
    return {.alignment = folder / "a.fasta", .tree = folder / "a.nwk", .dates = folder / "a.csv"};
  }
};

Outbreak simulate_outbreak(const Kind& kind, Random& random) {
  std::vector<double> heights(kind.tips);
  for (double& height : heights) height = kind.years * random.uniform();
  std::ranges::sort(heights);
  std::vector<int> parents(2 * kind.tips - 2);
  std::vector<double> lengths(parents.size());
  std::vector<int> lineages;
  double height = 0;
  for (int sampled = 0; sampled < kind.tips || lineages.size() > 1;) {
    const auto count = static_cast<double>(lineages.size());
    height += count > 1 ? -std::log(random.uniform()) * kind.population * 2 / (count * (count - 1))
                        : INFINITY;
    if (sampled < kind.tips && height > heights[sampled]) {
      height = heights[sampled];
      lineages.push_back(sampled++);
      continue;
    }
    for (int child = 0; child < 2; ++child) {
      std::swap(lineages[random.below(lineages.size())], lineages.back());
      parents[lineages.back()] = static_cast<int>(heights.size());
      lengths[lineages.back()] = kind.rate * (height - heights[lineages.back()]);
      lineages.pop_back();
    }
    lineages.push_back(static_cast<int>(heights.size()));
    heights.push_back(height);
  }

  std::vector<std::string> names;
  DateRanges dates;
  for (int tip = 0; tip < kind.tips; ++tip) {
    dates[names.emplace_back(fmt::format("t{}", tip))] = {kPresent - heights[tip],
                                                          kPresent - heights[tip]};
  }
  const Tree truth(parents, lengths, names);
  const Alignment alignment =
      simulate(truth, Model::parse("K80{4}"), {}, kind.sites, random.bits());
  // Lengths from the sequences, as a search would give. The true ones would tell the dates.
  const Tree moved = rerooted(truth, {static_cast<int>(random.below(kind.tips)), 0.5});
  const Tree fitted = fit(Likelihood(alignment, moved, Model::parse("K80{4}")), moved,
                          {.fixed = {"kappa"}}, {false})
                          .tree;
  return {alignment, fitted, dates, kPresent - height};
}

/// Its files go to `run`.
Cost run_treetime(const job::Overrides& files, const std::vector<std::string>& flags,
                  const fs::path& folder) {
  std::vector<std::string> words = {"env",
                                    "OPENBLAS_NUM_THREADS=1",
                                    "treetime",
                                    "--aln",
                                    files.alignment.value(),
                                    "--tree",
                                    files.tree.value(),
                                    "--dates",
                                    files.dates.value(),
                                    "--outdir",
                                    "run"};
  words.insert(words.end(), flags.begin(), flags.end());
  return run_program(words, folder);
}

double median_of(std::vector<double> values) {
  std::ranges::sort(values);
  return values.empty() ? std::nan("")
                        : std::midpoint(values[(values.size() - 1) / 2], values[values.size() / 2]);
}

/// The rate's is relative.
struct Errors {
  void add(double rate, double root_date, const Kind& kind, const Outbreak& truth) {
    of_rates.push_back(std::abs(rate / kind.rate - 1));
    of_roots.push_back(std::abs(root_date - truth.root_date));
  }

  std::vector<double> of_rates;
  std::vector<double> of_roots;
};

/// An outbreak on which it fails is left out.
void add_treetime(const Outbreak& outbreak, const Kind& kind, Errors& errors) {
  const TemporaryFolder folder;
  try {
    run_treetime(outbreak.write(folder.path()), {}, folder.path());
    const std::string table = Text::open(folder.path() / "run/dates.tsv").read_all();
    const std::string root = table.substr(0, table.find('\n', table.find('\n') + 1));
    errors.add(number_after(folder.path() / "run/molecular_clock.txt", "--rate:"),
               std::stod(root.substr(root.rfind('\t'))), kind, outbreak);
  } catch (const std::exception& error) {
    fmt::print(stderr, "TreeTime has no result: {}\n", error.what());
  }
}

/// Whether a tip is named whose year is wrong by 1 to `most` of these units, either way.
bool names_a_wrong_date(const Outbreak& outbreak, double unit, std::uint64_t most, Random& random) {
  DateRanges dates = outbreak.dates;
  const std::string name = fmt::format("t{}", random.below(dates.size()));
  const double size = unit * static_cast<double>(1 + random.below(most));
  dates[name].low = dates[name].high += random.uniform() < 0.5 ? size : -size;
  return std::ranges::count(outbreak.dated(dates).outliers, name) > 0;
}

void report_errors(const Kind& kind, int outbreaks) {
  std::array<int, 6> counts{};
  Errors own;
  Errors peer;
  for (int i = 0; i < outbreaks; ++i) {
    Random random{static_cast<std::uint64_t>(i)};
    const Outbreak outbreak = simulate_outbreak(kind, random);
    const Dating dating = outbreak.dated(outbreak.dates);
    const std::array holds = {dating.has_signal,
                              dating.intervals.at("clock_rate")[0].contains(kind.rate),
                              dating.date_intervals.back().contains(outbreak.root_date),
                              !dating.outliers.empty(),
                              names_a_wrong_date(outbreak, 10, 3, random),
                              names_a_wrong_date(outbreak, 1, 9, random)};
    std::ranges::transform(counts, holds, counts.begin(), std::plus());
    own.add(dating.posterior.parameters()["clock_rate"][0], dating.dates.back(), kind, outbreak);
    add_treetime(outbreak, kind, peer);
  }
  fmt::print("| {} | {} | {:.1f}% | {:.1f}% | {:.2f} | {:.2f} | {} |\n", kind.name,
             fmt::join(counts, " | "), 100 * median_of(own.of_rates),
             100 * median_of(peer.of_rates), median_of(own.of_roots), median_of(peer.of_roots),
             peer.of_rates.size());
}

}  // namespace

void report_dating_times(
    const std::vector<std::tuple<std::string, std::string, std::string>>& sets) {
  if (sets.empty()) return;
  fmt::print(
      "\n| dating | TreeTime, s | felsen, s | times less | TreeTime's rate | felsen's |\n| --- | "
      "--- | --- | --- | --- | --- |\n");
  for (const auto& [alignment, tree, dates] : sets) {
    const TemporaryFolder folder;
    const job::Overrides files{.alignment = fs::absolute(alignment),
                               .tree = fs::absolute(tree),
                               .dates = fs::absolute(dates)};
    const double peer =
        run_treetime(files, {"--confidence", "--covariation"}, folder.path()).seconds;
    const double own = run_felsen("date", files, folder.path()).seconds;
    fmt::print("| {} | {:.1f} | {:.2f} | {:.0f} | {:.5f} | {:.5f} |\n",
               fs::path(tree).stem().string(), peer, own, peer / own,
               number_after(folder.path() / "run/molecular_clock.txt", "--rate:"),
               number_after(folder.path() / "felsen.json", R"("clock_rate":)"));
  }
}

void report_dating_errors(int outbreaks) {
  if (outbreaks == 0) return;
  fmt::print(
      "\n| of {} outbreaks | with signal | the rate is covered | the root's date is | clean, with "
      "an outlier "
      "| a wrong decade is named | a wrong last digit is | the rate's median error | TreeTime's "
      "| the root's, years | TreeTime's | its results |\n"
      "| --- | --- | --- | --- | --- | --- | --- | --- | --- | --- | --- | --- |\n",
      outbreaks);
  report_errors({"few mutations", 100, 2, 3, 1000, 0.001}, outbreaks);
  report_errors({"many mutations", 40, 12, 4, 1500, 0.005}, outbreaks);
}

// How long the chain needs depends on the data, so each size has several outbreaks.
void report_dating_growth() {
  constexpr std::uint64_t kOutbreaks = 3;
  fmt::print(
      "\n| tips to date | seconds for each outbreak | times as long, in all | MB |\n| --- | --- | "
      "--- | --- |\n");
  double before = 0;
  for (const int tips : {1000, 10'000}) {
    std::vector<double> seconds;
    double megabytes = 0;
    for (std::uint64_t seed = 1; seed <= kOutbreaks; ++seed) {
      const TemporaryFolder folder;
      const fs::path path = folder.path();
      in_child_process([&] {
        Random random{seed};
        simulate_outbreak({"", tips, 10, 20, 2000, 0.001}, random).write(path);
      });
      const Cost cost = run_felsen(
          "date", {.alignment = path / "a.fasta", .tree = path / "a.nwk", .dates = path / "a.csv"},
          path);
      seconds.push_back(cost.seconds);
      megabytes = std::max(megabytes, cost.peak_megabytes);
    }
    const double all = std::reduce(seconds.begin(), seconds.end());
    fmt::print("| {} | {:.1f} | {} | {:.0f} |\n", tips, fmt::join(seconds, ", "),
               before > 0 ? fmt::format("{:.1f}", all / before) : "", megabytes);
    before = all;
  }
}

}  // namespace felsen::bench
