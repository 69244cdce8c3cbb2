// The commands search and compare, and their files.
#include <nlohmann/json.hpp>

#include "src/job/commands.h"
#include "test/support/problems.h"

namespace felsen::job {
namespace {

using nlohmann::json;
using testing::error_of;
using testing::says;

std::vector<json> results_of(bool (*command)(const Job&, const Console&), const Job& job) {
  std::vector<json> results;
  command(job, {.write = [&](std::string_view line) { results.push_back(json::parse(line)); },
                .report_error = [](const std::string&) {}});
  return results;
}

Job job_of(const std::string& text, Needs needs, const JobFiles& files = {}) {
  Job job = parse_job(Text::of(text, "job.json"), "data", {.needs = needs});
  job.files = files;
  return job;
}

std::string content(const std::string& path) { return Text::open(path).read_all(); }

TEST(SearchJob, WritesAJobThatReproducesItsScoreWithTheChosenModels) {
  for (const std::string partitions : {"null", R"([{"name": "<one>", "sites": "1-200"},
                                                  {"name": "two", "sites": "201-600", "model": "K80"}])"}) {
    const std::string prefix = ::testing::TempDir() + "search";
    const std::string text =
        R"({"alignment": "dna.fasta", "outputs": ["support"], "search": {"bootstrap": 2}, "partitions": )" +
        partitions + "}";
    const json found = results_of(search, job_of(text, Needs::kOnlyData, {prefix, true})).at(0);
    const json again = results_of(evaluate, read_job(prefix + ".job.json", {})).at(0);
    EXPECT_NEAR(again["log_likelihood"], found["log_likelihood"], 1e-8);
    EXPECT_EQ(again["branches"], found["branches"]);
    EXPECT_EQ(found["support"].size(), 4);

    const std::string model =
        partitions == "null" ? found["model"] : found["partition_models"]["<one>"];
    EXPECT_THAT(content(prefix + ".models.tsv"), says("\t" + model + "\t-"));
    EXPECT_THAT(content(prefix + ".html"), says("class=\"support\""));
    EXPECT_THAT(content(prefix + ".html"), ::testing::Not(says("<one>")));
    // The seed was drawn, and is the stored one.
    EXPECT_EQ(
        results_of(search, job_of(text, Needs::kOnlyData, {.prefix = prefix, .resumes = true}))
            .at(0),
        found);
  }
}

TEST(SearchJob, TellsTheTypeOfDataByTheirLetters) {
  for (const auto& [last, type] :
       {std::pair("ACGTRYN-", "dna"), std::pair("ACGTRYNE", "protein")}) {
    const json job = {
        {"alignment", {{"sequences", {{"a", "ACGTACGT"}, {"b", "ACGTACCT"}, {"c", last}}}}}};
    EXPECT_EQ(results_of(search, job_of(job.dump(), Needs::kOnlyData)).at(0)["type"], type);
  }
  const json characters = {
      {"alignment", {{"sequences", {{"a", "0012"}, {"b", "0111"}, {"c", "1102"}}}}}};
  EXPECT_EQ(results_of(search, job_of(characters.dump(), Needs::kOnlyData)).at(0)["model"],
            "Mk+ASC");
}

TEST(CompareJob, ATreeThatFailsDoesNotStopTheOthers) {
  const std::string trees = content("data/trees.nwk");
  const json job = {{"alignment", "dna.fasta"},
                    {"model", "K80"},
                    {"tree", "(alder,oak);(alder,elm);" + trees + trees}};
  const std::vector<json> results = results_of(compare, job_of(job.dump(), Needs::kAnyModels));
  ASSERT_EQ(results.size(), 8);
  EXPECT_TRUE(results[0].contains("error") && results[1].contains("error"));
  double total = 0;
  for (std::size_t i = 2; i < 5; ++i) {
    EXPECT_EQ(results[i]["au"], results[i + 3]["au"]);
    total += 2 * results[i]["bp"].get<double>();
  }
  EXPECT_NEAR(total, 1, 1e-9);
}

TEST(CompareJob, RefusesWhatItCannotCompare) {
  const auto error = [](const std::string& keys) {
    return error_of([&] {
      results_of(compare, job_of(R"({"alignment": "dna.fasta", )" + keys + "}", Needs::kAnyModels));
    });
  };
  EXPECT_THAT(error(R"("tree": "trees.nwk", "models": ["JC", "K80"])"), says("has both"));
  EXPECT_THAT(error(R"("tree": "tree.nwk", "models": ["JC", "auto"])"), says("auto is for search"));
  EXPECT_THAT(error(R"("tree": "tree.nwk", "models": ["JC", "K80"], "fixed": ["kapa"])"),
              says("kapa"));
}

}  // namespace
}  // namespace felsen::job
