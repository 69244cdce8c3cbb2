// Model strings as IQ-TREE and RAxML-NG mean them, against the same models spelled out.

#include <fmt/format.h>

#include <cmath>

#include "test/support/problems.h"

namespace felsen {
namespace {

using testing::error_of;
using testing::near;
using ::testing::Not;
using testing::says;

Evaluation evaluate(const std::string& model, const std::string& more = "",
                    const Request& request = {}, Engine engine = Engine::kNative) {
  const Alignment alignment{{{"a", "ACGTA" + more}, {"b", "CCTAG" + more}, {"c", "AGGTT" + more}}};
  return testing::evaluate(alignment, parse_tree("(a:0.1,b:0.2,c:0.3);"), model, request, {engine});
}

double value(const std::string& model, const std::string& more = "") {
  return evaluate(model, more).log_likelihood;
}

TEST(ForeignStrings, EqualTheirPlainSpellings) {
  const std::string unrest = "UNREST{1/2/3/4/5/6/7/8/9/1/2}";
  for (const auto& [foreign, plain] : std::vector<std::pair<std::string, std::string>>{
           {"TNe{2,5}", "SYM{1/2/1/1/5}"},
           {"LG+FU", "LG"},
           {"Poisson", "GTR20+FQ"},
           {"JC+I+I{0.2}+B", "JC+I{0.2}"},
           {"JC+I{0.2}+R2{0.2,1,0.6,3}", "JC+I{0.2}+R2{1/3}{0.25/0.75}"},
           {"JC+IC", "JC+I{0.25}"},
           {unrest + "+FO{.1,.2,.3,.4}", unrest},
       }) {
    EXPECT_NEAR(value(foreign, "AC-"), value(plain, "AC-"), 1e-12) << foreign;
  }
  EXPECT_THAT(error_of([] { value("JC+I{0.1}+I{0.2}"); }), says("twice"));
  EXPECT_THAT(error_of([] { value("JC+BU{2}"); }), says("relative_rate"));
  EXPECT_THAT(error_of([] { value("Z8"); }), Not(says("nearest")));
}

TEST(ForeignStrings, Gtr20IsTheLowerTriangleAndProtgtrTheUpper) {
  std::vector<int> lower;
  std::vector<int> upper;
  for (int i = 0; i < 20; ++i) {
    for (int j = 0; j < 20; ++j) {
      if (i != j) (j < i ? lower : upper).push_back(1 + i * j + i + j);
    }
  }
  EXPECT_EQ(value(fmt::format("GTR20{{{}}}", fmt::join(lower, ","))),
            value(fmt::format("PROTGTR{{{}}}", fmt::join(upper, "/"))));
}

TEST(ForeignStrings, ConstantSitesCountAsIfTheyWereThere) {
  const std::string model = "HKY{3}+F{.1,.2,.3,.4}+I{0.1}+G4{0.5}";
  const Request request{.gradient = true, .score_products = true};
  const Evaluation want = evaluate(model, "AACTTT", request);
  for (const Engine engine : testing::kEngines) {
    const Evaluation got = evaluate(model + "+ASC_STAM{2/1/0/3}", "", request, engine);
    EXPECT_NEAR(got.log_likelihood, want.log_likelihood, 1e-12);
    EXPECT_TRUE(near(got.gradient.entries(), want.gradient.entries(), 1e-10));
    EXPECT_TRUE(near(got.score_products.entries, want.score_products.entries, 1e-10));
  }
  double constant = 0;
  for (const char* state : {"A", "C", "G", "T"})
    constant += std::exp(value(model, state) - value(model));
  EXPECT_NEAR(value(model + "+ASC_FELS{7}"), value(model) + 7 * std::log(constant), 1e-11);
  EXPECT_THAT(error_of([] { value("JC+ASC_STAM{1/2}"); }), says("4 states", "2 counts"));
  EXPECT_THAT(error_of([] { value("JC+ASC", "AAR"); }), says("sites 6-8", "at 8 only ambiguity"));
}

TEST(ForeignStrings, EstimatedFrequenciesAreNoLongerHeld) {
  Model model = Model::parse("HKY{2}+FU{.1,.2,.3,.4}");
  model.set_frequencies(Frequencies::kEstimate);
  EXPECT_THAT(model.held, ::testing::ElementsAre("kappa"));
}

// In a chain of births and deaths, each frequency is the last one times a ratio of two rates.
TEST(StationaryDistribution, KeepsTheDigitsOfRareStates) {
  const ad::Value chain = ad::tensor({0, 1, 0, 1e-30, 0, 1e-20, 0, 1, 0}, {3, 3});
  EXPECT_TRUE(near(stationary_distribution(chain) * ad::tensor({1e30, 1, 1e20}), {1, 1, 1}));
  const ad::Value never_entered = ad::tensor({0, 1, 1, 0, 0, 3, 0, 1, 0}, {3, 3});
  EXPECT_TRUE(near(stationary_distribution(never_entered), {0, 0.25, 0.75}));
}

TEST(PublishedMatrices, EachIsAModelOfProtein) {
  int count = 0;
  for (const ModelDescription& model : describe_models({ModelKind::kSubstitution})) {
    if (!model.summary.starts_with("protein (")) continue;
    ++count;
    EXPECT_EQ(published_matrix(model.name).exchange_rates.size(), 190);
    EXPECT_TRUE(std::isfinite(value(model.name))) << model.name;
  }
  EXPECT_EQ(count, 32);
}

}  // namespace
}  // namespace felsen
