// Sums over every assignment of states to the internal nodes.
#include <cmath>
#include <numeric>

#include "src/models/site_model.h"
#include "test/support/problems.h"

namespace felsen {
namespace {

using testing::near;

/// One site's likelihood, and its terms grouped by rate and by ancestral state.
struct SiteSums {
  double total = 0;
  double rate = 0;
  std::vector<double> by_node_and_state;
};

class Enumeration {
 public:
  Enumeration(const Tree& tree, const SitePatterns& patterns, const Model& model)
      : tree_(tree), patterns_(patterns), states_(patterns.state_count()) {
    const SubstitutionProcess parts =
        SiteModel(model, patterns.alphabet(), {}, {}).initial_process();
    frequencies_ = parts.frequencies.to_vector();
    rates_ = parts.rates.to_vector();
    weights_ = parts.weights.to_vector();
    // An invariant site is one of rate zero.
    rates_.push_back(0);
    weights_.push_back(parts.invariant.defined() ? sum(parts.invariant).item() : 0);
    matrices_ = transition_matrices(parts.rate_matrices,
                                    expand_dims(ad::tensor(rates_), 1) * ad::tensor(tree.lengths()))
                    .to_vector();
    for (const int node : tree.postorder()) {
      if (!tree.is_tip(node)) internal_.push_back(node);
    }
  }

  SiteSums sums(std::size_t pattern) const {
    SiteSums result{.by_node_and_state = std::vector<double>(internal_.size() * states_)};
    std::vector<int> state(tree_.root() + 1);
    for (int assignment = 0; assignment < std::pow(states_, internal_.size()); ++assignment) {
      for (int rest = assignment; const int node : internal_) {
        state[node] = std::exchange(rest, rest / states_) % states_;
      }
      for (std::size_t category = 0; category < rates_.size(); ++category) {
        const double term = weights_[category] * probability(state, category, pattern);
        result.total += term;
        result.rate += term * rates_[category];
        for (std::size_t i = 0; i < internal_.size(); ++i) {
          result.by_node_and_state[i * states_ + state[internal_[i]]] += term;
        }
      }
    }
    return result;
  }

 private:
  /// Tips have the numbers of their taxa.
  double probability(const std::vector<int>& state, std::size_t category,
                     std::size_t pattern) const {
    double product = frequencies_[state.back()];
    for (int node = 0; node < tree_.root(); ++node) {
      const double* row =
          &matrices_[((category * tree_.root() + node) * states_ + state[tree_.parents()[node]]) *
                     states_];
      product *= tree_.is_tip(node)
                     ? std::inner_product(row, row + states_,
                                          patterns_.partials(node, pattern).begin(), 0.0)
                     : row[state[node]];
    }
    return product;
  }

  const Tree& tree_;
  const SitePatterns& patterns_;
  int states_;
  std::vector<double> frequencies_;
  std::vector<double> rates_;
  std::vector<double> weights_;
  std::vector<double> matrices_;
  std::vector<int> internal_;
};

SiteResults by_enumeration(const Tree& tree, const Alignment& alignment, const Model& model) {
  const SitePatterns patterns(alignment, model.alphabet_for(alignment), tree.tip_names());
  const Enumeration enumeration(tree, patterns, model);
  const std::size_t sites = alignment.length();
  const std::size_t states = patterns.state_count();
  SiteResults results;
  for (std::size_t site = 0; site < sites; ++site) {
    const SiteSums sums = enumeration.sums(patterns.pattern_of_site()[site]);
    results.log_likelihoods.push_back(std::log(sums.total));
    results.rates.push_back(sums.rate / sums.total);
    results.ancestral_states.resize(sums.by_node_and_state.size() * sites);
    for (std::size_t i = 0; i < sums.by_node_and_state.size(); ++i) {
      results.ancestral_states[(i / states * sites + site) * states + i % states] =
          sums.by_node_and_state[i] / sums.total;
    }
  }
  return results;
}

TEST(BruteForce, SiteLikelihoodsRatesAndAncestorsOnSmallTrees) {
  const std::vector<std::pair<std::string, std::string>> models = {
      {"JC", "ACGT"},
      {"GTR{1.5/4/0.7/0.9/6}+FU{0.3/0.2/0.22/0.28}+I{0.2}+G3{0.5}", "AAAACGTRYN-"},
      {"UNREST{3/.2/.3/.1/4/.2/.3/.2/5/2/.1/.4}+R2{0.2/2}{0.7/0.3}", "ACGTK"},
      {"MULTI3_GTR{1/2/3}+FU{0.2/0.3/0.5}+I{0.1}+W5{0.7}", "0012?"},
  };
  testing::Random random(1);
  for (int trial = 0; trial < 24; ++trial) {
    const auto& [model, letters] = models[trial % models.size()];
    const Tree tree = testing::random_tree(random, 2 + trial % 5, trial % 5 < 2 ? 1 : 2, 3);
    const Alignment alignment = testing::random_alignment(random, tree, 12, letters);
    SCOPED_TRACE(model + " on " + to_newick(tree));
    const SiteResults want = by_enumeration(tree, alignment, Model::parse(model));
    for (const Engine engine : testing::kEngines) {
      const Evaluation got = testing::evaluate(
          alignment, tree, model,
          {.site_log_likelihoods = true, .site_rates = true, .ancestral_states = true}, {engine});
      EXPECT_NEAR(got.log_likelihood, sum(ad::tensor(want.log_likelihoods)).item(), 1e-11);
      EXPECT_TRUE(near(got.sites[0].log_likelihoods, want.log_likelihoods));
      EXPECT_TRUE(near(got.sites[0].rates, want.rates));
      EXPECT_TRUE(near(got.sites[0].ancestral_states, want.ancestral_states));
    }
  }
}

TEST(BruteForce, UnderLewissCorrectionTheVariablePatternsSumToOne) {
  const Alignment alignment{{{"a", "100011"}, {"b", "010101"}, {"c", "001110"}}};
  for (const char* tree :
       {"(a:0.1,b:0.3,c:0.2);", "(a:1e-4,b:3e-4,c:2e-4);", "((a:1e-17,b:3e-17):1e-17,c:2e-17);"}) {
    for (const Engine engine : testing::kEngines) {
      const Evaluation result =
          testing::evaluate(alignment, parse_tree(tree), "BIN+FU{0.3/0.7}+I+G{0.5}+ASC",
                            {.site_log_likelihoods = true}, {engine});
      EXPECT_NEAR(sum(exp(ad::tensor(result.sites[0].log_likelihoods))).item(), 1, 1e-13) << tree;
      EXPECT_NEAR(sum(ad::tensor(result.sites[0].log_likelihoods)).item(), result.log_likelihood,
                  1e-12);
    }
  }
}

}  // namespace
}  // namespace felsen
