#include "src/io/partitions.h"

#include "test/support/problems.h"

namespace felsen {
namespace {

using ::testing::ElementsAre;
using testing::error_of;
using testing::says;

/// Each partition of nine sites, as "name model rate: columns".
std::vector<std::string> read(std::string_view text) {
  std::vector<std::string> lines;
  for (const PartitionEntry& entry : read_partitions(Text::of(text, "f"), 9)) {
    std::string line = fmt::format("{} {} {:.3g}: ", entry.name, entry.model, entry.relative_rate);
    for (const std::size_t column : entry.columns) line += std::to_string(column + 1);
    lines.push_back(line);
  }
  return lines;
}

TEST(Partitions, RaxmlFiles) {
  EXPECT_THAT(read("My genes\r\nGTR{1,2,3,4,5}+BU{2e+0}+G, gene 1 = 1 - 9 \\ 3, 2 # "
                   "note\r\n\r\nDNA,b=3-./3 5 8\r\n"),
              ElementsAre("gene 1 GTR{1,2,3,4,5}+G 2: 1247", "b DNA 1: 35689"));
}

TEST(Partitions, NexusFiles) {
  const std::string sets =
      "#nexus\nbegin sets; charset 'gene a' = 1-3 [note] 7; CHARSET b-2=4-6; charset c = 8-.;";
  EXPECT_THAT(read(sets), ElementsAre("gene_a  1: 1237", "b-2  1: 456", "c  1: 89"));
  EXPECT_THAT(read(sets + "charpartition * p = HKY{2}+F{.1,.2,.3,.4}: 'gene a'{1}, JC:B-2 c{2.8}; "
                          "charpartition q = x: all; end;"),
              ElementsAre("gene_a HKY{2}+F{.1,.2,.3,.4} 0.5: 1237", "part2 JC 1.4: 45689"));
  EXPECT_THAT(read("begin mrbayes; charset a = 1-4; charset b = 5-9; partition p = 2: b, a; "
                   "partition q = 1: all; set partition=p; end;"),
              ElementsAre("b  1: 56789", "a  1: 1234"));
}

TEST(Partitions, ACharsetKeepsItsGeneticCode) {
  const char* text =
      "#nexus\nbegin sets; charset a (CHARACTERS = m) = CODON2, 1-9; charpartition p = GY: a;";
  EXPECT_EQ(read_partitions(Text::of(text, "f"), 9).at(0).genetic_code, 2);
}

TEST(Partitions, FaultsAreNamedWithTheirLine) {
  const auto error = [](const char* text) { return error_of([&] { read(text); }); };
  EXPECT_THAT(error("JC, a = 1-4\nJC, b = 5-10"),
              says("f, line 2", "'b'", "past the alignment's 9"));
  EXPECT_THAT(error("JC, a = 0-4"), says("'0-4'"));
  EXPECT_THAT(error("JC, a = 4-2"), says("backwards"));
  EXPECT_THAT(error("JC, a = 1-4\\0"), says("not a range"));
  EXPECT_THAT(error("JC a 1-4"), says("MODEL, NAME = SITES"));
  EXPECT_THAT(error("#nexus\nbegin sets;\ncharset a = other.phy: 1-4;"),
              says("line 3", "file of its own"));
  EXPECT_THAT(error("#nexus\nbegin sets; end;"), says("no partitions"));
}

}  // namespace
}  // namespace felsen
