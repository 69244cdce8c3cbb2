// Marks, profiles and linked parameters in jobs.
#include <nlohmann/json.hpp>

#include "src/job/commands.h"
#include "test/support/problems.h"

namespace felsen::job {
namespace {

using nlohmann::json;
using testing::error_of;
using testing::says;

struct Outcome {
  json result;
  std::string warnings;
};

/// Of four short genes, with `patch` merged in.
Outcome run_job(const std::string& patch, bool (*command)(const Job&, const Console&) = evaluate) {
  json whole = json::parse(R"({
    "alignment": {"sequences": {"a": "ATGAAACCCGGT", "b": "ATGGAACCAGAT", "c": "ATGACACCGGCT",
                                "d": "ATGCAACCCAGT"}},
    "tree": "((a:0.3,b:0.2):0.1,c:0.5,d:0.05);", "model": "GY94+FQ"})");
  whole.merge_patch(json::parse(patch));
  Outcome outcome;
  command(parse_job(Text::of(whole.dump(), "job.json"), "."),
          {.write = [&](std::string_view line) { outcome.result = json::parse(line); },
           .warn = [&](const std::string& text) { outcome.warnings += text + "\n"; },
           .is_interrupted = [] { return false; }});
  return outcome;
}

std::string on_tree(const std::string& tree, const std::string& selection = "branch") {
  return json{{"tree", tree}, {"model", "GY94+FQ+" + selection}}.dump();
}

TEST(Marks, EachWayOfWritingThemGivesTheSameNumber) {
  const auto value = [](const std::string& tree) {
    return run_job(on_tree(tree, "A")).result["log_likelihood"].get<double>();
  };
  const double clade = value("((a #1:0.3,b #1:0.2) #1:0.1,c:0.5,d:0.05);");
  for (const char* tree :
       {"((a#1:0.3,b#1:0.2)#1:0.1,c:0.5,d:0.05);", "((a:0.3 #1,b:0.2 #1):0.1 #1,c:0.5,d:0.05);",
        "((a:0.3,b:0.2)$1:0.1,c:0.5,d:0.05);", "((a:0.3,b:0.2) '$1':0.1,c #0:0.5,d:0.05);",
        "((a:0.3,b:0.2)97 $ 1:0.1,c:0.5,d:0.05);"}) {
    EXPECT_EQ(value(tree), clade) << tree;
  }
  const double but_one = value("((a #1:0.3,b:0.2) #1:0.1,c:0.5,d:0.05);");
  EXPECT_NE(but_one, clade);
  EXPECT_EQ(value("((a:0.3,b #0:0.2) $1:0.1,c:0.5,d:0.05);"), but_one);
  EXPECT_EQ(value("((a:0.3,b:0.2)$1#0:0.1,c:0.5,d:0.05);"),
            value("((a#1:0.3,b#1:0.2):0.1,c:0.5,d:0.05);"));
}

TEST(Marks, AFittedTreeKeepsThemAndOtherModelsWarn) {
  const std::string tree = "((a #2:0.3,b:0.2) #1:0.1,c:0.5,d:0.05);";
  const json result = run_job(on_tree(tree), fit).result;
  EXPECT_EQ(result["parameters"]["omega"].size(), 3);
  json again = json::parse(on_tree(result["tree"]));
  again["parameters"] = {{"omega", result["parameters"]["omega"]},
                         {"kappa", result["parameters"]["kappa"]}};
  EXPECT_NEAR(run_job(again.dump()).result["log_likelihood"], result["log_likelihood"], 1e-9);
  EXPECT_THAT(run_job(on_tree(tree, "M1a")).warnings, says("#2", "are ignored"));
}

TEST(Marks, OneInATipsNameIsNoPartOfIt) {
  json job = json::parse(on_tree("((a#1:0.3,b:0.3):0.2,(c:0.4,d:0.4):0.1);"));
  job["clock"] = {{"model", "strict"}, {"clock_rate", 1}};
  job["calibrations"] =
      json::parse(R"([{"tips": ["a", "b"], "distribution": "normal", "loc": 0.3, "scale": 0.1}])");
  EXPECT_THAT(run_job(job.dump(), fit).result["tree"].get<std::string>(), says("((a #1:"));

  const Model model = Model::parse("GY94+branch");
  const Tree tree = parse_tree("(a#1:1,b:1);");
  EXPECT_EQ(felsen::simulate(tree, model, model.alphabet_for({}), 1, 1).sequences[0].name, "a");
  EXPECT_TRUE(with_marks_from_names(tree, {{{"a#1", "A"}, {"b", "A"}}}).marks().empty());
}

TEST(Marks, ThoseThatCannotDoWhatWasMeantAreWarnedOf) {
  EXPECT_THAT(run_job(on_tree("((a #l:1,b:1)#1/95:1,c #1:1,d #1.0:1);")).warnings,
              says("'#l', '#1/95', '#1.0'"));
  EXPECT_THAT(run_job(on_tree("((a:1,b:1) #1:1,(c:1,d:1):1);"), fit).warnings,
              says("at the root", "mark both"));
  json twins = json::parse(on_tree("((a #1:1,b:1):1,c:1,d:1);"));
  twins["alignment"]["sequences"]["a"] = "ATGGAACCAGAT";
  EXPECT_THAT(run_job(twins.dump(), fit).warnings, says("#1 have no length"));
}

TEST(Linked, OneParameterHasTheSumOfTheDerivativesOfSeveral) {
  const std::string parts = R"("outputs": ["gradient", "hessian"], "fixed": ["branch_lengths"],
    "partitions": [{"name": "x", "sites": "1-6", "model": "K80{3}"},
                   {"name": "y", "sites": "7-12", "model": "K80{)";
  const json apart = run_job("{" + parts + R"(3}"}]})").result;
  const json linked = run_job("{" + parts + R"(9}"}], "linked": ["kappa"]})").result;
  EXPECT_EQ(linked["log_likelihood"], apart["log_likelihood"]);
  EXPECT_NEAR(
      linked["gradient"]["kappa"],
      apart["gradient"]["x.kappa"].get<double>() + apart["gradient"]["y.kappa"].get<double>(),
      1e-12);
  ASSERT_EQ(linked["hessian"]["labels"], json({"kappa", "x.relative_rate", "y.relative_rate"}));
  const json& both = apart["hessian"]["matrix"];
  EXPECT_NEAR(linked["hessian"]["matrix"][0][0],
              both[0][0].get<double>() + both[2][2].get<double>(), 1e-12);
  EXPECT_NEAR(linked["hessian"]["matrix"][0][2], both[2][3], 1e-12);
}

