// The analyses as a linked program calls them.

#include <cmath>
#include <sstream>

#include "test/support/problems.h"

namespace felsen {
namespace {

using testing::error_of;
using testing::near;
using testing::says;

class Analyses : public ::testing::Test {
 protected:
  const Tree tree = parse_tree("(((a:0.1,b:0.2):0.1,c:0.25):0.05,(d:0.1,e:0.3):0.1);");
  const Alignment alignment = simulate(tree, Model::parse("HKY{4}+G4{0.5}"), {}, 600, 1);
  const Likelihood likelihood{alignment, tree, Model::parse("HKY+G2")};
  SampleOptions brief{{.chains = 2, .warmup = 20, .draws = 30, .seed = 3, .max_depth = 3}};
};

TEST_F(Analyses, EveryNamedModelOfDnaIsFittedAndSampled) {
  const double best = fit({alignment, tree, Model::parse("UNREST")}, tree).log_likelihood;
  const double worst = fit({alignment, tree, Model::parse("JC")}, tree).log_likelihood;
  int count = 0;
  for (const ModelDescription& described : describe_models({ModelKind::kSubstitution})) {
    const Model model = Model::parse(described.name);
    if (model.alphabet_for({{{"a", "01"}}}).type != DataType::kDna) continue;
    SCOPED_TRACE(described.name);
    ++count;
    const Likelihood own(alignment, tree, model);
    const Fit fitted = fit(own, tree);
    EXPECT_TRUE(fitted.converged);
    EXPECT_TRUE(fitted.log_likelihood >= worst - 1e-3 && fitted.log_likelihood <= best + 1e-3);

    const Sample sampled = sample(own, tree, {}, brief);
    for (const ParameterDescription& parameter : described.parameters) {
      EXPECT_GT(std::ranges::max(sampled.summaries.at(parameter.name), {}, &Summary::sd).sd, 0);
    }
  }
  EXPECT_GE(count, 8);
}

TEST_F(Analyses, ASampleGoesOnFromItsCheckpointToTheSameDraws) {
  const Sample whole = sample(likelihood, tree, {}, brief);
  bool has_enough = false;
  brief.observe = [&](const Sample& so_far) { has_enough = so_far.draws.total() > 0; };
  const Sample cut =
      sample(likelihood, tree, {}, brief, {.is_cancelled = [&] { return has_enough; }});
  EXPECT_EQ(cut.draws.total(), 20);

  brief.resume_from = cut;
  EXPECT_EQ(sample(likelihood, tree, {}, brief).draws.chains, whole.draws.chains);
  EXPECT_THAT(error_of([&] { sample(likelihood, tree, {.fixed = {"kappa"}}, brief); }),
              says("the checkpoint", "other data"));
}

TEST_F(Analyses, ADrawHasTheDensitiesOfItsParameters) {
  const Sample sampled = sample(
      likelihood, tree, {.clock = Clock{"relaxed"}, .values = {{"rate_sigma", {0.3}}}}, brief);
  const ad::Values last = sampled.parameters_at(sampled.draws.chains[1].back()).tensors();
  EXPECT_TRUE(
      near(sampled.posterior.log_likelihood(last), {sampled.draws.column("likelihood")[1].back()}));
  EXPECT_TRUE(near(sampled.posterior.log_prior(last), {sampled.draws.column("prior")[1].back()}));
  EXPECT_EQ(sampled.posterior.tree_prior(), "coalescent");
}

TEST_F(Analyses, ACancelledFitSaysThatItHasNotConverged) {
  std::string warnings;
  const Fit fitted = fit(likelihood, tree, {.clock = Clock(), .tree_prior = TreePrior()}, {},
                         {.warn = [&](const std::string& text) { warnings += text; },
                          .is_cancelled = [] { return true; }});
  EXPECT_FALSE(fitted.converged || fitted.standard_errors);
  EXPECT_EQ(fitted.iterations, 1);
  EXPECT_THAT(warnings, says("has not converged"));
}

TEST_F(Analyses, OptionsThatDoNotSuitEachOtherAreRefused) {
  const auto error = [&](const PosteriorOptions& model) {
    return error_of([&] { fit(likelihood, tree, model); });
  };
  EXPECT_THAT(error({.tree_prior = TreePrior()}), says("needs a clock"));
  EXPECT_THAT(error({.clock = Clock{"relax"}}), says("there are strict, relaxed"));
  EXPECT_THAT(error({.clock = Clock{.dates = {{"a", 2000}}}}), says("no date for 'b'"));
  EXPECT_THAT(error({.clock = Clock(), .tree_prior = TreePrior{"skygrid"}}),
              says("needs 'cutoff'"));
  EXPECT_THAT(error({.priors = {{"kappa", {Distribution::kNormal, {1}}}}}),
              says("priors.kappa", "takes"));
}

TEST_F(Analyses, OtherBadArgumentsAreRefusedToo) {
  EXPECT_THROW(fit(likelihood, tree, {}, {.tolerance = -1}), InputError);
  EXPECT_THROW(likelihood.pruning(1), InputError);
  EXPECT_THROW(make_partitions(alignment, tree.tip_names(), {{"p", {0, 1}}, {"q", {1}}}),
               InputError);
  EXPECT_THROW(state_frequencies({1, -2, 1, 1}, Frequencies::kEmpirical, {}), InputError);
  EXPECT_THROW(Distribution({Distribution::kDirichlet, {1, 2}}).log_density(ad::ones({4})),
               InputError);
  EXPECT_THROW(Distribution({Distribution::kNormal, {}}).typical(), InputError);
}

/// One partition of in.BV, read as MCMCTree does: the numbers are in the pre-order of the text.
struct Block {
  explicit Block(std::istream& text) {
    std::string word;
    text >> tips >> newick;
    const auto read = [&](std::size_t count) {
      std::vector<double> numbers(count);
      for (double& number : numbers) text >> number;
      return numbers;
    };
    lengths = read(2 * tips - 3);
    gradient = read(lengths.size());
    text >> word;
    EXPECT_EQ(word, "Hessian");
    hessian = read(lengths.size() * lengths.size());
  }

