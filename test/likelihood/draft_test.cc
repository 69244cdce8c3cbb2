// The single-precision messages, against the exact engine.
#include "src/kernels/targets.h"
#include "src/likelihood/draft_tree.h"
#include "test/support/problems.h"

namespace felsen {
namespace {

using testing::random_tree;

struct Problem {
  Problem(const std::string& model_text, int tips, std::size_t sites, std::string_view letters)
      : tree(random_tree(random, tips, 1, 3)),
        likelihood(testing::random_alignment(random, tree, sites, letters), tree,
                   Model::parse(model_text)),
        model(likelihood, likelihood.model_parameters()) {}

  const std::vector<std::string>& taxa() const {
    return likelihood.partitions()[0].patterns.taxa();
  }
  Evaluation exact(const UnrootedTree& unrooted) const {
    return likelihood.evaluate(unrooted.rooted_beside(0, taxa()), {.gradient = true});
  }

  testing::Random random{7};
  Tree tree;
  Likelihood likelihood;
  DraftModel model;
};

TEST(Draft, HasTheExactValueOnEveryBranchForEveryKindOfModelAndInstructionSet) {
  for (const std::string& target : kernels::simd_targets()) {
    kernels::use_simd_target(target);
    for (const auto& [model, letters] :
         {std::pair("GTR{1/4/2/.5/3}+FU{.1/.2/.3/.4}+I{.2}+G4{.4}", "AAAAAAAACGTRN-"),
          std::pair("LG+C10+G2", "AARNDCWX-"), std::pair("GY94+FQ+M2a", "ACG"),
          std::pair("MULTI5_MK+R3", "01234?"), std::pair("HKY{3}+F", "ACT")}) {
      Problem problem(model, 6, 45, letters);
      DraftTree draft(problem.model, UnrootedTree(problem.tree, problem.taxa()));
      const double exact = problem.likelihood.evaluate(problem.tree).log_likelihood;
      for (Port port = 0; port < draft.tree().port_count(); ++port) {
        EXPECT_NEAR(problem.model.value(draft.curve(port), draft.tree().length(port)), exact, 5e-3)
            << model << " on " << target;
      }
    }
  }
  kernels::use_simd_target(kernels::simd_targets()[0]);
}

TEST(Draft, FollowsMovesOnATreeFarBeyondTheRangeOfFloatsInAnyMemory) {
  Problem problem("K80{3}+I{.1}+G4{.3}", 300, 20, "AAAAACGT");
  DraftTree ample(problem.model, UnrootedTree(problem.tree, problem.taxa()));
  DraftTree tight(problem.model, ample.tree(), 4);
  const UnrootedTree& tree = ample.tree();
  for (int move = 0; move < 30; ++move) {
    const Port joint = 300 + static_cast<Port>(problem.random() % (tree.port_count() - 300));
    const std::vector<Port> targets = tree.preorder(tree.children(joint)[0]);
    if (targets.size() < 2) continue;
    const Port target = targets[1 + problem.random() % (targets.size() - 1)];
    for (const Link& link : tree.regraft(tree.across(joint), target)) {
      ample.link(link);
      tight.link(link);
    }
    const auto port = static_cast<Port>(problem.random() % tree.port_count());
    const double value = problem.model.value(ample.curve(port), tree.length(port));
    EXPECT_NEAR(value, problem.exact(tree).log_likelihood, 0.01);
    EXPECT_EQ(value, problem.model.value(tight.curve(port), tree.length(port)));
  }
}

TEST(Draft, PeaksWhereTheExactSlopeIsZeroUnderEachCorrection) {
  for (const char* model :
       {"K80{2}+G4{1}", "K80{2}+ASC", "K80{2}+ASC_FELS{40}", "K80{2}+ASC_STAM{30/5/0/10}"}) {
    const Tree tree = parse_tree("((a:.1,b:.1):.1,c:.1,d:.2);");
    const Alignment alignment{{{"a", "ACGTACGTAAAC"},
                               {"b", "ACGTACTTCCAG"},
                               {"c", "CAGTGTGAAATC"},
                               {"d", "CCTAGTGAACAG"}}};
    const Likelihood likelihood(alignment, tree, Model::parse(model));
    const std::vector<std::string> taxa = tree.tip_names();
    UnrootedTree unrooted(tree, taxa);
    DraftModel draft_model(likelihood, likelihood.model_parameters());
    DraftTree draft(draft_model, unrooted);
    const DraftModel::Peak peak = draft_model.peak(draft.curve(1), unrooted.length(1), 1e-9);
    unrooted.link({1, unrooted.across(1), peak.length});
    const Evaluation at = likelihood.evaluate(unrooted.rooted_beside(1, taxa), {.gradient = true});
    EXPECT_NEAR(peak.value, at.log_likelihood, 1e-3) << model;
    EXPECT_GT(unrooted.length(1), 0.01) << model;
    EXPECT_NEAR(at.gradient["branch_lengths"][0], 0, 0.05) << model;
  }
}

}  // namespace
}  // namespace felsen
