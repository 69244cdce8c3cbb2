// The commands fit and sample, and their files.
#include <atomic>
#include <fstream>
#include <nlohmann/json.hpp>
#include <sstream>

#include "src/job/commands.h"
#include "test/support/problems.h"

namespace felsen::job {
namespace {

using nlohmann::json;
using testing::error_of;
using ::testing::Not;
using testing::says;
using testing::write_file;

using Command = bool (*)(const Job&, const Console&);

struct Outcome {
  json result;
  std::string warnings;
};

Outcome run_job(
    Command command, const Job& job, std::function<bool()> is_interrupted = [] { return false; }) {
  Outcome outcome;
  const auto note = [&](const std::string& text) { outcome.warnings += text + "\n"; };
  command(job, {.write = [&](std::string_view line) { outcome.result = json::parse(line); },
                .warn = note,
                .is_interrupted = std::move(is_interrupted)});
  return outcome;
}

/// The dated example, with `patch` merged in.
Job example(const std::string& patch = "{}", const JobFiles& files = {}) {
  json whole = json::parse(std::ifstream("data/dated.json"));
  whole.merge_patch(json::parse(patch));
  Job job = parse_job(Text::of(whole.dump(), "job.json"), "data");
  job.files = files;
  return job;
}

std::string prefix(const std::string& name) { return ::testing::TempDir() + name; }
std::string content(const std::string& path) { return Text::open(path).read_all(); }

/// The example's shape, without the lengths that it was simulated on.
std::string bare_tree() {
  const Tree tree = read_tree("data/dated.nwk");
  const std::vector<double> none(tree.branch_count(), std::nan(""));
  return json(to_newick({tree.parents(), none, tree.labels()})).dump();
}

TEST(Dating, EveryMethodRecoversTheRateAndTheRootOfSimulatedData) {
  const json truth = run_job(evaluate, example()).result;
  const double rate = truth["parameters"]["clock_rate"];
  const double date = truth["root_date"];
  const std::string blind = R"({"clock": {"clock_rate": null}, "tree": )" + bare_tree();

  const json mode = run_job(fit, example(blind + R"(, "tree_prior": null})")).result;
  EXPECT_TRUE(mode["converged"]);
  const double rate_error = mode["standard_errors"]["clock_rate"];
  const double date_error = mode["standard_errors"]["heights"].back();
  EXPECT_LT(rate_error, 0.15 * rate);
  EXPECT_LT(date_error, 2);
  EXPECT_NEAR(mode["parameters"]["clock_rate"], rate, 2.5 * rate_error);
  EXPECT_NEAR(mode["root_date"], date, 2.5 * date_error);
  for (const char* method : {"nuts", "advi"}) {
    json patch = json::parse(blind + "}");
    patch["sampler"] = {{"method", method}, {"chains", 1}, {"warmup", 150}, {"draws", 200}};
    const json result = run_job(sample, example(patch.dump())).result;
    EXPECT_NEAR(result["summary"]["clock_rate"]["mean"], rate, 2.5 * rate_error) << method;
    EXPECT_NEAR(result["root_date"], date, 2.5 * date_error) << method;
    EXPECT_EQ(result["priors"]["kappa"]["distribution"], "lognormal");
  }
}

TEST(Dating, WithoutDataTheDrawsAreThoseOfThePriors) {
  const json result =
      run_job(sample, example(R"({"alignment": {"sequences": {"a": "-", "b": "-", "c": "-"}},
      "tree": "((a,b),c);", "model": "JC", "clock": {"dates": null}, "fixed": ["clock_rate", "population_size"],
      "tree_prior": {"population_size": 3}, "sampler": {"chains": 2, "warmup": 200, "draws": 2000},
      "calibrations": [{"tips": ["a", "b"], "distribution": "uniform", "low": 1, "high": 2}]})"))
          .result;
  // The first merge has the rate 1, cut off at its limits, and the second comes 3 later on average.
  const double first = 2 - 1 / std::expm1(1.0);
  EXPECT_NEAR(result["summary"]["heights"]["mean"][0], first, 0.03);
  EXPECT_NEAR(result["summary"]["heights"]["mean"][1], first + 3, 0.25);
}

TEST(Files, TheJobOfAFitFindsAMatrixInBraces) {
  std::string numbers;
  for (int i = 0; i < 210; ++i) numbers += i < 190 ? std::to_string(1 + i % 7) + " " : "0.05 ";
  write_file("q.dat", numbers);
  Job job =
      read_job(write_file("matrix.json", R"({"alignment": {"sequences": {"a": "ARN", "b": "ARD"}},
      "tree": "(a:1,b:1);", "model": "PROTGTR{q.dat}+G2{1}"})"),
               {});
  job.files.prefix = prefix("elsewhere/matrix");
  const json fitted = run_job(fit, job).result;
  const json again = run_job(evaluate, read_job(job.files.prefix + ".job.json", {})).result;
  EXPECT_NEAR(again["log_likelihood"], fitted["log_likelihood"], 1e-10);
}

TEST(Dating, DateWritesAJobForSampleAndFilesThatNameTheSameNodes) {
  std::string table = content("data/dates.csv");
  table.replace(table.find("\nalder,"), 7, "\nalder,?\nother,");
  const std::string dates = json(write_file("unknown.csv", table)).dump();
  const Job job = example(
      R"({"model": "auto", "seed": 1, "tree_prior": {"model": "skyglide", "population_size": null},
                              "clock": {"model": "relaxed", "dates": )" +
          dates + "}}",
      {prefix("date")});
  const json dated = run_job(date, job).result;
  EXPECT_EQ(dated["model"], "HKY+F+G4");
  const json nodes = json::parse(content(prefix("date.node_data.json")))["nodes"];
  const Tree tree = read_tree(prefix("date.nwk"));
  for (const std::string& name : tree.labels()) EXPECT_TRUE(nodes.contains(name)) << name;
  EXPECT_EQ(nodes["alder"]["numdate"], dated["tip_dates"]["alder"]);
  EXPECT_EQ(read_tree(prefix("date.summary.tree")).lengths(), tree.lengths());
  EXPECT_THAT(content(prefix("date.html")),
              says("relaxed clock", "skyglide", "Population", "clock_rate ~ lognormal"));

  Job again = read_job(prefix("date.job.json"), {.chains = "1", .warmup = "0", .draws = "1"});
  EXPECT_NEAR(run_job(evaluate, again).result["root_date"], dated["root_date"], 1e-6);
  EXPECT_EQ(run_job(sample, again).result["tree_prior"], dated["tree_prior"]);
}

TEST(Dating, FitWritesTheDatesOfItsNodesAndTheirSequences) {
  const Job job =
      example(R"({"tree_prior": null})", {.prefix = prefix("nodes"), .wants_ancestors = true});
  const json fitted = run_job(fit, job).result;
  const std::string table = prefix("nodes.node_dates.tsv");
  EXPECT_EQ(read_dates(table, {"NODE_0000000"}).at("NODE_0000000"), fitted["root_date"]);
  EXPECT_THAT(content(prefix("nodes.summary.tree")), says("node=NODE_0000000", "date_95%_CI"));

  // The mutations lead from the root's sequence to every other.
  std::map<std::string, std::string> known;
  for (const std::string& file :
       {prefix("nodes.ancestors.fasta"), std::string("data/dated.fasta")}) {
    for (const Sequence& own : read_alignment(file).sequences) known[own.name] = own.characters;
  }
  std::istringstream lines(content(prefix("nodes.mutations.tsv")));
  int branches = 0;
  for (std::string line; std::getline(lines, line);) {
    std::ranges::replace(line, ',', ' ');
    std::istringstream words(line);
    std::string name;
    std::string parent;
    if (!(words >> name >> parent) || name == "name") continue;
    std::string sequence = known.at(parent);
    for (std::string word; words >> word;) {
      EXPECT_EQ(std::exchange(sequence.at(std::stoi(word.substr(1)) - 1), word.back()), word[0]);
    }
    EXPECT_EQ(sequence, known.at(name)) << name;
    ++branches;
  }
  EXPECT_EQ(branches, 30);
}

TEST(Dating, AJobMayHoldItsFilesAsText) {
  json inner = json::parse(std::ifstream("data/dated.json"));
  inner["alignment"] = {{"text", content("data/dated.fasta")}};
  inner["clock"]["dates"] = {{"text", content("data/dates.csv")}};
  EXPECT_EQ(json::parse(felsen::run_job("evaluate", inner.dump(), "data").each.at(0).text),
            run_job(evaluate, example()).result);
  inner["clock"]["dates"] = {{"text", "name,date\nalder,2000\nbirch,2001\n"}};
  EXPECT_THAT(error_of([&] { felsen::run_job("fit", inner.dump(), "data"); }),
              ::testing::StartsWith("the job: clock.dates"));
}

TEST(Dating, FitRootsAnUnrootedTreeByItsDates) {
  const json unrooted =
      run_job(search, example(R"({"clock": null, "tree_prior": null, "seed": 1})")).result["tree"];
  const std::string patch =
      R"({"tree_prior": null, "root": "best", "tree": )" + unrooted.dump() + "}";
  EXPECT_NEAR(run_job(fit, example(patch)).result["root_date"], 1999.3, 2);
  EXPECT_THAT(error_of([&] { run_job(evaluate, example(patch)); }), says("root is for"));
}

TEST(Terminal, EachListTakesOneLineAndASummaryComesWithTheResult) {
  std::string text;
  std::string summary;
  fit(example(R"({"model": "GTR", "tree_prior": null})"),
      {.write = [&](std::string_view line) { text = line; },
       .is_terminal = true,
       .summarize = [&](const std::string& lines) { summary = lines; }});
  EXPECT_TRUE(json::parse(text)["converged"]);
  EXPECT_LT(std::ranges::count(text, '\n'), 40);
  EXPECT_THAT(summary, says("strict clock", "root_date", "95%", "per site and year", "A-G"));
  EXPECT_LE(std::ranges::count(summary, '\n'), 12);
}

TEST(Dating, WhatTheDataCannotTellIsWarnedOf) {
  const auto warnings = [](const std::string& patch) {
    return run_job(fit, example(patch)).warnings;
  };
  const std::string undated = R"({"clock": {"dates": null}, "tree": )" + bare_tree();
  EXPECT_EQ(warnings(R"({"tree_prior": null})"), "");
  EXPECT_THAT(warnings("{}"), says("joint mode", "clock_rate up to twice", "Use date or sample"));
  EXPECT_THAT(warnings(undated + "}"), says("cannot be told apart", "clock_rate is held"));
  EXPECT_THAT(warnings(undated +
                       R"(, "calibrations": [{"tips": ["alder", "birch"], "distribution": "normal",
                                    "loc": 5, "scale": 0.1}]})"),
              Not(says("told apart")));
  EXPECT_THAT(warnings(R"({"clock": {"model": "relaxed", "rate_sigma": 0.3},
                           "tree_prior": {"model": "skygrid", "population_size": null, "cutoff": 20}})"),
              says("rate_sigma is held at 0.3", "precision is held"));
  std::string shuffled;
  for (int i = 0; const std::string& tip : read_tree("data/dated.nwk").tip_names()) {
    shuffled += tip + "," + std::to_string(2000 + i++ % 2) + "\n";
  }
  EXPECT_THAT(warnings(R"({"clock": {"dates": )" +
                       json(write_file("shuffled.csv", shuffled)).dump() + "}}"),
              says("no temporal signal"));
}

