#include "test/support/problems.h"

namespace felsen {
namespace {

using ::testing::ElementsAre;
using testing::says;

/// Each tree as Newick without internal labels, or its error; then any warning.
std::vector<std::string> read_all(std::string_view text) {
  std::vector<std::string> results;
  TreeReader reader = TreeReader::from_text(
      text, "f", [&](const std::string& warning) { results.push_back(warning); });
  while (true) {
    try {
      const std::optional<Tree> tree = reader.next();
      if (!tree) return results;
      std::vector<std::string> labels = tree->labels();
      for (int node = 0; node <= tree->root(); ++node) {
        if (!tree->is_tip(node)) labels[node].clear();
      }
      results.push_back(to_newick(Tree(tree->parents(), tree->lengths(), labels)));
    } catch (const InputError& error) {
      results.emplace_back(error.what());
    }
  }
}

constexpr const char* kClean = "((a:0.1,b:0.2):0.3,'c d':0.4);";

TEST(Newick, NamesThatIqTreeReadsOnlyWithoutQuotesHaveNone) {
  const std::string text = "((A/Ohio-1|2001,'a b')95/0.9,-,'c,d');";
  EXPECT_EQ(to_newick(parse_tree(text)), text);
}

TEST(Trees, EverySpellingReadsLikeItsCleanTwin) {
  for (const char* text : {
           "( (a : 1e-1 ,\r\n b:+.2 ) : 0.3,\n\"c d\" :4E-1 ) ;\n\n",
           "((a:0.1,b:0.2)95/100:0.3,c d:0.4)root:0.7",
           "[&R] ((a[&x={1,2},s=\"];\"]:[&r=1]0.1,b:0.2[&&NHX:S=b])'>.1<.2':0.3[98],'c d':0.4);",
           "My tree (final)\n 3 1\n((a #1:0.1,b:0.2 #2) $1:0.3{4},'c d':0.4);\n// end of "
           "file\n(junk;",
           "Primates (cytb); March\n((a '#1':0.1,b:0.2):0.3,'c d':0.4)\n:0.0;\nNotes: by us; "
           "(2020)\n/ or ((a,b),c);",
           "tree1 = ((a:0.1,b:0.2):0.3,'c d':0.4);\nMade in March\n",
           "#NEXUS\nbegin data; matrix a AC; end;\nbegin trees; translate 1 a, 2 b, 3 'c d',;\n"
           "tree * best [p=1] = [&U] ((1:0.1,2:0.2)3:0.3,3:0.4);",
           "#NEXUS\nbegin taxa; taxlabels b a 'c d'; end; begin trees; utree "
           "t=((2:0.1,b:0.2):0.3,3:0.4); end;",
       }) {
    EXPECT_THAT(read_all(text), ElementsAre(kClean)) << text;
  }
}

TEST(Trees, NodesAreNumberedAsTheyEndAndNamesAreKept) {
  const Tree tree = parse_tree("#NEXUS\nbegin trees; tree 'it''s' = (x#1,(it's,03)up,'(:;,[)');");
  EXPECT_EQ(tree.name(), "it's");
  EXPECT_THAT(tree.labels(), ElementsAre("x#1", "it's", "03", "up", "(:;,[)", ""));
  EXPECT_THAT(tree.parents(), ElementsAre(5, 3, 3, 5, 5));
}

TEST(Trees, OneThatIsBadDoesNotLoseTheOthers) {
  EXPECT_THAT(
      read_all("(a,b);\n((a,b);\n(a:x,'b;');\n(a,a);\n(a,b));\n('a,b);\n(a:0,5,b:1);\n(a:1 "
               "b);\n(c,d)\n(e,f)"),
      ElementsAre("(a,b);", says("f, line 2", "1 of its parentheses"),
                  says("line 3", "'x' after 'a'"), says("line 4", "twice"),
                  says("line 5", "follows"), says("line 6", "quote"),
                  says("line 7", "decimal comma"), says("line 8", "a comma"), "(c,d);", "(e,f);"));
}

TEST(Trees, NoneIsPassedOverInSilence) {
  std::string wide = "gene\t(";
  for (int i = 0; i < 600; ++i) wide += "(t" + std::to_string(i) + ":1)95:1,";
  EXPECT_THAT(read_all(wide + "u:1);\n// second\n\xEF\xBB\xBF(a,b);"),
              ElementsAre(says("t599"), "(a,b);"));
  EXPECT_THAT(read_all("(a,b);\n(a:1,(b:0.\n(c,d);"),
              ElementsAre("(a,b);", says("comma"), "(c,d);"));
  EXPECT_THAT(read_all("(a,b);\n(a[,b);\n(c,d);\n(e,f);"),
              ElementsAre("(a,b);", says("line 2", "never closed")));
  EXPECT_THAT(read_all("#NEXUS\nbegin taxa; taxlabels a b; end; begin trees; translate 1 b, 2 a; "
                       "tree x = (1,2); end;"
                       "begin trees; tree y = (1,2); end;"),
              ElementsAre("(b,a);", "(a,b);"));
}

TEST(Trees, TheUnfinishedTreeOfARunIsLeftOut) {
  const std::string start = "#NEXUS\nbegin trees;\ntree one = (a,b);\n";
  for (const char* rest : {"tree two = (a:0.", "tree two = (a:1e", "tree two [&lnP=", "tree t"}) {
    EXPECT_THAT(read_all(start + rest), ElementsAre("(a,b);", says("line 4", "not complete")))
        << rest;
  }
  EXPECT_THAT(read_all("(a:0.1,"), ElementsAre(says("parentheses open")));
  EXPECT_THAT(read_all(">a\nACGT\n"), ElementsAre(says("no Newick or NEXUS tree")));
}

std::string awkward_name(testing::Random& random, std::size_t serial) {
  const std::vector<std::string> pieces = {"'", "\"", " ", "_", "(",    ")",   "[", "]",  ":",
                                           ";", ",",  "#", "$", "{",    "=",   "é", "猿", "\t",
                                           "0", "-",  "a", ">", "\xE9", "end", "\\"};
  std::string name;
  for (std::size_t i = random() % 5; i > 0; --i) name += pieces[random() % pieces.size()];
  return name.insert(random() % 2 == 0 ? 0 : name.size(), "n" + std::to_string(serial) + "n");
}

TEST(RoundTrip, WritingThenReadingGivesTheSameTreeAndAlignment) {
  testing::Random random(1);
  for (int trial = 0; trial < 300; ++trial) {
    const Tree shape = testing::random_tree(random, 2 + trial % 9, 1, 4);
    std::vector<std::string> labels;
    std::vector<double> lengths;
    for (int node = 0; node <= shape.root(); ++node) labels.push_back(awkward_name(random, node));
    for (const double length : shape.lengths()) {
      lengths.push_back(std::ldexp(length, static_cast<int>(random() % 200) - 100));
    }
    const Tree tree(shape.parents(), lengths, labels);
    const Tree back = parse_tree(to_newick(tree));
    ASSERT_EQ(back.root(), tree.root());
    for (int place = 0; place < tree.root(); ++place) {
      const int node = tree.postorder()[place];
      ASSERT_EQ(back.labels()[place], labels[node]);
      ASSERT_EQ(back.lengths()[place], lengths[node]);
      ASSERT_EQ(back.labels()[back.parents()[place]], labels[tree.parents()[node]]);
    }

    Alignment alignment = testing::random_alignment(random, tree, 1 + trial, "ACgt-?N01");
    const auto expect_back = [&](const std::string& text) {
      const Alignment read = parse_alignment(text);
      EXPECT_TRUE(std::ranges::equal(read.sequences, alignment.sequences,
                                     [](const Sequence& a, const Sequence& b) {
                                       return a.name == b.name && a.characters == b.characters;
                                     }))
          << text;
    };
    expect_back(to_nexus(alignment));
    for (Sequence& sequence : alignment.sequences) sequence.name = ">" + sequence.name + ";";
    expect_back(to_fasta(alignment));
  }
}

TEST(RoundTrip, WhatAFormatCannotHoldIsRefused) {
  EXPECT_THAT(testing::error_of([] { to_fasta({{{"a\n>b", "A"}}}); }), says("cannot hold"));
  EXPECT_THAT(testing::error_of([] { to_newick(Tree({1}, {1}, {"a\nb", ""})); }),
              says("line break"));
}

}  // namespace
}  // namespace felsen