TEST(Mixtures, BadInputIsNamed) {
  const std::string halves = R"("partitions": [{"name": "x", "sites": "1-6", "model": "TN93"},
                                               {"name": "y", "sites": "7-12", "model": )";
  const std::vector<std::array<std::string, 3>> cases = {
      {R"({"model": "GY94+A"})", "#1", "has none"},
      {on_tree("((a #2:1,b #1:1):1,c:1,d:1);", "A"), "'a' has the mark #2", "no omega"},
      {on_tree("((a #2:1,b:1):1,c:1,d:1);"), "#1", "has none"},
      {R"({"tree": "((a:1,b:1) #2:1,c #1:1,d:1);",
           "model": {"substitution": "GY94", "selection": "branch", "omega": [1, 2]}})",
       "#2", "no omega"},
      {R"({"model": {"substitution": "GY94", "selection": "M2a", "class_weights": [0.5, 0.5]}})",
       "class_weights", "3"},
      {R"({"model": {"substitution": "GY94", "selection": "M1a", "class_weights": [1.5, -0.5]}})",
       "class_weights", "-0.5"},
      {R"({"model": {"substitution": "GY94", "selection": "M1a", "omega": 2}})", "omega", "2"},
      {R"({"model": {"substitution": "GY94", "selection": "M8", "positive_omega": 0.5}})",
       "positive_omega", "0.5"},
      {R"({"model": {"substitution": "GY94", "selection": "M9"}})", "M9", "M8a"},
      {R"({"model": "HKY+M8"})", "HKY", "GY94"},
      {R"({"model": {"substitution": "HKY", "profiles": [[0.5, 0.5]]}})", "profiles[0]", "4"},
      {R"({"model": {"substitution": "HKY", "profiles": [[1, 0, 0, 0], [1, 1, -1, 0]]}})",
       "profiles[1]", "-1"},
      {R"({"model": "HKY+C20"})", "C20", "protein"},
      {R"({"model": "LG4X+G4"})", "LG4X", "free"},
      {R"({"model": "GY94+M1a", "outputs": ["positive_selection"]})", "positive_selection", "M2a"},
      {"{" + halves + R"("JC"}], "linked": ["kappa"]})", "'y'", "no parameter 'kappa'"},
      {"{" + halves + R"("K80"}], "linked": ["kappa"]})", "'y'", "kappa has 1 entries"},
  };
  for (const auto& [patch, what, why] : cases)
    EXPECT_THAT(error_of([&, &patch = patch] { run_job(patch); }), says(what, why)) << patch;
}

TEST(StandardErrors, CanBeSwitchedOff) {
  EXPECT_TRUE(run_job("{}", fit).result["standard_errors"].is_object());
  EXPECT_TRUE(run_job(R"({"standard_errors": false})", fit).result["standard_errors"].is_null());
}

}  // namespace
}  // namespace felsen::job