TEST(Dating, FaultsNameTheKeyAndTheCause) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {R"({"tree": "(alder:1,birch:1,cedar:1);"})", "this one is unrooted"},
      {R"({"clock": null})", "tree_prior needs the key 'clock'"},
      {R"({"clock": {"rate_sigma": 1}})", "clock.rate_sigma needs the model relaxed"},
      {R"({"clock": {"clock_rate": -1}})", "clock_rate must be above 0"},
      {R"({"tree_prior": {"model": "yule"}})", "unknown key 'population_size'"},
      {R"({"priors": {"kapa": {"distribution": "exponential", "rate": 1}}})",
       "priors.kapa: there is no parameter"},
      {R"({"priors": {"kappa": {"distribution": "normal", "loc": 1, "scale": 0}}})",
       "priors.kappa: scale must be above 0"},
      {R"({"priors": {"kappa": {"distribution": "dirichlet", "concentration": 1}}})",
       "a dirichlet is for"},
      {R"({"priors": {"kappa": {"distribution": "beta", "alpha": 1, "beta": 1}}, "fixed": ["kappa"]})",
       "density is zero"},
      {R"({"calibrations": [{"tips": ["alder", "birk"], "distribution": "exponential", "rate": 1}]})",
       "calibrations[0]: the tree has no tip 'birk'; the nearest is 'birch'"},
      {R"({"sampler": {"draws": 0}})", "sampler.draws must be a whole number"},
  };
  for (const auto& [patch, message] : cases) {
    EXPECT_THAT(error_of([&, &p = patch] { run_job(fit, example(p)); }), says(message)) << patch;
  }
}

