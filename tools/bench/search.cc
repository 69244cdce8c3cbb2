#include "tools/bench/search.h"

#include "src/io/growing_file.h"
#include "tools/bench/commands.h"
#include "tools/bench/workload.h"

namespace felsen::bench {
namespace {

namespace fs = std::filesystem;

constexpr const char* kValue = R"("log_likelihood":)";

Cost run_iqtree(const std::string& alignment, std::vector<std::string> words,
                const fs::path& folder) {
  words.insert(words.begin(),
               {"iqtree2", "-s", alignment, "-T", "1", "-seed", "1", "--prefix", "run", "-redo"});
  return run_program(std::move(words), folder);
}

void report_choice(const fs::path& alignment) {
  const TemporaryFolder folder;
  const Cost peer = run_iqtree(alignment, {"-m", "MF"}, folder.path());
  const Cost own = run_felsen("search", {.alignment = alignment}, folder.path());
  fmt::print("| {} | {:.1f} | {:.2f} | {:.1f} | {:.2f} |\n", alignment.stem().string(),
             peer.seconds, own.seconds, peer.seconds / own.seconds,
             number_after(folder.path() / "felsen.json", R"("bic":)") -
                 number_after(folder.path() / "run.iqtree", "(BIC) score:"));
}

void report_search(const fs::path& alignment, const std::string& model) {
  const TemporaryFolder folder;
  const auto peer_value = [&] {
    return number_after(folder.path() / "run.iqtree", "Log-likelihood of the tree:");
  };
  const Cost peer = run_iqtree(alignment, {"-m", model, "--fast"}, folder.path());
  const double rival = peer_value();
  const Cost own = run_felsen("search", {.alignment = alignment, .model = model}, folder.path());
  const double value = number_after(folder.path() / "felsen.json", kValue);
  run_iqtree(alignment, {"-m", model, "-te", "felsen.nwk", "-keep-ident"}, folder.path());
  const std::string name = alignment.filename();
  fmt::print("| {} | {:.2f} | {:.2f} | {:.1f} | {:.2f} | {:.2f} | {:.2f} | {:.0f} | {:.0f} |\n",
             name.substr(0, name.find('.')), peer.seconds, own.seconds, peer.seconds / own.seconds,
             value, value - rival, peer_value() - value, peer.peak_megabytes, own.peak_megabytes);
}

std::string seconds_of_fasttree(const fs::path& folder, double limit) {
  const std::string command = fmt::format(
      "timeout {:.1f} FastTree -nt -gtr -fastest -nosupport a.fasta 2>log || [ $? = 124 ]",
      limit + 0.1);
  const double seconds = run_program({"sh", "-c", command}, folder).seconds;
  return fmt::format("{}{:.0f}", seconds >= limit ? "stopped at " : "", seconds);
}

}  // namespace

void report_searches(const std::vector<std::pair<std::string, std::string>>& searches) {
  for (const bool is_choice : {false, true}) {
    bool has_head = false;
    for (const auto& [alignment, model] : searches) {
      if (Model::parse(model).is_to_be_chosen() != is_choice) continue;
      if (!std::exchange(has_head, true)) {
        fmt::print("{}", is_choice
                             ? "\n| choice | IQ-TREE's, s | felsen's whole search, s | times less "
                               "| felsen's BIC less IQ-TREE's |\n| --- | --- | --- | --- | --- |\n"
                             : "\n| search | IQ-TREE, s | felsen, s | times less | felsen's value "
                               "| less IQ-TREE's | IQ-TREE's value of felsen's tree, less felsen's "
                               "| IQ-TREE, MB | felsen, MB |\n"
                               "| --- | --- | --- | --- | --- | --- | --- | --- | --- |\n");
      }
      is_choice ? report_choice(fs::absolute(alignment))
                : report_search(fs::absolute(alignment), model);
    }
  }
}

void report_outbreak_searches(const std::vector<int>& sizes) {
  constexpr std::size_t kSites = 30'000;
  /// FastTree is stopped after this many times felsen's time.
  constexpr double kPatience = 5;
  if (sizes.empty()) return;
  fmt::print(
      "\n| genomes of {} sites | felsen, s | MB | its value less the true topology's | FastTree, s "
      "|\n| --- | --- | --- | --- | --- |\n",
      kSites);
  for (const int taxa : sizes) {
    const TemporaryFolder folder;
    const job::Overrides flags{.alignment = folder.path() / "a.fasta", .model = "GTR+FO+G4"};
    job::Overrides with_truth = flags;
    with_truth.tree = folder.path() / "true.nwk";
    in_child_process([&] {
      const Tree tree = random_tree(taxa, false, 2.0 / kSites);
      write_file(with_truth.tree.value(), to_newick(tree));
      write_file(flags.alignment.value(),
                 to_fasta(simulate(tree, Model::parse(dna_model()), {}, kSites, 1)));
    });
    run_felsen("fit", with_truth, folder.path());
    const double truth = number_after(folder.path() / "felsen.json", kValue);
    const Cost own = run_felsen("search", flags, folder.path());
    fmt::print("| {} | {:.0f} | {:.0f} | {:.2f} | {} |\n", taxa, own.seconds, own.peak_megabytes,
               number_after(folder.path() / "felsen.json", kValue) - truth,
               taxa == sizes[0] ? seconds_of_fasttree(folder.path(), kPatience * own.seconds) : "");
  }
}

}  // namespace felsen::bench
