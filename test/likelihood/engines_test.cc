// The native kernels against the loops, and both on trees that underflow.
#include <cmath>
#include <thread>

#include "felsen/simulate.h"
#include "src/kernels/pass.h"
#include "src/kernels/targets.h"
#include "src/likelihood/pruning_data.h"
#include "test/support/problems.h"

namespace felsen {
namespace {

using testing::evaluate;
using testing::near;
using testing::Random;

constexpr const char* kGtr = "GTR{1.5/4/0.7/0.9/6}+FU{0.3/0.2/0.22/0.28}";

/// Every first-order output, and a Hessian-vector product, in one list.
std::vector<double> results_of(const Alignment& alignment, const Tree& tree,
                               const std::string& model, const EngineOptions& options) {
  const Likelihood likelihood(alignment, tree, Model::parse(model), options);
  const Parameters parameters = likelihood.parameters(tree);
  Parameters direction = parameters;
  for (Parameter& parameter : direction.list()) {
    for (std::size_t i = 0; i < parameter.values.size(); ++i) parameter.values[i] *= std::cos(i);
  }
  const Evaluation result = likelihood.evaluate(likelihood.topology(tree), parameters,
                                                {.gradient = true,
                                                 .direction = direction,
                                                 .site_log_likelihoods = true,
                                                 .ancestral_states = alignment.length() < 1000});
  std::vector<double> all = {result.log_likelihood};
  for (const auto& part : {result.gradient.entries(), result.hvp.entries(),
                           result.sites[0].log_likelihoods, result.sites[0].ancestral_states}) {
    all.insert(all.end(), part.begin(), part.end());
  }
  return all;
}

void expect_every_target_like_the_graph(const Alignment& alignment, const Tree& tree,
                                        const std::string& model) {
  const std::vector<double> want = results_of(alignment, tree, model, {Engine::kGraph});
  const std::string chosen = kernels::simd_target().substr();  // A copy: the original changes.
  for (const std::string& target : kernels::simd_targets()) {
    kernels::use_simd_target(target);
    EXPECT_TRUE(near(results_of(alignment, tree, model, {}), want, 1e-8))
        << model << " on " << target;
  }
  kernels::use_simd_target(chosen);
}

TEST(Engines, EverySimdTargetEqualsTheGraphEngineOnRandomProblems) {
  const std::string gtr = kGtr;
  const std::vector<std::string> models = {
      "JC",
      "HKY{3}+FO+G2{0.3}",
      gtr + "+G3{1}",
      gtr + "+I{0.2}+G4{0.5}",
      "TN93{2/5}+F+W5{2}",
      "UNREST+GA8{0.7}",
      "BIN+FO+R3",
      "MULTI5_GTR+G2{1}+ASC",
      "MULTI9_MK+I",
      "WAG+FO+G2{0.8}",
      "GY94{0.3/2}+FQ",
  };
  Random random(2);
  for (std::size_t trial = 0; trial < 3 * models.size(); ++trial) {
    const std::string& text = models[trial % models.size()];
    const Model model = Model::parse(text);
    const Alphabet alphabet = model.alphabet_for({});
    const bool is_large = alphabet.states().size() < 10;
    const Tree tree = testing::random_tree(random, 3 + random() % (is_large ? 40 : 8),
                                           1 + trial % 2, 2 + trial % 4);
    Alignment alignment =
        simulate(tree, model, alphabet, 1 + random() % (is_large ? 700 : 200), trial);
    // Lewis's correction refuses a site that a gap makes constant.
    for (Sequence& sequence : alignment.sequences) {
      if (!model.has_lewis_correction) sequence.characters[random() % alignment.length()] = '-';
    }
    expect_every_target_like_the_graph(alignment, tree, text);
  }
}

// Short branches make messages underflow in the repeated and in the dense nodes, and zero lengths
// put exact zeros in them.
TEST(Engines, EverySimdTargetEqualsTheGraphEngineWhereMessagesAreRescaled) {
  Random random(3);
  const std::vector<std::pair<std::string, std::string>> models = {
      {std::string(kGtr) + "+I{0.1}+G4{0.2}", "AAACGT"},
      {"K80{2}+G3{1}", "ACGTN"},
      {"LG+G2{0.5}", "ARNDCQ"}};
  for (const auto& [model, letters] : models) {
    const Tree shape = testing::random_tree(random, 300);
    std::vector<double> lengths = shape.lengths();
    for (int node = 0; node < shape.root(); ++node) {
      lengths[node] *= !shape.is_tip(node) && node % 3 == 0 ? 0 : 1e-4;
    }
    const Tree tree(shape.parents(), lengths, shape.labels());
    Alignment alignment = testing::random_alignment(random, tree, 6, letters);
    for (Sequence& sequence : alignment.sequences) {
      sequence.characters += sequence.characters + std::string(6, 'A');
    }
    for (std::size_t i = 0; i < 12; ++i) alignment.sequences[i].characters[6 + i] = '-';
    expect_every_target_like_the_graph(alignment, tree, model);
  }
}

TEST(Engines, AgreeWhereSubtreesAreComputedAgainInTheReversePass) {
  Random random(8);
  const Tree tree = testing::random_tree(random, 200, 2, 3);
  const Alignment alignment = testing::random_alignment(random, tree, 400, "ACGT");
  const std::string model = std::string(kGtr) + "+G32{0.3}";
  const Pruning pruning(SitePatterns(alignment, {}, tree.tip_names()));
  const auto schedule = PruningData::of(pruning).schedule(pruning.topology(tree));
  ASSERT_TRUE(kernels::recomputes_subtrees(schedule->shards[0], 4, 4 * 32));

  const auto gradient = [&](Engine engine) {
    return evaluate(alignment, tree, model, {.gradient = true}, {engine}).gradient.entries();
  };
  EXPECT_TRUE(near(gradient(Engine::kNative), gradient(Engine::kGraph), 1e-8));
}

// On saturated branches the tips are independent, and a pair at the bottom is known in closed form.
TEST(Engines, ALadderOfAHundredThousandTips) {
  constexpr int kTips = 100000;
  std::vector<double> lengths(2 * kTips - 2, 60);
  lengths[0] = lengths[1] = 0.1;
  const Tree shape = testing::ladder(kTips, 0);
  const Tree tree = parse_tree(to_newick(Tree(shape.parents(), lengths, shape.labels())));
  Random random(4);
  Alignment alignment = testing::random_alignment(random, tree, 2, "ACGT");
  for (Sequence& sequence : alignment.sequences) {
    if (sequence.name == "t0" || sequence.name == "t1") sequence.characters = "AC";
  }
  const double decay = std::exp(-4.0 / 3 * 0.2);
  const double same = 0.25 + 0.75 * decay;
  for (const Engine engine : testing::kEngines) {
    const Evaluation result = evaluate(alignment, tree, "JC", {.gradient = true}, {engine});
    EXPECT_TRUE(near(result.log_likelihood, {2 * ((kTips - 1) * std::log(0.25) + std::log(same))}));
    const std::vector<double>& slopes = result.gradient["branch_lengths"];
    const auto first = std::ranges::find(tree.labels(), "t0") - tree.labels().begin();
    EXPECT_TRUE(near({slopes[first], slopes[first + 1], slopes[kTips]},
                     {-2 * decay / same, -2 * decay / same, 0}, 1e-9));
  }
}

TEST(Engines, AStarWhoseChildrenAreSortedByState) {
  std::string newick;
  Alignment alignment;
  for (int tip = 0; tip < 800; ++tip) {
    alignment.sequences.push_back({"t" + std::to_string(tip), tip < 300 ? "A" : "C"});
    newick += (tip == 0 ? "(" : ",") + alignment.sequences.back().name + ":0.001";
  }
  const double change = -0.25 * std::expm1(-4.0 / 3 * 0.001);
  const double want = std::log(0.25) + 300 * std::log(change) + 500 * std::log1p(-3 * change);
  for (const Engine engine : testing::kEngines) {
    EXPECT_TRUE(near(
        evaluate(alignment, parse_tree(newick + ");"), "JC", {}, {engine}).log_likelihood, {want}));
  }
}

TEST(Engines, ProbabilityZeroIsMinusInfinity) {
  for (const Engine engine : testing::kEngines) {
    EXPECT_EQ(evaluate({{{"a", "AA"}, {"b", "AC"}}}, parse_tree("(a:0,b:0);"), "JC+G{1}",
                       {.gradient = true}, {engine})
                  .log_likelihood,
              -std::numeric_limits<double>::infinity());
  }
}

TEST(Engines, TheBitsDoNotDependOnTheThreads) {
  Random random(5);
  const Tree tree = testing::random_tree(random, 12);
  const Alignment alignment = testing::random_alignment(random, tree, 26000);
  const std::string model = std::string(kGtr) + "+I{0.1}+G4{0.5}";
  const std::vector<double> one = results_of(alignment, tree, model, {.threads = 1});
  EXPECT_EQ(results_of(alignment, tree, model, {.threads = 2}), one);
  EXPECT_EQ(results_of(alignment, tree, model, {.threads = 0}), one);
  EXPECT_TRUE(near(one, results_of(alignment, tree, model, {Engine::kGraph}), 1e-8));
}

// With few patterns, the threads share the subtrees, the blocks and the transition matrices.
TEST(Engines, TheBitsOfOneShardDoNotDependOnTheThreads) {
  Random random(10);
  const auto expect_same_bits = [&](int taxa, std::size_t sites, const std::string& text) {
    const Tree tree = testing::random_tree(random, taxa, 2, 3);
    const Model model = Model::parse(text);
    const Alignment alignment = simulate(tree, model, model.alphabet_for({}), sites, 1);
    const std::vector<double> one = results_of(alignment, tree, text, {.threads = 1});
    for (int turn = 0; turn < 3; ++turn) {
      EXPECT_EQ(results_of(alignment, tree, text, {.threads = 2}), one) << text;
    }
  };
  expect_same_bits(40, 1000, "LG+G4{0.5}");
  expect_same_bits(20, 400, "GY94{0.5,2}+FQ");
  expect_same_bits(10, 400, "GY94+FQ+M2a");
  expect_same_bits(600, 1000, std::string(kGtr) + "+G4{2}");  // It rescales.
}

TEST(Engines, BranchesThatShareTheirMatricesAddUpOnAnyThreads) {
  Random random(11);
  const Tree tree = testing::random_tree(random, 200);
  const Model model = Model::parse("JC");
  const Likelihood likelihood(simulate(tree, model, {}, 2000, 1), tree, model);
  const ad::Value topology = likelihood.pruning(0).topology(tree);
  const std::int64_t branches = topology.shape()[0];
  const ad::Value all_on_the_first = topology * ad::indices({0, 1, 1});
  const auto gradient = [&](const ad::Value& rows, int threads) {
    const Pruning pruning(likelihood.pruning(0).patterns(), {.threads = threads});
    return ad::grad([&](const ad::Values& x) {
      const Process process{x[0] * ad::ones({branches, 2, 4, 4}), ad::ones({2, 4}) / 8};
      return pruning.log_likelihood(rows, process);
    })({ad::eye(4) * 0.8 + 0.05})[0];
  };
  const std::vector<double> on_one = gradient(all_on_the_first, 1).to_vector();
  EXPECT_TRUE(near(gradient(topology, 1), on_one));
  for (int turn = 0; turn < 5; ++turn) EXPECT_EQ(gradient(all_on_the_first, 2).to_vector(), on_one);
}

TEST(Engines, NodesBelowBranchesThatShareTheirMatricesKeepTheirOwnStates) {
  Random random(12);
  const Tree tree = testing::random_tree(random, 9);
  const Model model = Model::parse("JC");
  const Likelihood likelihood(simulate(tree, model, {}, 30, 1), tree, model);
  const Pruning& pruning = likelihood.pruning(0);
  const ad::Value topology = pruning.topology(tree);
  const Process process{(ad::eye(4) * 0.8 + 0.05) * ad::ones({topology.shape()[0], 2, 4, 4}),
                        ad::ones({2, 4}) / 8};
  EXPECT_TRUE(near(pruning.ancestral_states(topology * ad::indices({0, 1, 1}), process),
                   pruning.ancestral_states(topology, process).to_vector()));
}

TEST(Engines, NestedTasksStayOnTheOuterThreads) {
  const Threads outer(2);
  outer.for_each(2, [&](std::size_t /*task*/) {
    Threads(2).for_each(2, [&](std::size_t /*task*/) {
      EXPECT_TRUE(outer.count() == 1 || &Threads::of_this_task() == &outer);
    });
  });
}

TEST(Engines, NativeDerivativesNeverFallBackToTheLoops) {
  Random random(6);
  const Tree tree = testing::random_tree(random, 6);
  const Alignment alignment = testing::random_alignment(random, tree, 20);
  const Request request{.gradient = true,
                        .direction = Parameters({{"shape", {1}}}),
                        .hessian = true,
                        .score_products = true,
                        .ancestral_states = true};
  const std::size_t before = LoopPruning::uses();
  evaluate(alignment, tree, "GTR+FO+I+G4", request);
  EXPECT_EQ(LoopPruning::uses(), before);
  evaluate(alignment, tree, "GTR+FO+I+G4", request, {Engine::kGraph});
  EXPECT_GT(LoopPruning::uses(), before);
}

TEST(Engines, OneTraceServesAHundredTopologies) {
  Random random(7);
  std::vector<Tree> trees;
  for (int i = 0; i < 100; ++i) trees.push_back(testing::random_tree(random, 9));
  const Alignment alignment = testing::random_alignment(random, trees[0], 30);
  const Likelihood graph(alignment, trees[0], Model::parse("HKY+G2"), {Engine::kGraph});
  std::vector<Topology> topologies;
  std::vector<Parameters> parameters;
  for (const Tree& tree : trees) {
    topologies.push_back(graph.topology(tree));
    parameters.push_back(graph.parameters(tree));
  }
  const std::size_t before = LoopPruning::uses();
  const std::vector<Evaluation> results =
      graph.evaluate(topologies, parameters, {.gradient = true});
  EXPECT_EQ(LoopPruning::uses(), before + 1);
  for (std::size_t i = 0; i < trees.size(); ++i) {
    const Evaluation alone = evaluate(alignment, trees[i], "HKY+G2", {.gradient = true});
    EXPECT_TRUE(near(results[i].log_likelihood, {alone.log_likelihood}));
    EXPECT_TRUE(near(results[i].gradient.entries(), alone.gradient.entries(), 1e-10));
  }
}

TEST(Engines, ATopologyThatIsNoTreeIsRefused) {
  for (const Engine engine : testing::kEngines) {
    const Pruning pruning(SitePatterns({{{"a", "A"}, {"b", "C"}}}, {}, {"a", "b"}), {engine});
    const Process process{ad::ones({2, 1, 4, 4}), ad::ones({1, 4})};
    const auto error = [&](const std::vector<std::int64_t>& rows) {
      return testing::error_of([&] { pruning.log_likelihood(ad::indices(rows, {2, 3}), process); });
    };
    EXPECT_THAT(error({0, 0, 2, 1, 0, 2}), testing::says("row 1"));
    EXPECT_THAT(error({0, 0, 2, 7, 1, 2}), testing::says("row 1"));
    EXPECT_THAT(error({0, 0, 2, -1, -1, -1}), testing::says("not one tree"));
  }
}

TEST(Engines, AgreeOnTheSlopeInAWeightOfZero) {
  Random random(8);
  const Tree tree = testing::ladder(800, 0.1);
  const Alignment alignment = testing::random_alignment(random, tree, 2, "ACGT");
  for (const char* model : {"JC+R2{2/1}{0/1}", "JC+R2{2/1}{1e-200/1}"}) {
    EXPECT_TRUE(
        near(evaluate(alignment, tree, model, {.gradient = true}).gradient["category_weights"],
             evaluate(alignment, tree, model, {.gradient = true}, {Engine::kGraph})
                 .gradient["category_weights"],
             1e-9));
  }
}

TEST(Engines, OneLikelihoodServesSeveralThreads) {
  Random random(9);
  const Tree first = testing::random_tree(random, 8);
  const Alignment alignment = testing::random_alignment(random, first, 50);
  for (const Engine engine : testing::kEngines) {
    const Likelihood shared(alignment, first, Model::parse("HKY+G"), {engine});
    std::vector<std::jthread> threads;
    for (int i = 0; i < 4; ++i) {
      threads.emplace_back([&, tree = i % 2 == 0 ? first : testing::random_tree(random, 8)] {
        EXPECT_TRUE(
            near(shared.evaluate(shared.topology(tree), shared.parameters(tree), {.gradient = true})
                     .gradient.entries(),
                 evaluate(alignment, tree, "HKY+G", {.gradient = true}).gradient.entries(), 1e-10));
      });
    }
  }
}

}  // namespace
}  // namespace felsen