TEST(Fit, ASkygridsJumpsDoNotStopTheOtherParameters) {
  const json result =
      run_job(fit, example(R"({"outputs": ["gradient", "prior_gradient"], "model": "HKY+G4",
      "tree_prior": {"model": "skygrid", "population_size": null, "cutoff": 20,
                     "log_population_sizes": [0, 3, 0, 3, 0, 3, 0, 3, 0, 3, 0, 3]}})"))
          .result;
  EXPECT_TRUE(result["converged"]);
  EXPECT_NEAR(result["gradient"]["kappa"], 0, 1e-2);
  EXPECT_TRUE(result["standard_errors"]["clock_rate"].is_number());
  const double of_root = result["gradient"]["heights"].back();
  EXPECT_NEAR(result["prior_gradient"]["heights"].back(), -of_root, 1e-2);
  for (const double slope : result["prior_gradient"]["log_population_sizes"]) {
    EXPECT_NEAR(slope, 0, 1e-2);
  }
}

TEST(Fit, StartsOnAPlateauOrOutsideAPriorStillReachTheMode) {
  const auto fitted = [](const std::string& patch) {
    json whole = json::parse(
        R"({"alignment": "dna.fasta", "tree": "tree.nwk", "model": {"substitution": "K80"}})");
    whole.merge_patch(json::parse(patch));
    return run_job(fit, parse_job(Text::of(whole.dump(), "job"), "data")).result;
  };
  const double gamma = fitted(R"({"model": {"rate_variation": "gamma"}})")["log_likelihood"];
  EXPECT_NEAR(fitted(R"({"model": {"rate_variation": "gamma", "shape": 0.005}})")["log_likelihood"],
              gamma, 1e-4);
  EXPECT_GT(fitted(R"({"model": {"rate_variation": "gamma", "invariant": 0.6}})")["log_likelihood"],
            gamma - 2e-3);
  EXPECT_GT(fitted(R"({"model": {"rate_variation": "free", "category_rates": [1, 1, 1, 1]}})")
                ["log_likelihood"],
            gamma - 2e-3);
  const json rates =
      fitted(R"({"partitions": [{"name": "a", "sites": "1-200"}, {"name": "b", "sites": "201-600"}],
      "priors": {"a.relative_rate": {"distribution": "uniform", "low": 1.3, "high": 1.6}}})")
          ["parameters"];
  EXPECT_NEAR(rates["a.relative_rate"].get<double>() + 2 * rates["b.relative_rate"].get<double>(),
              3, 1e-12);

  // No site changes between G and T, so that rate cannot be the unit.
  const json no_gt = fitted(
      R"({"alignment": {"sequences": {"a": "AAACCGACGTACGTACGTACGT", "b": "CGTGTGACGTACGTACGTACGT"}},
      "tree": "(a,b);", "model": "SYM"})");
  EXPECT_EQ(no_gt["parameters"]["rates"][5], 0);
  EXPECT_EQ(std::ranges::max(no_gt["parameters"]["rates"].get<std::vector<double>>()), 1);
}

