// The general process, against one matrix exponential at a time.

#include "test/support/problems.h"

namespace felsen {
namespace {

using ad::Value;
using ad::Values;
using testing::all_near;
using testing::near;
using testing::random_tensor;

/// Three matrices for three branches and two classes. One matrix is not used.
SubstitutionProcess branch_site(const Value& matrices, const Value& rates) {
  return {.rate_matrices = matrices,
          .frequencies = ad::tensor({0.3, 0.7, 0.6, 0.4}, {2, 2}),
          .matrix = ad::indices({0, 0, 0, 2, 2, 0}, {3, 2}),
          .rates = rates,
          .weights = ad::tensor({0.25, 0.75})};
}

TEST(Process, EachBranchAndClassHasItsOwnMatrixAndRate) {
  const SubstitutionProcess own =
      branch_site(random_tensor(1, {3, 2, 2}), random_tensor(2, {3, 2}));
  const Value lengths = random_tensor(3, {3});
  const Value speeds = ad::tensor({0.5, 1.5});
  const Process process =
      own.with_categories(speeds, ad::tensor({0.5, 0.5})).with_invariant_sites(0.2).along(lengths);

  for (int branch = 0; branch < 3; ++branch) {
    for (int category = 0; category < 4; ++category) {
      const auto of_class = [&](const Value& x) { return gather(gather(x, branch), category / 2); };
      const Value length =
          gather(lengths, branch) * of_class(own.rates) * gather(speeds, category % 2) / 0.8;
      EXPECT_TRUE(
          all_near({gather(gather(process.transitions, branch), category)},
                   {transition_matrices(gather(own.rate_matrices, of_class(own.matrix)), length)}));
    }
  }
  EXPECT_TRUE(near(process.root, {0.03, 0.07, 0.03, 0.07, 0.18, 0.12, 0.18, 0.12}));
  EXPECT_TRUE(near(process.invariant, {0.105, 0.095}));
}

TEST(Process, ClassesThatShareARateAreEachSplitIntoCategories) {
  const SubstitutionProcess profiles{.rate_matrices = ad::ones({2, 2}),
                                     .frequencies = ad::tensor({0.3, 0.7, 0.6, 0.4}, {2, 2}),
                                     .weights = ad::tensor({0.25, 0.75})};
  EXPECT_TRUE(near(profiles.with_categories(ad::tensor({0.5, 1.5}), ad::tensor({0.5, 0.5})).rates,
                   {0.5, 1.5, 0.5, 1.5}));
  EXPECT_TRUE(std::isnan(profiles.with_invariant_sites(-0.1).weights.doubles()[0]));
}

TEST(Process, DerivativesInAListOfMatricesEqualDifferences) {
  const auto f = [](const Values& x) {
    return Values{branch_site(x[0], x[1]).along(x[2]).transitions};
  };
  EXPECT_EQ(ad::check_gradients(
                f, {random_tensor(1, {3, 2, 2}), random_tensor(2, {3, 2}), random_tensor(3, {3})}),
            "");
  EXPECT_THAT(testing::error_of([&] { f({ad::ones({2, 2, 2}), ad::ones({3, 2}), ad::ones({3})}); }),
              testing::says("has no matrix 2"));
}

TEST(Process, ThePublicPartsMakeTheNamedModels) {
  const Tree tree = parse_tree("(a:1,b:1);");
  const auto matrix_of = [&](const Alignment& alignment, const char* model) {
    const Likelihood likelihood(alignment, tree, Model::parse(model));
    return likelihood.process(likelihood.parameters(tree).tensors()).rate_matrices;
  };
  const ProteinMatrix wag = published_matrix("wag");
  EXPECT_TRUE(all_near(
      {reversible_rate_matrix(ad::tensor(wag.exchange_rates), ad::tensor(wag.frequencies))},
      {matrix_of({{{"a", "W"}, {"b", "Y"}}}, "WAG")}));
  EXPECT_THROW(published_matrix("GTR"), InputError);

  const Value by_position = ad::tensor({1, 1, 0, 0, 1, 0, 1, 0, 0, 1, 0, 1}, {3, 4});
  EXPECT_TRUE(all_near(
      {reversible_rate_matrix(codon_exchange_rates(3.0, 0.25), codon_frequencies(by_position))},
      {matrix_of({{{"a", "AAC"}, {"b", "CGT"}}}, "GY94{0.25,3}")}));
}

}  // namespace
}  // namespace felsen
