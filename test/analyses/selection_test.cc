// Fitting and sampling models of selection.

#include "test/support/problems.h"

namespace felsen {
namespace {

using ::testing::Contains;
using testing::says;

Alignment simulated(const Tree& tree, const std::string& text, std::size_t sites, int seed) {
  const Model model = Model::parse(text);
  return simulate(tree, model, model.alphabet_for({}), sites, seed);
}

Fit fitted(const Alignment& alignment, const Tree& tree, const std::string& selection,
           const FitOptions& options = {.standard_errors = false}) {
  return fit(Likelihood(alignment, tree, Model::parse("GY94+FQ+" + selection)), tree, {}, options);
}

// Each class of M2a is drawn by itself, at the speed that it has in the mixture.
TEST(Selection, TheSelectedSitesOfASimulationUnderM2aAreFound) {
  testing::Random random(1);
  const Tree tree = testing::random_tree(random, 16, 2, 2);
  Model truth = Model::parse("GY94+FQ+M2a");
  truth.values = {{"omega", {0.05}}, {"positive_omega", {8}}, {"class_weights", {0.7, 0.2, 0.1}}};
  const Alignment mixed = simulate(tree, truth, truth.alphabet_for({}), 150, 1);
  const Likelihood of_truth(mixed, tree, truth);
  const ad::Value speeds = of_truth.process(of_truth.parameters(tree).tensors()).rates;

  Alignment alignment = mixed;
  for (Sequence& sequence : alignment.sequences) sequence.characters.clear();
  for (int i = 0; const auto& [omega, sites] : {std::pair{"0.05", 105}, {"1", 30}, {"8", 15}}) {
    const Tree scaled =
        tree.with_lengths((ad::tensor(tree.lengths()) * speeds.doubles()[i]).to_vector());
    const Alignment part = simulated(scaled, std::string("GY{") + omega + ",2}+FQ", sites, ++i);
    for (int tip = 0; tip < 16; ++tip)
      alignment.sequences[tip].characters += part.sequences[tip].characters;
  }

  const FitOptions options{.standard_errors = false, .request = {.positive_selection = true}};
  const Fit result = fitted(alignment, tree, "M2a", options);
  const std::vector<double>& probabilities = result.evaluation->sites[0].positive_selection;
  const auto is_listed = [](double probability) { return probability > 0.95; };
  EXPECT_EQ(std::count_if(probabilities.begin(), probabilities.begin() + 135, is_listed), 0);
  EXPECT_GE(std::count_if(probabilities.begin() + 135, probabilities.end(), is_listed), 14);
  EXPECT_THAT(to_html(result, "gene"), says("Positive selection", "<td>150</td><td>448</td>"));

  const Fit of_mixed = fitted(mixed, tree, "M2a", {});
  for (const char* name : {"omega", "positive_omega", "class_weights"}) {
    EXPECT_NEAR(of_mixed.parameters[name].back(), truth.values[name].back(),
                3 * (*of_mixed.standard_errors)[name].back())
        << name;
  }
}

// Without selection, the larger models have their maxima on the boundary that is the smaller one.
TEST(Selection, NoModelEndsBelowOneThatItHolds) {
  const Tree tree = parse_tree("((a:0.2,b:0.1) #1:0.1,c:0.3,(d:0.1,e:0.2):0.1);");
  for (const int seed : {1, 2}) {
    const Alignment alignment =
        simulated(tree, seed == 1 ? "GY{0.1,2}+FQ" : "GY{0.9,2}+FQ", 40, seed);
    std::map<std::string, double> peaks;
    for (const char* name : {"M0", "M1a", "M2a", "M3", "M7", "M8a", "M8", "branch", "A1", "A"}) {
      const Fit result = fitted(alignment, tree, name);
      EXPECT_TRUE(result.converged) << name;
      peaks[name] = result.log_likelihood;
    }
    for (const auto& [smaller, larger] : {std::pair{"M0", "M3"},
                                          {"M0", "branch"},
                                          {"M1a", "M2a"},
                                          {"M2a", "M3"},
                                          {"M7", "M8a"},
                                          {"M8a", "M8"},
                                          {"M1a", "A1"},
                                          {"A1", "A"}}) {
      EXPECT_GT(peaks[larger], peaks[smaller] - 1e-6) << larger << " with the seed " << seed;
    }
  }
}

TEST(Selection, AnEstimateOnABoundaryIsNamed) {
  const Alignment synonymous{
      {{"a", "CCCGGTTTTAGAGCT"}, {"b", "CCAGGCTTTAGAGCA"}, {"c", "CCCGGTTTCAGAGCT"}}};
  const Tree tree = parse_tree("(a:0.1,b:0.1,c:0.1);");
  std::vector<std::string> warnings;
  const Fit result = fit(Likelihood(synonymous, tree, Model::parse("GY94+FQ+M2a")), tree, {}, {},
                         {.warn = [&](const std::string& text) { warnings.push_back(text); }});
  EXPECT_EQ(result.parameters["omega"][0], 0);
  EXPECT_THAT(warnings, Contains(says("boundary", "omega")));
}

// Without data the posterior is the prior, within the limits that the model sets.
TEST(Selection, SamplingWithoutDataGivesTheDefaultPriors) {
  const Tree tree = parse_tree("(a:0.1,b:0.1);");
  const Likelihood likelihood({{{"a", "---"}, {"b", "---"}}}, tree, Model::parse("GY94+FQ+M2a"));
  const Sample result = sample(likelihood, tree, {.fixed = {"branch_lengths", "kappa"}},
                               {.sampler = {.chains = 1, .warmup = 100, .draws = 400, .seed = 1}});
  EXPECT_NEAR((*result.means)["omega"][0], 0.5, 0.06);
  EXPECT_NEAR((*result.means)["positive_omega"][0], 25.5, 3);
  EXPECT_NEAR((*result.means)["class_weights"][2], 1.0 / 3, 0.05);
}

}  // namespace
}  // namespace felsen