TEST(Files, AFitWritesAJobThatReproducesItAndReplacesNothing) {
  Job partitioned = read_job("data/partitioned.json", {});
  partitioned.files.prefix = prefix("new/folder/partitioned");
  std::vector<Job> jobs = {example("{}", {prefix("dated")}), partitioned};
  for (Job& job : jobs) {
    const json fitted = run_job(fit, job).result;
    const Outcome again = run_job(evaluate, read_job(job.files.prefix + ".job.json", {}));
    EXPECT_NEAR(again.result["log_likelihood"], fitted["log_likelihood"], 1e-8);
    EXPECT_EQ(again.warnings, "");
    EXPECT_THAT(error_of([&] { run_job(fit, job); }), says(".nwk exists", "--overwrite"));
    job.files.may_overwrite = true;
    EXPECT_EQ(run_job(fit, job).result, fitted);
    job.tree = {job.files.prefix + ".nwk"};
    EXPECT_THAT(error_of([&] { run_job(fit, job); }), says(".nwk is an input"));
  }
}

TEST(Files, AnInterruptedRunIsValidAndGoesOnToTheSameDraws) {
  const std::string patch =
      R"({"sampler": {"chains": 2, "warmup": 40, "draws": 40, "max_depth": 3}})";
  std::atomic<int> questions = 0;
  const json whole =
      run_job(sample, example(patch, {prefix("whole")}), [&] { return ++questions < 0; }).result;
  questions = questions / 4 * 3;
  const Outcome cut =
      run_job(sample, example(patch, {prefix("cut")}), [&] { return --questions < 0; });
  const std::size_t drawn = cut.result["draws"][0];
  EXPECT_TRUE(drawn > 0 && drawn < 40) << drawn;
  EXPECT_THAT(cut.warnings, says("interrupted", "--resume"));
  EXPECT_TRUE(cut.result["summary"]["kappa"]["mean"].is_number());
  TreeReader trees(prefix("cut.1.trees"));
  std::size_t count = 0;
  while (trees.next()) ++count;
  EXPECT_EQ(count, drawn);

  std::ofstream(prefix("cut.1.log"), std::ios::app) << "what a killed run had half written";
  const JobFiles resumed{.prefix = prefix("cut"), .resumes = true};
  Job other = example(patch, resumed);
  other.posterior.priors = {{"kappa", {Distribution::kExponential, {1}}}};
  EXPECT_THAT(error_of([&] { run_job(sample, other); }), says("cut.state", "other data"));
  EXPECT_EQ(run_job(sample, example(patch, resumed)).result, whole);
  for (const std::string suffix : {".1.log", ".2.trees", ".summary.tree"}) {
    EXPECT_EQ(content(prefix("cut") + suffix), content(prefix("whole") + suffix)) << suffix;
  }
}

