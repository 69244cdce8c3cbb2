#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>
#include <valijson/adapters/nlohmann_json_adapter.hpp>
#include <valijson/schema.hpp>
#include <valijson/schema_parser.hpp>
#include <valijson/validator.hpp>

#include "src/job/help.h"

namespace {

using nlohmann::json;
using Adapter = valijson::adapters::NlohmannJsonAdapter;

bool is_valid(const json& job) {
  const json text = json::parse(std::ifstream("docs/job.schema.json"));
  valijson::Schema schema;
  valijson::SchemaParser().populateSchema(Adapter(text), schema);
  return valijson::Validator().validate(schema, Adapter(job), nullptr);
}

TEST(Schema, HasTheKeysThatTheModelsDeclare) {
  EXPECT_EQ(json::diff(json::parse(std::ifstream("docs/job.schema.json")),
                       json::parse(felsen::job::schema())),
            json::array())
      << "write the output of `felsen schema` to docs/job.schema.json";
}

TEST(Schema, AcceptsTheExamplesButNotTheirMisspellings) {
  int count = 0;
  for (const auto& entry : std::filesystem::directory_iterator("data")) {
    const std::filesystem::path& path = entry.path();
    if (path.extension() != ".json") continue;
    ++count;
    const json job = json::parse(std::ifstream(path));
    EXPECT_TRUE(is_valid(job)) << path;
    for (const char* patch :
         {R"({"tree": 1})", R"({"output": []})", R"({"outputs": ["gradients"]})",
          R"({"model": {"substitution": "HKY", "kappa": -1}})"}) {
      json changed = job;
      changed.merge_patch(json::parse(patch));
      EXPECT_FALSE(is_valid(changed)) << path << patch;
    }
  }
  EXPECT_GE(count, 4);
}

}  // namespace
