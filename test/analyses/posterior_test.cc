// Whole posteriors: derivatives against differences, and estimates against closed forms.
#include <cmath>

#include "src/analyses/fit/expansion.h"
#include "src/analyses/posterior/coordinates.h"
#include "src/analyses/posterior/evaluation.h"
#include "test/support/problems.h"

namespace felsen {
namespace {

using ::testing::Contains;
using testing::near;
using testing::says;
using enum Distribution::Kind;

/// Two partitions, a relaxed clock, a skygrid, a bounded calibration, and single fixed entries.
JointModel elaborate() {
  testing::Random random(1);
  const Tree tree = parse_tree("(((a:1,b:0.6):0.7,c:1.1):1,(d:2,e:1.3):0.45);");
  const Alignment alignment = testing::random_alignment(random, tree, 7);
  const auto part = [&](const char* name, std::vector<std::size_t> columns, const char* model) {
    return Partition{name, SitePatterns(alignment, {}, tree.tip_names(), columns),
                     Model::parse(model)};
  };
  return {Likelihood({part("p", {0, 1}, "HKY+FO+I"), part("q", {2, 3, 4, 5, 6}, "SYM+G2")}),
          tree,
          {.clock = Clock{"relaxed"},
           .tree_prior = TreePrior{"skygrid", {{"cutoff", 2.4}}},
           .values = {{"clock_rate", {0.2}},
                      {"rate_sigma", {0.5}},
                      {"log_population_sizes", {0, 0, 0}}},
           .priors = {{"q.rates", {kDirichlet, {2}}}, {"p.kappa", {kUniform, {1, 9}}}},
           .calibrations = {{{"a", "c"}, {kUniform, {1.2, 2.1}}}},
           .fixed = {"heights[0]", "p.frequencies[1]"}}};
}

TEST(Posterior, DerivativesWithAClockEqualDifferences) {
  const JointModel posterior = elaborate();
  Parameters direction = posterior.parameters;
  std::vector<double> along;
  for (Parameter& parameter : direction.list()) {
    for (std::size_t i = 0; i < parameter.values.size(); ++i) {
      parameter.values[i] = parameter.is_fixed(i) ? 0 : std::cos(along.size()) / 4;
      if (!parameter.is_fixed(i)) along.push_back(parameter.values[i]);
    }
  }
  const auto moved = [&](double step) {
    JointModel other = posterior;
    for (Parameter& parameter : other.parameters.list()) {
      for (std::size_t i = 0; i < parameter.values.size(); ++i) {
        parameter.values[i] += step * direction[parameter.name][i];
      }
    }
    return evaluate(other, {.gradient = true, .site_log_likelihoods = true}, true);
  };
  const PosteriorEvaluation at = evaluate(
      posterior,
      {.gradient = true, .direction = direction, .hessian = true, .score_products = true}, true);
  const PosteriorEvaluation up = moved(1e-6);
  const PosteriorEvaluation down = moved(-1e-6);
  const auto slope = [&](const Parameters& gradient) {
    return sum(ad::tensor(gradient.entries()) * ad::tensor(direction.entries())).item();
  };
  const auto form = [&](const LabelledMatrix& matrix) {
    const ad::Value v = ad::tensor(along);
    const ad::Value entries = ad::tensor(matrix.entries, {std::ssize(along), std::ssize(along)});
    return sum(entries * v * expand_dims(v, 1)).item();
  };
  EXPECT_NEAR(slope(at.gradient), (up.log_likelihood - down.log_likelihood) / 2e-6, 1e-6);
  EXPECT_NEAR(slope(*at.prior_gradient), (*up.log_prior - *down.log_prior) / 2e-6, 1e-6);
  EXPECT_TRUE(near((ad::tensor(up.gradient.entries()) - ad::tensor(down.gradient.entries())) / 2e-6,
                   at.hvp.entries(), 1e-6));
  EXPECT_NEAR(form(at.hessian), slope(at.hvp), 1e-9);
  double squares = 0;
  for (const auto& [number, part, site] : posterior.likelihood.sites()) {
    squares += std::pow(
        (up.sites[part].log_likelihoods[site] - down.sites[part].log_likelihoods[site]) / 2e-6, 2);
  }
  EXPECT_NEAR(form(at.score_products), -squares, 1e-6);
}

double log_determinant(std::vector<double> matrix, std::size_t size) {
  double total = 0;
  for (std::size_t k = 0; k < size; ++k) {
    total += std::log(std::abs(matrix[k * size + k]));
    for (std::size_t i = k + 1; i < size; ++i) {
      const double factor = matrix[i * size + k] / matrix[k * size + k];
      for (std::size_t j = k; j < size; ++j) matrix[i * size + j] -= factor * matrix[k * size + j];
    }
  }
  return total;
}

TEST(Coordinates, StartAtTheValuesAndHaveTheJacobianOfTheirMap) {
  const JointModel posterior = elaborate();
  for (const Purpose purpose : {Purpose::kOptimizing, Purpose::kCurvature, Purpose::kSampling}) {
    const Coordinates coordinates(posterior, purpose);
    EXPECT_TRUE(near(coordinates.parameters(coordinates.start()).entries(),
                     posterior.parameters.entries()));
  }
  const Coordinates coordinates(posterior, Purpose::kSampling);
  const std::size_t size = coordinates.axes().size();
  const std::vector<double> x =
      testing::random_tensor(2, {std::ssize(coordinates.axes())}, -1, 1).to_vector();
  std::vector<double> jacobian;
  for (std::size_t i = 0; i < size; ++i) {
    std::vector<double> up = x;
    std::vector<double> down = x;
    up[i] += 1e-6;
    down[i] -= 1e-6;
    const Parameters above = coordinates.parameters(up);
    const Parameters below = coordinates.parameters(down);
    for (const auto& [position, entry, link] : coordinates.axes()) {
      jacobian.push_back(
          (above.list()[position].values[entry] - below.list()[position].values[entry]) / 2e-6);
    }
  }
  const Coordinates::Description description = coordinates.describe(x);
  EXPECT_NEAR(description.log_jacobian, log_determinant(jacobian, size), 1e-6);
  EXPECT_NEAR(2 * description.parameters["p.relative_rate"][0] +
                  5 * description.parameters["q.relative_rate"][0],
              7, 1e-12);
}

TEST(Fit, GivesJukesAndCantorsDistanceAndItsError) {
  const Tree tree = parse_tree("(a,b,c);");
  const std::string same(100, 'A');
  const Alignment alignment{
      {{"a", same}, {"b", same}, {"c", std::string(20, 'C') + same.substr(20)}}};
  const Fit fitted = fit({alignment, tree, Model::parse("JC")}, tree);
  EXPECT_TRUE(fitted.converged);
  EXPECT_THAT(
      fitted.tree.lengths(),
      ::testing::ElementsAre(0, 0, ::testing::DoubleNear(-0.75 * std::log(1 - 0.8 / 3), 1e-5)));

  const std::vector<double> errors = fitted.standard_errors.value()["branch_lengths"];
  EXPECT_TRUE(std::isnan(errors[0]));
  EXPECT_NEAR(errors[2], 0.04 / (1 - 0.8 / 3), 1e-5);
  EXPECT_THAT(fitted.notes, Contains(says("At a bound", "branch_lengths[1]")));
}

TEST(Fit, GivesEachOfManyPartitionsItsOwnDistance) {
  constexpr std::size_t kGenes = 40;
  constexpr std::size_t kSites = 100;
  const Tree tree = parse_tree("(a,b,c);");
  std::vector<Partition> genes;
  for (std::size_t changes = 1; changes <= kGenes; ++changes) {
    const std::string same(kSites, 'A');
    const Alignment gene{
        {{"a", same}, {"b", same}, {"c", std::string(changes, 'C') + same.substr(changes)}}};
    const PartitionSpec spec{"gene" + std::to_string(changes), {}, Model::parse("JC")};
    genes.push_back(make_partitions(gene, tree.tip_names(), {spec})[0]);
  }
  const Fit fitted = fit(Likelihood(genes), tree, {}, {.standard_errors = false});
  EXPECT_TRUE(fitted.converged);
  for (std::size_t i = 0; i < kGenes; ++i) {
    EXPECT_NEAR(fitted.parameters[genes[i].name + ".relative_rate"][0] * fitted.tree.lengths()[2],
                -0.75 * std::log(1 - (i + 1.0) / kSites / 0.75), 1e-4);
  }
}

TEST(Fit, WhatIsNotIdentifiableHasNoErrorAndLeavesTheOthersAlone) {
  const Tree rooted = parse_tree("((a:0.1,b:0.2):0.1,(c:0.1,d:0.3):0.05);");
  const Alignment alignment = simulate(rooted, Model::parse("K80{4}"), {}, 500, 1);
  const auto errors_on = [&](const Tree& tree, const char* note) {
    const Fit fitted = fit({alignment, tree, Model::parse("GTR+FO")}, tree);
    EXPECT_THAT(fitted.notes, Contains(says(note)));
    return fitted.standard_errors.value();
  };
  const Parameters with_root = errors_on(rooted, "only on their sum");
  const Parameters without = errors_on(derooted(rooted), "that of G-T is held");

  EXPECT_TRUE(std::isnan(with_root["branch_lengths"][2]));
  EXPECT_TRUE(std::isnan(with_root["branch_lengths"][5]));
  EXPECT_NEAR(with_root["branch_lengths"][0], without["branch_lengths"][0], 1e-5);
  EXPECT_NEAR(with_root["rates"][1], without["rates"][1], 1e-3);
  EXPECT_TRUE(near(with_root["frequencies"], without["frequencies"], 1e-5));
}

TEST(Derooted, PutsTheBranchesInTheOrderOfMcmctree) {
  const Tree internal_first = derooted(parse_tree("(((a:1,b:2):3,c:4):5,(d:6,e:7):8);"));
  EXPECT_EQ(to_newick(internal_first), "((a:1,b:2):3,c:4,(d:6,e:7):13);");
  EXPECT_THAT(internal_first.lengths(), ::testing::ElementsAre(3, 1, 2, 4, 13, 6, 7));
  const Tree tip_first = derooted(parse_tree("(a:1,((b:2,c:3):4,d:5):6);"));
  EXPECT_EQ(to_newick(tip_first), "((b:2,c:3):4,d:5,a:7);");
  EXPECT_THAT(tip_first.lengths(), ::testing::ElementsAre(4, 2, 3, 5, 7));
}

}  // namespace
}  // namespace felsen