TEST(Files, NamesStayText) {
  const std::vector<std::string> names = {"<script>x</script>", "a'];End;[&", "=\"1\"\t&amp;"};
  json patch = json::parse(
      R"({"clock": {"dates": null}, "model": "JC", "sampler": {"chains": 1, "warmup": 20, "draws": 20}})");
  patch["tree"] = to_newick({{2, 2, 4, 4}, {1, 2, 1, 3}, {names[0], names[1], "", names[2], ""}});
  for (const std::string& name : names) patch["alignment"]["sequences"][name] = "ACGT";
  patch["partitions"] = {{{"name", names[2]}, {"sites", "1-2"}},
                         {{"name", names[0]}, {"sites", "3-4"}}};
  run_job(sample, example(patch.dump(), {prefix("names")}));
  EXPECT_EQ(read_tree(prefix("names.summary.tree")).tip_names(), names);
  EXPECT_EQ(read_tree(prefix("names.1.trees")).tip_names(), names);
  const std::string page = content(prefix("names.html"));
  EXPECT_THAT(page, says("&#60;script&#62;", "&#38;amp;"));
  EXPECT_THAT(page, Not(says("<script")));
  const std::string log = content(prefix("names.1.log"));
  EXPECT_THAT(log, says("\t'=_1__&amp;.relative_rate\t"));
}

}  // namespace
}  // namespace felsen::job
