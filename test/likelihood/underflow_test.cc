// States that fall far below others and later win, against numbers of unbounded range.

#include <boost/multiprecision/cpp_bin_float.hpp>
#include <cmath>

#include "src/kernels/targets.h"
#include "test/support/problems.h"

namespace felsen {
namespace {

using testing::near;
using testing::Random;
using Real = boost::multiprecision::number<boost::multiprecision::cpp_bin_float<30>,
                                           boost::multiprecision::et_off>;

/// A number with its derivative.
struct Dual {
  Dual operator+(const Dual& b) const { return {value + b.value, slope + b.slope}; }
  Dual operator*(const Dual& b) const {
    return {value * b.value, slope * b.value + value * b.slope};
  }

  Real value = 0;
  Real slope = 0;
};

/// The log-likelihood under Jukes and Cantor's model with two equally likely rates, and its slope
/// along `direction` in the lengths.
std::vector<double> exact(const Tree& tree, const Alignment& alignment,
                          const std::vector<double>& direction) {
  std::vector<double> sums(2);
  for (std::size_t site = 0; site < alignment.length(); ++site) {
    Dual likelihood;
    for (const double rate : {0.5, 1.5}) {
      std::vector<std::vector<Dual>> partials(tree.root() + 1, std::vector<Dual>(4, {1}));
      for (const int node : tree.postorder()) {
        for (int state = 0; tree.is_tip(node) && state < 4; ++state) {
          const auto own =
              std::ranges::find(alignment.sequences, tree.labels()[node], &Sequence::name);
          if (own->characters[site] != "ACGT"[state]) partials[node][state] = {};
        }
        if (node == tree.root()) break;
        const double x = -4.0 / 3 * rate * tree.lengths()[node];
        const Dual change{-std::expm1(x) / 4, Real(rate / 3 * std::exp(x)) * direction[node]};
        const Dual stay = Dual{1} + Dual{-3} * change;
        for (int i = 0; i < 4; ++i) {
          Dual message;
          for (int j = 0; j < 4; ++j)
            message = message + (i == j ? stay : change) * partials[node][j];
          Dual& above = partials[tree.parents()[node]][i];
          above = above * message;
        }
      }
      for (const Dual& partial : partials.back()) likelihood = likelihood + Dual{0.125} * partial;
    }
    int exponent = 0;
    const auto mantissa = static_cast<double>(frexp(likelihood.value, &exponent));
    sums[0] += std::log(mantissa) + exponent * std::log(2.0);
    sums[1] += static_cast<double>(likelihood.slope / likelihood.value);
  }
  return sums;
}

/// Ladders, stars and others, with lengths from 0 to 100, and runs of tips in one state.
std::pair<Tree, Alignment> hard_problem(Random& random, int trial) {
  const int tips = 4 + static_cast<int>(random() % 60);
  const Tree shape = trial % 3 == 0
                         ? testing::ladder(tips, 0)
                         : testing::random_tree(random, tips, 1, trial % 3 == 1 ? 3 : 200);
  const double least = trial % 2 == 0 ? -300 : -12;
  std::vector<double> lengths;
  for (int node = 0; node < shape.root(); ++node) {
    const bool is_zero = shape.is_tip(node) ? node == 1 : random() % 10 < 7;
    lengths.push_back(
        is_zero ? 0
                : std::pow(10, testing::uniform(random, least, random() % 8 == 0 ? 2 : least / 2)));
  }
  Alignment alignment = testing::random_alignment(random, shape, 3, "ACGT");
  const std::size_t turn = random() % tips;
  for (std::size_t i = 0; i < alignment.sequences.size(); ++i) {
    alignment.sequences[i].characters.replace(0, 2, i < turn ? "AG" : "CG");
  }
  return {shape.with_lengths(lengths), alignment};
}

void expect_exact(const Tree& tree, const Alignment& alignment, Engine engine) {
  const Likelihood likelihood(alignment, tree, Model::parse("JC+R2{0.5/1.5}{0.5/0.5}"), {engine});
  const Evaluation got = likelihood.evaluate(tree, {.gradient = true, .ancestral_states = true});
  // In the logarithms of the lengths, where the slopes are of one size.
  std::vector<double> direction = tree.lengths();
  double slope = 0;
  for (int node = 0; node < tree.root(); ++node) {
    direction[node] *= std::cos(node);
    slope += direction[node] * got.gradient["branch_lengths"][node];
  }
  const std::vector<double> want = exact(tree, alignment, direction);
  EXPECT_TRUE(near({got.log_likelihood, slope}, want, 1e-9));
  EXPECT_TRUE(std::isfinite(got.gradient["category_rates"][0]));

  // The slopes in lengths of zero have no bound, and are capped.
  const std::vector<double>& slopes = got.gradient["branch_lengths"];
  std::vector<double> of_zeros(direction.size());
  slope = 0;
  for (int node = 0; node < tree.root(); ++node) {
    if (tree.lengths()[node] == 0) of_zeros[node] = 2 + std::cos(node);
    slope += of_zeros[node] * slopes[node];
  }
  if (std::ranges::max(slopes) < 1e250) {
    const double at_zero = exact(tree, alignment, of_zeros)[1];
    EXPECT_NEAR(slope, at_zero, 1e-9 * (1 + std::abs(at_zero)));
  }

  const std::vector<double>& states = got.sites[0].ancestral_states;
  EXPECT_TRUE(near(sum(ad::tensor(states, {std::ssize(states) / 4, 4}), 1),
                   std::vector<double>(states.size() / 4, 1), 1e-9));
  if (engine != Engine::kNative) return;

  IncrementalLikelihood state = IncrementalLikelihood::sharing(likelihood, tree);
  slope = 0;
  for (int node = 0; node < tree.root(); ++node) {
    const BranchDerivatives own = state.derivatives(node);
    ASSERT_TRUE(near(own.log_likelihood, {want[0]}, 1e-9));
    if (direction[node] != 0) slope += direction[node] * own.first;
  }
  EXPECT_TRUE(near({state.log_likelihood(), slope}, want, 1e-9));
}

TEST(Underflow, EveryEngineEqualsArithmeticWithoutIt) {
  Random random(1);
  const std::string chosen = kernels::simd_target().substr();  // A copy: the original changes.
  for (int trial = 0; trial < 60; ++trial) {
    const auto [tree, alignment] = hard_problem(random, trial);
    SCOPED_TRACE(to_newick(tree));
    kernels::use_simd_target(kernels::simd_targets()[trial % kernels::simd_targets().size()]);
    expect_exact(tree, alignment, Engine::kNative);
    expect_exact(tree, alignment, trial % 4 == 0 ? Engine::kEager : Engine::kGraph);
  }
  kernels::use_simd_target(chosen);
}

// The state that the tip rules out comes close to winning, by way of numbers out of range.
TEST(Underflow, TheSlopeInALengthOfZeroSurvivesALongLadder) {
  const Tree shape = testing::ladder(250, 0);
  std::vector<double> lengths = shape.lengths();
  std::fill_n(lengths.begin(), 250, 3e-4);
  lengths[1] = 0;
  Alignment alignment;
  for (int tip = 0; tip < 250; ++tip) {
    alignment.sequences.push_back({shape.labels()[tip], tip < 2 || tip > 130 ? "A" : "C"});
  }
  for (const Engine engine : {Engine::kNative, Engine::kGraph}) {
    expect_exact(shape.with_lengths(lengths), alignment, engine);
  }
}

// Below the branch, one state is far out of range, and above it the others are not.
TEST(Underflow, TheSlopeInALengthOfZeroCountsStatesOutOfRange) {
  const Tree tree =
      parse_tree("((((a:1e-300,b:1e-300,c:1e-300,d:1e-300):0,e:1):0,f:1):1e-30,g:1);");
  const Alignment alignment{
      {{"a", "A"}, {"b", "A"}, {"c", "A"}, {"d", "C"}, {"e", "G"}, {"f", "T"}, {"g", "G"}}};
  for (const Engine engine : testing::kEngines) expect_exact(tree, alignment, engine);
}

TEST(Underflow, SecondDerivativesAndAncestorsAgreeOnAnOutbreaksLadder) {
  const Tree shape = testing::ladder(300, 0);
  std::vector<double> lengths = shape.lengths();
  std::fill_n(lengths.begin(), 300, 3e-4);
  const Tree tree = shape.with_lengths(lengths);
  Alignment alignment;
  for (int tip = 0; tip < 300; ++tip)
    alignment.sequences.push_back({tree.labels()[tip], tip < 120 ? "AA" : "CA"});

  const auto results = [&](Engine engine, double kappa) {
    const Likelihood likelihood(alignment, tree, Model::parse("K80+I{0.1}+G4{0.5}"), {engine});
    Parameters values = likelihood.parameters(tree);
    values["kappa"] = {kappa};
    values.fix("branch_lengths");
    return likelihood.evaluate(likelihood.topology(tree), values,
                               {.gradient = true, .hessian = true, .ancestral_states = true});
  };
  const double curvature = (results(Engine::kNative, 2.001).gradient["kappa"][0] -
                            results(Engine::kNative, 1.999).gradient["kappa"][0]) /
                           0.002;
  for (const Engine engine : {Engine::kNative, Engine::kGraph}) {
    const Evaluation got = results(engine, 2);
    EXPECT_TRUE(near(got.hessian.entries[0], {curvature}, 1e-6));
    // The first cherry's A and A came from C.
    EXPECT_NEAR(got.sites[0].ancestral_states[1], 1, 1e-12);
  }
}

}  // namespace
}  // namespace felsen
