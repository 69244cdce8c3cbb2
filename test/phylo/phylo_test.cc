#include <bit>
#include <map>

#include "test/support/problems.h"

namespace felsen {
namespace {

using ::testing::ElementsAre;
using testing::error_of;
using testing::says;

TEST(Tree, TakesNodesInAnyOrderWithTheRootLast) {
  const Tree tree({4, 0, 4, 0}, {1, 2, 3, 4}, {"", "a", "c", "b", ""});
  EXPECT_THAT(tree.postorder(), ElementsAre(1, 3, 0, 2, 4));
  EXPECT_THAT(tree.branch_names(), ElementsAre("a+b", "a", "c", "b"));
  EXPECT_EQ(to_newick(tree), "((a:2,b:4):1,c:3);");
}

TEST(Tree, RefusesWhatIsNotOneTree) {
  const auto error = [](const std::vector<int>& parents, const std::vector<std::string>& labels) {
    return error_of([&] { Tree(parents, std::vector<double>(parents.size()), labels); });
  };
  EXPECT_THAT(error({3, 2, 1}, {"a", "", "", ""}), says("cycle"));
  EXPECT_THAT(error({2, 5}, {"a", "b", ""}), says("parent 5"));
  EXPECT_THAT(error({2, 2}, {"a", "a", ""}), says("'a' occurs twice"));
  EXPECT_THAT(error({2, 2}, {"a", "", ""}), says("tip 2 has no name"));
  EXPECT_THAT(error({2, 2}, {"a", "b", "", "c"}), says("one more label"));
}

TEST(SitePatterns, AreTheDistinctColumnsInOrderOfAppearance) {
  testing::Random random(1);
  const Tree tree = testing::random_tree(random, 5);
  const Alignment alignment = testing::random_alignment(random, tree, 2000, "ACGR");
  const SitePatterns patterns(alignment, {}, tree.tip_names());
  std::map<std::string, std::size_t> numbers;
  std::vector<double> counts;
  for (std::size_t site = 0; site < alignment.length(); ++site) {
    std::string column;
    for (const Sequence& sequence : alignment.sequences) column += sequence.characters[site];
    const std::size_t pattern = numbers.try_emplace(column, numbers.size()).first->second;
    counts.resize(numbers.size());
    ++counts[pattern];
    ASSERT_EQ(patterns.pattern_of_site()[site], pattern);
    const std::map<char, std::uint64_t> sets = {{'A', 1}, {'C', 2}, {'G', 4}, {'R', 5}};
    ASSERT_EQ(testing::state_set(patterns, 3, pattern), sets.at(column[3]));
  }
  EXPECT_EQ(patterns.weights(), counts);
}

/// The states that one character, or codon, stands for.
std::string states_of(const std::string& characters, const Alphabet& alphabet) {
  const std::uint64_t set = testing::state_set({{{{"a", characters}}}, alphabet, {"a"}}, 0, 0);
  std::string text;
  for (std::size_t i = 0; i < alphabet.states().size(); ++i) {
    if ((set >> i & 1U) != 0) text += (text.empty() ? "" : " ") + alphabet.states()[i];
  }
  return text;
}

TEST(Alphabet, AmbiguityCodesStandForTheirSets) {
  EXPECT_EQ(states_of("u", {}), "T");
  EXPECT_EQ(states_of("B", {}), "C G T");
  EXPECT_EQ(states_of("r", {.ambiguity_is_missing = true}), "A C G T");
  EXPECT_EQ(states_of("B", {DataType::kProtein}), "N D");
  EXPECT_EQ(states_of("?", Alphabet::standard(3)), "0 1 2");
  EXPECT_EQ(states_of("T-A", {DataType::kCodon}), "TCA TTA");
  EXPECT_EQ(states_of("T-A", {DataType::kCodon, 2}), "TCA TGA TTA");
}

TEST(Alphabet, GeneticCodesHaveTheirStops) {
  for (const auto& [code, sense] :
       std::map<int, std::size_t>{{1, 61}, {2, 60}, {4, 62}, {6, 63}, {23, 60}, {27, 64}}) {
    EXPECT_EQ((Alphabet{DataType::kCodon, code}.states().size()), sense) << code;
  }
  EXPECT_THAT(error_of([] { states_of("AAAAGAAAA", {DataType::kCodon, 2}); }),
              says("stop codon 'AGA'", "site 4"));
  EXPECT_THAT(error_of([] { states_of("AAA", {DataType::kCodon, 7}); }), says("genetic_code 7"));
  EXPECT_THAT(error_of([] { states_of("AAAA", {DataType::kCodon}); }), says("4 nucleotides"));
  EXPECT_THAT(error_of([] { states_of("AL", {}); }), says("'L' at site 2", "protein"));
}

TEST(Names, MatchExactlyThenByFirstWordOrUnderscores) {
  const Alignment alignment{
      {{"a b", "A"}, {"a_b", "C"}, {"c note", "G"}, {"d e", "T"}, {"x 1", "A"}, {"x 2", "A"}}};
  std::string warning;
  const SitePatterns patterns(alignment, {}, {"a_b", "c", "d_e"}, {},
                              [&](const std::string& text) { warning = text; });
  const auto state = [&](std::size_t taxon) {
    return std::countr_zero(testing::state_set(patterns, taxon, 0));
  };
  EXPECT_THAT((std::vector{state(0), state(1), state(2)}), ElementsAre(1, 2, 3));
  EXPECT_THAT(warning, says("left out", "'a b', 'x 1', 'x 2'"));

  const auto error = [&](const std::vector<std::string>& tips) {
    return error_of([&] { SitePatterns(alignment, {}, tips); });
  };
  EXPECT_EQ(error({"c#1", "d_e{Test}"}), "no error");
  EXPECT_EQ(error_of([] { SitePatterns({{{"'a b'", "A"}}}, {}, {"a b"}); }), "no error");
  EXPECT_THAT(error({"x"}), says("several", "'x 1', 'x 2'"));
  EXPECT_THAT(error({"d", "d e"}), says("both match"));
  EXPECT_THAT(error({"c_nota"}), says("'c_nota' has no sequence", "'c note'"));
}

}  // namespace
}  // namespace felsen
