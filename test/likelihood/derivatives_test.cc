// What `Likelihood` returns, against finite differences of its own values.
#include "test/support/problems.h"

namespace felsen {
namespace {

using testing::error_of;
using testing::near;
using testing::says;

struct Problem {
  Likelihood likelihood;
  Topology topology;
  Parameters parameters;

  Problem(const Likelihood& made, const Tree& tree)
      : likelihood(made), topology(made.topology(tree)), parameters(made.parameters(tree)) {}

  /// Row `i` is the derivative of `read` in the `i`th entry that is not fixed.
  std::vector<std::vector<double>> differences(
      const Request& request,
      const std::function<std::vector<double>(const Evaluation&)>& read) const {
    constexpr double kStep = 1e-6;
    std::vector<std::vector<double>> rows;
    for (std::size_t p = 0; p < parameters.list().size(); ++p) {
      for (std::size_t i = 0; i < parameters.list()[p].values.size(); ++i) {
        if (parameters.list()[p].is_fixed(i)) continue;
        const auto at = [&](double step) {
          Parameters moved = parameters;
          moved.list()[p].values[i] += step;
          return ad::tensor(read(likelihood.evaluate(topology, moved, request)));
        };
        rows.push_back(((at(kStep) - at(-kStep)) / (2 * kStep)).to_vector());
      }
    }
    return rows;
  }
};

std::vector<double> free_entries(const Parameters& derivatives) {
  std::vector<double> entries;
  for (const Parameter& parameter : derivatives.list()) {
    for (std::size_t i = 0; i < parameter.values.size(); ++i) {
      if (!parameter.is_fixed(i)) entries.push_back(parameter.values[i]);
    }
  }
  return entries;
}

ad::Value matrix_of(const std::vector<std::vector<double>>& rows) {
  ad::Values all;
  for (const std::vector<double>& row : rows) all.push_back(ad::tensor(row));
  return ad::stack(all);
}

void expect_exact_derivatives(const Problem& problem) {
  const Evaluation result = problem.likelihood.evaluate(
      problem.topology, problem.parameters,
      {.gradient = true, .direction = problem.parameters, .hessian = true, .score_products = true});
  const ad::Value scores =
      matrix_of(problem.differences({.site_log_likelihoods = true}, [](const Evaluation& e) {
        std::vector<double> sites;
        for (const SiteResults& part : e.sites) {
          sites.insert(sites.end(), part.log_likelihoods.begin(), part.log_likelihoods.end());
        }
        return sites;
      }));
  const ad::Value hessian = matrix_of(problem.differences(
      {.gradient = true}, [](const Evaluation& e) { return free_entries(e.gradient); }));
  EXPECT_TRUE(near(free_entries(result.gradient), sum(scores, 1).to_vector(), 1e-6));
  EXPECT_TRUE(near(result.score_products.entries,
                   (-matmul(scores, scores, {.right = true})).to_vector(), 1e-5));
  EXPECT_TRUE(near(result.hessian.entries, hessian.to_vector(), 1e-5));
  EXPECT_TRUE(near(free_entries(result.hvp),
                   sum(hessian * ad::tensor(free_entries(problem.parameters)), 1).to_vector(),
                   1e-5));
}

// GTR and UNREST start with repeated eigenvalues, and the second UNREST has complex ones.
TEST(Derivatives, OfEveryKindOfModelOnEveryEngine) {
  testing::Random random(1);
  for (const char* text : {"K80", "F81+FO+I", "TN93+G3", "GTR+FU{.25/.25/.25/.25}+GA2", "UNREST",
                           "UNREST{9/.1/.1/.1/9/.1/.1/.1/9/9/.1/.1}+W2", "MULTI3_GTR+FO+R2+ASC",
                           "JTT+I+G2", "GY94+F1X4"}) {
    SCOPED_TRACE(text);
    const Model model = Model::parse(text);
    const Tree tree = testing::random_tree(random, 4, 2, 3);
    const Alignment alignment = simulate(tree, model, model.alphabet_for({}), 25, 1);
    for (const Engine engine : testing::kEngines) {
      expect_exact_derivatives({Likelihood(alignment, tree, model, {engine}), tree});
    }
  }
}

TEST(Derivatives, OfMixturesOnEveryEngine) {
  const Tree tree = parse_tree("((a:0.1,b:0.2) #1:0.1,c:0.3);");
  for (const char* text : {"GY94+FQ+M2a", "GY94+FQ+M8", "GY94+FQ+branch", "GY94+FQ+A+G2", "LG4M",
                           "LG4X+I", "LG+C10", "HKY+FO+G2"}) {
    SCOPED_TRACE(text);
    Model model = Model::parse(text);
    if (model.substitution == "HKY") model.profiles = {{.1, .2, .3, .4}, {.7, .1, .1, .1}};
    const Alignment alignment = simulate(tree, model, model.alphabet_for({}), 25, 1);
    const auto derivatives = [&](Engine engine) {
      const Evaluation result = Likelihood(alignment, tree, model, {engine})
                                    .evaluate(tree, {.gradient = true, .hessian = true});
      return ad::Values{ad::tensor(result.gradient.entries()), ad::tensor(result.hessian.entries)};
    };
    expect_exact_derivatives({Likelihood(alignment, tree, model), tree});
    for (const Engine engine : {Engine::kGraph, Engine::kEager})
      EXPECT_TRUE(testing::all_near(derivatives(engine), derivatives(Engine::kNative), 1e-9));
  }
}

TEST(Derivatives, OfLewissCorrectionWithAnAbsentStateOrATinyTree) {
  const Tree tree = parse_tree("((a:0.1,b:0.1):0.2,c:0.3);");
  for (const Engine engine : testing::kEngines) {
    const Likelihood likelihood({{{"a", "AC"}, {"b", "GC"}, {"c", "GA"}}}, tree,
                                Model::parse("HKY+F+ASC"), {engine});
    expect_exact_derivatives({likelihood, tree});
    const auto tiny = [&, topology = likelihood.topology(tree)](const ad::Values& x) {
      return ad::Values{likelihood(topology, {1e-12 * x[0], x[1]})};
    };
    EXPECT_EQ(ad::check_gradients(tiny, {ad::tensor({1, 2, 3, 4}), ad::tensor({2})}), "");
  }
}

Problem partitioned(const EngineOptions& options = {}) {
  const Tree tree = parse_tree("(a:0.1,b:0.2,c:0.3);");
  const Alignment alignment{{{"a", "ACGTARND"}, {"b", "ACTTARNE"}, {"c", "GCGTWRND"}}};
  const SitePatterns dna(alignment, {}, tree.tip_names(), {0, 1, 2, 3});
  const SitePatterns protein(alignment, {DataType::kProtein}, tree.tip_names(), {4, 5, 6, 7});
  return {
      Likelihood({{"x", dna, Model::parse("SYM+G2"), 0.5}, {"y", protein, Model::parse("LG+I"), 2}},
                 options),
      tree};
}

TEST(Derivatives, OfPartitionsWithFixedEntries) {
  for (const Engine engine : testing::kEngines) {
    Problem problem = partitioned({engine});
    for (const char* label : {"branch_lengths[1]", "x.rates[5]", "x.shape"}) {
      problem.parameters.fix(label);
    }
    expect_exact_derivatives(problem);
    const Evaluation result = problem.likelihood.evaluate(problem.topology, problem.parameters,
                                                          {.gradient = true, .hessian = true});
    EXPECT_EQ(result.gradient.find("x.shape"), nullptr);
    EXPECT_EQ(result.gradient["x.rates"][5], 0);
    EXPECT_THAT(result.hessian.labels,
                ::testing::ElementsAre("branch_lengths[0]", "branch_lengths[2]", "x.rates[0]",
                                       "x.rates[1]", "x.rates[2]", "x.rates[3]", "x.rates[4]",
                                       "x.relative_rate", "y.invariant", "y.relative_rate"));
  }
}

TEST(Derivatives, TheLikelihoodIsAFunctionInTheFramework) {
  const Problem problem = partitioned();
  ad::Values values;
  for (const Parameter& parameter : problem.parameters.list()) {
    values.push_back(ad::tensor(parameter.values));
  }
  const ad::Function f(
      [&](const ad::Values& x) { return ad::Values{problem.likelihood(problem.topology, x)}; });
  EXPECT_NEAR(f(values)[0].item(),
              problem.likelihood.evaluate(problem.topology, problem.parameters).log_likelihood,
              1e-12);
  EXPECT_EQ(ad::check_gradients(f, values, {.order = 3}), "");
}

TEST(Derivatives, BadParametersAreRefused) {
  const Problem problem = partitioned();
  const auto error = [&](const std::function<void(Parameters&)>& change) {
    Parameters parameters = problem.parameters;
    return error_of([&] {
      change(parameters);
      problem.likelihood.evaluate(problem.topology, parameters);
    });
  };
  EXPECT_THAT(error([](Parameters& p) { p["branch_lengths"].pop_back(); }),
              says("branch_lengths", "3 entries"));
  EXPECT_THAT(error([](Parameters& p) { p["x.rates"][2] = -1; }), says("x.rates[2]", "negative"));
  EXPECT_THAT(error([](Parameters& p) { p["y.invariant"] = {1}; }), says("y.invariant", "below 1"));
  EXPECT_THAT(error([](Parameters& p) { p["x.shap"] = {1}; }), says("x.shap'", "x.shape"));
  EXPECT_THAT(error([](Parameters& p) { p.fix("x.rates[6]"); }), says("x.rates[6]", "0 to 5"));
  EXPECT_THAT(error_of([&] { problem.likelihood.topology(parse_tree("(a,b);")); }),
              says("2 of the 3 taxa"));
}

TEST(Derivatives, AHessianOverTheLimitIsRefusedAtOnce) {
  testing::Random random(2);
  const Tree tree = testing::ladder(6000, 0.1);
  EXPECT_THAT(error_of([&] {
                testing::evaluate(testing::random_alignment(random, tree, 1), tree, "JC",
                                  {.hessian = true});
              }),
              says("10000 rows", "11998"));
}

TEST(Simulate, PatternsOccurAsOftenAsTheLikelihoodSays) {
  constexpr double kSites = 200000;
  const Tree tree = parse_tree("((a:0.1,b:0.5):0.2,c:0.3);");
  for (const char* text :
       {"UNREST{3/.2/.3/.1/4/.2/.3/.2/5/2/.1/.4}+I{0.2}+G{0.5}", "MULTI3_MK+ASC"}) {
    const Model model = Model::parse(text);
    const Alignment alignment = simulate(tree, model, model.alphabet_for({}), kSites, 1);
    const SitePatterns patterns(alignment, model.alphabet_for({}), tree.tip_names());
    const std::vector<double> logs =
        testing::evaluate(alignment, tree, text, {.site_log_likelihoods = true})
            .sites[0]
            .log_likelihoods;
    std::vector<double> expected(patterns.size());
    for (std::size_t site = 0; site < logs.size(); ++site) {
      expected[patterns.pattern_of_site()[site]] = kSites * std::exp(logs[site]);
    }
    const ad::Value excess = ad::tensor(patterns.weights()) - ad::tensor(expected);
    // Chi-squared, against its mean plus four standard deviations.
    const auto freedom = static_cast<double>(patterns.size());
    EXPECT_LT(sum(excess * excess / ad::tensor(expected)).item(),
              freedom + 4 * std::sqrt(2 * freedom))
        << text;
    EXPECT_EQ(to_fasta(simulate(tree, model, model.alphabet_for({}), 50, 2)),
              to_fasta(simulate(tree, model, model.alphabet_for({}), 50, 2)));
  }
}

}  // namespace
}  // namespace felsen
