#include "tools/bench/selection.h"

#include <fmt/format.h>

#include <array>

#include "felsen/io.h"
#include "src/io/growing_file.h"
#include "src/job/commands.h"
#include "tools/bench/commands.h"
#include "tools/bench/workload.h"

namespace felsen::bench {
namespace {

namespace fs = std::filesystem;

/// With the values of codeml's options.
struct Selection {
  const char* name;
  int branch_model;
  int site_model;
  int categories;
  bool fixes_omega;
  double omega;
};

constexpr auto kSelections = std::to_array<Selection>({
    {"M1a", 0, 1, 2, false, 0.5},
    {"M2a", 0, 2, 3, false, 2},
    {"M3", 0, 3, 3, false, 2},
    {"M7", 0, 7, 10, false, 0.5},
    {"M8", 0, 8, 10, false, 2},
    {"M8a", 0, 8, 10, true, 1},
    {"branch", 2, 0, 1, false, 0.5},
    {"A", 2, 2, 4, false, 2},
    {"A1", 2, 2, 4, true, 1},
});

struct Run {
  double seconds;
  double log_likelihood;
};

Run run_codeml(const std::string& alignment, const std::string& tree, const Selection& model) {
  const TemporaryFolder folder;
  fs::copy_file(alignment, folder.path() / "sequences");
  write_file(folder.path() / "tree", fmt::format("{} 1\n{}", read_tree(tree).tip_names().size(),
                                                 Text::open(tree).read_all()));
  write_file(
      folder.path() / "codeml.ctl",
      fmt::format(
          "seqfile = sequences\ntreefile = tree\noutfile = out\nnoisy = 0\nseqtype = 1\n"
          "CodonFreq = 2\nmodel = {}\nNSsites = {}\nncatG = {}\nfix_omega = {:d}\nomega = {}\n"
          "fix_kappa = 0\nkappa = 2\nfix_blength = 1\ncleandata = 0\ngetSE = 0\n",
          model.branch_model, model.site_model, model.categories, model.fixes_omega, model.omega));
  const double seconds = run_program({"codeml"}, folder.path()).seconds;
  const std::string report = Text::open(folder.path() / "out").read_all();
  return {seconds, std::stod(report.substr(report.find("):", report.find("lnL(")) + 2, 40))};
}

/// Like codeml, it goes on to Bayes empirical Bayes where the model allows.
Run run_felsen(const std::string& alignment, const std::string& tree, const Selection& model,
               bool skips_errors) {
  const TemporaryFolder folder;
  job::Overrides flags{.alignment = alignment,
                       .tree = tree,
                       .model = std::string("GY94+") + model.name,
                       .threads = "1",
                       .skips_standard_errors = skips_errors};
  if (!model.fixes_omega && (model.site_model == 2 || model.site_model == 8))
    flags.outputs = {"positive_selection"};
  const Cost cost = in_child_process([&] {
    job::fit(job::read_job("", flags),
             {[&](std::string_view result) { write_file(folder.path() / "out", result); }});
  });
  return {cost.seconds, number_after(folder.path() / "out", "\"log_likelihood\":")};
}

}  // namespace

void report_selection(const std::vector<std::pair<std::string, std::string>>& genes) {
  if (genes.empty()) return;
  fmt::print(
      "\n| selection | codeml, s | felsen, s | times less | without standard errors, s | times "
      "less "
      "| felsen's value less codeml's |\n| --- | --- | --- | --- | --- | --- | --- |\n");
  const auto print = [](const std::string& name, const std::array<double, 3>& seconds,
                        const std::string& lead) {
    const auto [peer, whole, bare] = seconds;
    fmt::print("| {} | {:.1f} | {:.2f} | {:.0f} | {:.2f} | {:.0f} | {} |\n", name, peer, whole,
               peer / whole, bare, peer / bare, lead);
  };
  std::array<double, 3> totals{};
  for (const auto& [alignment, tree] : genes) {
    for (const Selection& model : kSelections) {
      if (read_tree(tree).marks().empty() != (model.branch_model == 0)) continue;
      const Run peer = run_codeml(alignment, tree, model);
      const Run own = run_felsen(alignment, tree, model, false);
      const std::array seconds = {peer.seconds, own.seconds,
                                  run_felsen(alignment, tree, model, true).seconds};
      for (std::size_t i = 0; i < totals.size(); ++i) totals.at(i) += seconds.at(i);
      print(fs::path(alignment).stem().string() + ", " + model.name, seconds,
            fmt::format("{:.4f}", own.log_likelihood - peer.log_likelihood));
    }
  }
  print("all", totals, "");
}

}  // namespace felsen::bench
