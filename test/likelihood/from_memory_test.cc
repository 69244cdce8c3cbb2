// Parent arrays, tip partials and weights, and batches in which a tree fails.
#include <cmath>
#include <numeric>

#include "test/support/problems.h"

namespace felsen {
namespace {

using testing::error_of;
using testing::near;
using testing::says;

const std::vector<std::string> kTaxa = {"a", "b", "c"};

TEST(FromMemory, PartialsAndWeightsGiveTheSumOverTheCentresStates) {
  for (const int states : {2, 4, 7}) {
    const std::vector<double> partials =
        testing::random_tensor(states, {3 * 3 * states}, 0, 1).to_vector();
    const std::vector<double> weights = {2.5, 0, 1};
    const std::vector<double> lengths = {0.1, 0.4, 0.7};
    double want = 0;
    for (std::size_t pattern = 0; pattern < 3; ++pattern) {
      double site = 0;
      for (int centre = 0; centre < states; ++centre) {
        double varying = 0.8;
        double invariant = 0.2;
        for (std::size_t taxon = 0; taxon < 3; ++taxon) {
          const double* own = &partials[(taxon * 3 + pattern) * states];
          const double stays = std::exp(-lengths[taxon] / 0.8 * states / (states - 1));
          varying *= stays * own[centre] + (1 - stays) * std::reduce(own, own + states) / states;
          invariant *= own[centre];
        }
        site += (varying + invariant) / states;
      }
      want += weights[pattern] * std::log(site);
    }
    const Partition partition{"", SitePatterns::from_partials(states, kTaxa, partials, weights),
                              Model::parse("Mk+I{0.2}")};
    const Tree tree({3, 3, 3}, lengths, kTaxa);
    for (const Engine engine : testing::kEngines) {
      EXPECT_NEAR(Likelihood({partition}, {engine}).evaluate(tree).log_likelihood, want, 1e-12);
    }
    EXPECT_NEAR(IncrementalLikelihood({partition}, tree).log_likelihood(), want, 1e-12);
  }
}

TEST(FromMemory, AnImpossiblePatternOfWeightZeroAddsNothing) {
  const auto patterns = SitePatterns::from_partials(
      2, {"a", "b"}, std::vector<double>{1, 0, 1, 0, 1, 0, 0, 1}, {3, 0});
  for (const Engine engine : testing::kEngines) {
    const Likelihood likelihood({{"", patterns, Model::parse("Mk")}}, {engine});
    const Evaluation result = likelihood.evaluate(parse_tree("(a:0,b:0);"), {.gradient = true});
    EXPECT_NEAR(result.log_likelihood, 3 * std::log(0.5), 1e-14);
    EXPECT_TRUE(near(result.gradient["branch_lengths"], {-3, -3}));
  }
}

TEST(FromMemory, PartialsMayHaveAnyScale) {
  const auto patterns = SitePatterns::from_partials(4, kTaxa, std::vector<double>(12, 1e-200), {2});
  for (const Engine engine : testing::kEngines) {
    const Likelihood likelihood({{"", patterns, Model::parse("JC+I{0.5}")}}, {engine});
    EXPECT_NEAR(likelihood.evaluate(parse_tree("(a:1,b:1,c:1);")).log_likelihood,
                6 * std::log(1e-200), 1e-10);
  }
}

TEST(Likelihood, NeverGivesNanOrTakesAnothersTopology) {
  const Alignment alignment{{{"a", "AC"}, {"b", "CC"}, {"c", "AG"}}};
  const Tree point = parse_tree("(a:0,b:0,c:0);");
  const Model lewis = Model::parse("JC+ASC");
  const Likelihood likelihood(alignment, point, lewis);
  const Evaluation result = likelihood.evaluate(point, {.site_log_likelihoods = true});
  EXPECT_EQ(result.log_likelihood, -INFINITY);
  EXPECT_EQ(result.sites[0].log_likelihoods[0], -INFINITY);
  EXPECT_EQ(IncrementalLikelihood(alignment, point, lewis).log_likelihood(), -INFINITY);

  const Topology foreign = Likelihood(alignment, parse_tree("(c,a,b);"), lewis).topology(point);
  EXPECT_THAT(error_of([&] { likelihood.evaluate(foreign, likelihood.parameters(point)); }),
              says("other taxa"));
}

TEST(FromMemory, FaultsAreNamed) {
  const auto error = [](std::vector<double> partials, std::vector<double> weights) {
    return error_of([&] { SitePatterns::from_partials(2, {"a"}, partials, weights); });
  };
  EXPECT_THAT(error({1, 0, 1}, {1}), says("cannot have 3 partials"));
  EXPECT_THAT(error({1, -2}, {1}), says("'a' has -2 in pattern 0"));
  EXPECT_THAT(error({1, 0}, {-1}), says("weight of pattern 0"));
}

TEST(Batch, EachTreeHasAStatusOfItsOwn) {
  const Alignment alignment{{{"a", "AAC"}, {"b", "AGC"}, {"c", "ATT"}}};
  std::vector<Tree> trees;
  for (const char* text :
       {"(a:1,b:2,c:3);", "(a:1,b:1,x:1);", "(a:0,b:0,c:1);", "(a,b,c);", "((c:1,a:2):1,b:1);"}) {
    trees.push_back(parse_tree(text));
  }
  const Likelihood likelihood(alignment, trees[0], Model::parse("JC"));
  const std::vector<Evaluation> results = likelihood.evaluate(trees, {.gradient = true});
  EXPECT_THAT(results[1].error, says("'x'"));
  EXPECT_EQ(results[2].error, "");
  EXPECT_EQ(results[2].log_likelihood, -INFINITY);
  EXPECT_THAT(results[3].error, says("no length"));
  for (const std::size_t i : {0, 4}) {
    EXPECT_TRUE(near(results[i].gradient.entries(),
                     likelihood.evaluate(trees[i], {.gradient = true}).gradient.entries()));
  }
}

}  // namespace
}  // namespace felsen
