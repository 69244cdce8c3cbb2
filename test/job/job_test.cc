#include <fstream>
#include <nlohmann/json.hpp>

#include "src/job/commands.h"
#include "test/support/problems.h"

namespace felsen::job {
namespace {

using nlohmann::json;
using ::testing::ElementsAre;
using testing::error_of;
using testing::says;
using testing::write_file;

struct Outcome {
  std::vector<json> results;
  std::string warnings;
  bool is_clean;
};

/// Runs a small job, changed by the members of `patch`.
Outcome run(const std::string& patch, const Overrides& flags = {}) {
  json whole = json::parse(R"({"alignment": {"sequences": {"a": "AAC", "b": "AGC", "c": "ATT"}},
                               "tree": "(a:0.1,b:0.2,c:0.3);", "model": "JC"})");
  whole.update(json::parse(patch));
  Outcome outcome;
  const auto note = [&](const std::string& text) { outcome.warnings += text + "\n"; };
  outcome.is_clean = evaluate(
      read_job(write_file("job.json", whole.dump()), flags),
      {[&](std::string_view line) { outcome.results.push_back(json::parse(line)); }, note, note});
  return outcome;
}

TEST(Job, TheResultHasTheDocumentedForm) {
  const json result =
      run(R"({"alignment": {"sequences": {"a": "A", "b": "A"}}, "tree": "(a:0.1,b:0.2);",
                              "model": {"substitution": "k80", "kappa": 1}, "outputs": ["gradient"]})")
          .results.at(0);
  const double decay = std::exp(-0.4);
  EXPECT_EQ(result["format"], 1);
  EXPECT_EQ(result["tree_index"], 0);
  EXPECT_EQ(result["branches"], json({"a", "b"}));
  EXPECT_EQ(result["parents"], json({2, 2}));
  EXPECT_EQ(result["parameters"], json::parse(R"({"branch_lengths": [0.1, 0.2], "kappa": 1})"));
  EXPECT_NEAR(result["log_likelihood"], std::log((1 + 3 * decay) / 16), 1e-14);
  EXPECT_NEAR(result["gradient"]["branch_lengths"][1], -4 * decay / (1 + 3 * decay), 1e-14);
  EXPECT_TRUE(result["gradient"]["kappa"].is_number());
}

TEST(Job, FlagsOverrideKeysAndDefaultsAreWarnedOf) {
  const Outcome outcome =
      run(R"({"outputs": ["hessian"]})", {.model = "HKY+G", .outputs = {"gradient"}});
  EXPECT_FALSE(outcome.results.at(0).contains("hessian"));
  EXPECT_EQ(outcome.results[0]["gradient"].size(), 3);
  EXPECT_THAT(outcome.warnings, says("kappa is not given", "shape is not given"));
}

TEST(Job, SitesOfPartitionsComeInTheOrderOfTheAlignment) {
  const json whole =
      run(R"({"outputs": ["site_log_likelihoods", "ancestral_states"]})").results.at(0);
  write_file("parts.txt", "DNA, middle = 2\nJC69, ends = 1, 3\n");
  for (const std::string partitions :
       {R"("parts.txt")", R"([{"name": "m", "sites": "2"}, {"name": "e", "sites": "1-3\\2"}])"}) {
    const json split =
        run(R"({"outputs": ["site_log_likelihoods", "ancestral_states"], "partitions": )" +
            partitions + "}")
            .results.at(0);
    EXPECT_TRUE(testing::near(split["site_log_likelihoods"].get<std::vector<double>>(),
                              whole["site_log_likelihoods"]));
    EXPECT_TRUE(testing::near(split["ancestral_states"][0][1].get<std::vector<double>>(),
                              whole["ancestral_states"][0][1]));
  }
}

TEST(Job, InMixedDataMorphologyHasItsOwnStates) {
  const std::string partitions =
      R"("partitions": [{"name": "dna", "sites": "1"}, {"name": "form", "sites": "2", "model": "Mk"}],
                                    "outputs": ["ancestral_states"], "alignment": {"sequences": {"a": "T0", "b": "T1", "c": "G2"})";
  EXPECT_EQ(run("{" + partitions + "}}").results.at(0)["ancestral_states"][0][1].size(), 3);
  EXPECT_EQ(
      run("{" + partitions + R"(, "states": 5}})").results.at(0)["ancestral_states"][0][1].size(),
      5);
}

TEST(Job, InAFileOfManyTreesEachStandsAlone) {
  std::string trees = "(a:1,b:1,c:1);(a:1,x:1);(a:0,b:0,c:1);(a:1,b:1);(a,b,c);(a:1;";
  for (int i = 0; i < 600; ++i) trees += "(a:1,b:1,c:1);\n";
  write_file("many.nwk", trees);
  const Outcome outcome = run(R"({"tree": "many.nwk", "threads": 2})");
  ASSERT_EQ(outcome.results.size(), 606);
  EXPECT_FALSE(outcome.is_clean);
  std::vector<std::string> errors;
  for (std::size_t i = 0; i < outcome.results.size(); ++i) {
    EXPECT_EQ(outcome.results[i]["tree_index"], i);
    if (outcome.results[i].contains("error")) errors.push_back(outcome.results[i]["error"]);
  }
  EXPECT_THAT(errors,
              ElementsAre(says("'x' has no sequence"), says("site 2 has probability zero"),
                          says("'a' has no length"), says("many.nwk, line 1", "parentheses")));
  EXPECT_EQ(outcome.results[3]["branches"], json({"a", "b"}));
  EXPECT_EQ(outcome.results.back()["log_likelihood"], outcome.results[0]["log_likelihood"]);
  EXPECT_THAT(outcome.warnings, says("left out: 'c'"));
}