  std::size_t tips = 0;
  std::string newick;
  std::vector<double> lengths;
  std::vector<double> gradient;
  std::vector<double> hessian;
};

/// `[branch, site]`, by differences, with the branches in pre-order.
ad::Value scores_of(const Likelihood& likelihood, const Tree& tree) {
  const std::vector<int> order = tree.preorder();
  ad::Values scores;
  for (std::size_t i = 1; i < order.size(); ++i) {
    const auto moved = [&](double step) {
      std::vector<double> lengths = tree.lengths();
      lengths[order[i]] += step;
      return ad::tensor(
          likelihood.evaluate(tree.with_lengths(lengths), {.site_log_likelihoods = true})
              .sites[0]
              .log_likelihoods);
    };
    scores.push_back((moved(1e-6) - moved(-1e-6)) / 2e-6);
  }
  return ad::stack(scores);
}

TEST_F(Analyses, TheFileForMcmctreeHoldsEachPartitionsOwnMaximumAndScores) {
  const std::vector<PartitionSpec> specs = {
      {"p", parse_columns("1-250", 600), Model::parse("K80{4}")},
      {"q", parse_columns("251-.", 600), Model::parse("JC+G4{0.5}")}};
  const std::vector<Partition> partitions = make_partitions(alignment, tree.tip_names(), specs);
  std::istringstream text(mcmctree_expansions(fit(Likelihood(partitions), tree)));

  for (const Partition& partition : partitions) {
    const Block block(text);
    const Tree unrooted = parse_tree(block.newick);
    EXPECT_EQ(unrooted.branch_names(), parse_tree("((a,b),c,(d,e));").branch_names());
    for (std::size_t i = 0; i < block.lengths.size(); ++i) {
      EXPECT_EQ(block.lengths[i], unrooted.lengths()[unrooted.preorder()[i + 1]]);
    }
    const ad::Value scores =
        scores_of(Likelihood({{"", partition.patterns, partition.model}}), unrooted);
    EXPECT_TRUE(near(sum(scores, 1), block.gradient, 1e-5));
    EXPECT_TRUE(near(block.gradient, std::vector<double>(7), 0.02));
    EXPECT_TRUE(near(-matmul(scores, scores, {.right = true}), block.hessian, 1e-5));
  }
  std::string rest;
  EXPECT_FALSE(text >> rest) << rest;
  EXPECT_EQ(mcmctree_tree(tree), "5 1\n(((a,b),c),(d,e));\n");
}

}  // namespace
}  // namespace felsen