TEST(Job, NamesStayText) {
  write_file("names.fasta", ">\"},\\x\nA\n>C\xF4te\nA\n>猿\nA\n");
  write_file("names.nwk", "('\"},\\x':1,C\xF4te:1,猿:1);");
  EXPECT_EQ(run(R"({"alignment": "names.fasta", "tree": "names.nwk"})").results.at(0)["branches"],
            json({"\"},\\x", "Côte", "猿"}));
}

TEST(Job, FaultsNameTheKeyAndTheCause) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {R"({"output": []})", "unknown key 'output'; the nearest is 'outputs'"},
      {R"({"format": 2, "new": 1})", "reads format 1"},
      {R"({"outputs": ["gradients"]})",
       "outputs[0] cannot be 'gradients'; the nearest is 'gradient'"},
      {R"({"outputs": ["hvp"]})", "needs the key 'direction'"},
      {R"({"outputs": ["hvp"], "direction": {"branch_lengths": [1]}})",
       "3 entries, and its direction 1"},
      {R"({"fixed": ["kappa"]})", "fixed: there is no parameter 'kappa'"},
      {R"({"threads": -1})", "threads must be a whole number"},
      {R"({"model": {"substitution": "HKY", "kappa": "2"}})",
       "model.kappa must be a number, and is the text '2'"},
      {R"({"model": {"substitution": "JC", "kappa": 2}})", "JC has no parameter 'kappa'"},
      {R"({"model": {"substitution": "JC", "shape": 2}})", "shape needs the rate_variation"},
      {R"({"model": {"substitution": "JC", "categories": 4}})", "needs a rate_variation"},
      {R"({"model": "JC+ASC"})", "site 1 is constant"},
      {R"({"model": null})", "there is no model"},
      {R"({"partitions": [{"name": "p", "sites": "1-2"}, {"name": "q", "sites": "2-3"}]})",
       "'p' and 'q'"},
      {R"({"partitions": [{"name": "p", "sites": "1-2"}, {"name": "p", "sites": "3"}]})",
       "name of its own"},
  };
  for (const auto& [patch, message] : cases) {
    EXPECT_THAT(error_of([&, &p = patch] { run(p); }), says("job.json", message)) << patch;
  }
}

TEST(Job, NumbersAtTheEdgeOfTheRangeAreWarnedOf) {
  EXPECT_THAT(run(R"({"tree": "(a:1e-310,b:1e-310,c:1);", "outputs": ["gradient"]})").warnings,
              says("capped"));
  EXPECT_THAT(run(R"({"tree": "(a:1e-150,b:1,c:1);", "model": "GY{1,2}+FQ"})").warnings,
              says("may be too low"));
}

TEST(Job, ATreeThatDoesNotSuitAKeyFailsAlone) {
  const std::string trees = R"("tree": "(a:1,b:1,c:1); ((a:1,b:1):1,c:1);", )";
  for (const char* key : {R"("outputs": "hvp", "direction": {"branch_lengths": [1, 0, 0, 0]})",
                          R"("fixed": "branch_lengths[3]")"}) {
    const Outcome outcome = run("{" + trees + key + "}");
    EXPECT_TRUE(outcome.results.at(0).contains("error")) << key;
    EXPECT_TRUE(outcome.results.at(1).contains("log_likelihood")) << key;
  }
}

TEST(Job, BadJsonIsRefused) {
  const auto error = [](const std::string& text) {
    return error_of([&] { parse_job(Text::of(text, "f"), {}); });
  };
  EXPECT_THAT(error("{\r\n\"a\": 1,\r\n}"), says("f, line 3", "not valid JSON"));
  EXPECT_THAT(error(R"({"tree": "a", "tree": "b"})"), says("'tree' occurs twice"));
  EXPECT_THAT(error(std::string(100000, '[')), says("nested over 32"));
  EXPECT_THAT(error("[1e999]"), says("not valid JSON"));
  EXPECT_THAT(error("[]"), says("must be an object"));
}

TEST(Examples, EachIsWhatItsJobSimulatesAndEvaluatesWithoutWarnings) {
  int count = 0;
  for (const auto& entry : std::filesystem::directory_iterator("data")) {
    const std::filesystem::path& path = entry.path();
    if (path.extension() != ".json") continue;
    ++count;
    const Job job = read_job(path, {});
    std::string text;
    const auto keep = [&](std::string_view more) { text += more; };
    simulate(job, {keep});
    EXPECT_EQ(text, to_fasta(read_alignment(job.alignment.path.value()))) << path;
    EXPECT_TRUE(
        evaluate(job, {keep, [](const std::string& warning) { ADD_FAILURE() << warning; }}));
  }
  EXPECT_GE(count, 4);
}

}  // namespace
}  // namespace felsen::job
