// Files as other programs and people leave them, each against its clean form.

#include "src/io/dates.h"
#include "src/support/limits.h"
#include "test/support/problems.h"

namespace felsen {
namespace {

using ::testing::ElementsAre;
using testing::error_of;
using testing::near;
using ::testing::Not;
using testing::says;
using testing::write_file;

class FieldInputs : public ::testing::Test {
 protected:
  double value(const std::string& alignment, const std::string& tree = "(a:0.1,b:0.2,c:0.3);",
               const std::string& model = "K80{3}") {
    const Tree read = TreeReader::from_text(tree, "t", warn).next().value();
    return Likelihood(parse_alignment(alignment, "f", warn), read, Model::parse(model), {}, warn)
        .evaluate(read)
        .log_likelihood;
  }

  std::vector<double> dates(const std::string& table, bool are_ages = false) {
    return dates_from_table(Text::of(table, "f"), {"a_1_", "b"}, are_ages).middles(warn);
  }

  std::string warnings;
  const Warn warn = [this](const std::string& text) { warnings += text + "\n"; };
};

constexpr const char* kClean = ">a\nACGTA-\n>b\nAC-TCC\n>c\nGCGTAC\n";

TEST_F(FieldInputs, AlignmentsEqualTheirCleanForm) {
  for (const char* text : {
           ">a\nACGTA*\n>b\nAC!TCC\n>c\nGCGTAC\n",
           ">a\nACGTA-\n>b\n..-.CC\n>c\nG....C\n",
           ">a\nACGTA-\n>b\nAC-TCC\n>c\nGCGTAC\n((a,\nb),c);\n",
           "# STOCKHOLM 1.0\n#=GF ID x\n\na ACG\nb AC.\n#=GR b SS ...\nc GCG\n\na ua-\nb TCC\nc "
           "TAC\n//\n",
       }) {
    EXPECT_EQ(value(text), value(kClean)) << text;
  }
  EXPECT_EQ(warnings, "");
  EXPECT_EQ(value(">a\nACGTA.\n>b\nAC.TCC\n>c\nGCGTAC\n"), value(kClean));
  EXPECT_THAT(warnings, says("dots are read as gaps"));
  EXPECT_EQ(to_newick(parse_tree(std::string(kClean) + "((a,b),c);")), "((a,b),c);");
}

TEST_F(FieldInputs, WhatIsNotOneAlignmentIsRefusedByName) {
  const auto error = [&](const char* text) { return error_of([&] { value(text); }); };
  EXPECT_THAT(error("##fileformat=VCFv4.2\n1\t14\t.\tA\tG\n"), says("line 1", "VCF is not read"));
  EXPECT_THAT(error("#CHROM\tPOS\n1\t14\t.\tA\tG\n"), says("VCF is not read"));
  EXPECT_THAT(error("# STOCKHOLM 1.0\na A\na C\n//"), says("line 3", "second sequence"));
  EXPECT_THAT(error("# STOCKHOLM 1.0\na A\n//\n# STOCKHOLM 1.0\n"), says("second alignment"));
}

TEST_F(FieldInputs, OnlyAFinalStopIsMissingData) {
  const auto codons = [&](const std::string& b) {
    return value(">a\nATGAAACCC\n>b\n" + b + "\n>c\nATGAAGCCA\n", "(a:0.1,b:0.2,c:0.3);",
                 "GY{1,2}+FQ");
  };
  EXPECT_DOUBLE_EQ(codons("ATGTAA---"), codons("ATG------"));
  EXPECT_THAT(warnings, says("final stop codon", "'b'"));
  EXPECT_THAT(error_of([&] { codons("ATGTAACCC"); }), says("'b'", "stop codon 'TAA' at site 4"));
}

TEST_F(FieldInputs, TreesEqualTheirCleanForm) {
  for (const char* tree :
       {"(((a:0.1,b:0.2,c:0.3)));", "(((a:0.1)),b:0.2,(c:0.3));", "(((a):0.1,b:0.2,c:0.3))root;",
        "(A:0.1,B:0.2,C:0.3);", "3 1\n(1:0.1,2:0.2,3:0.3);"}) {
    EXPECT_EQ(value(kClean, tree), value(kClean)) << tree;
  }
  EXPECT_EQ(parse_tree("(((a:1):2,b:3):4);").branch_count(), 4);
  EXPECT_EQ(value(kClean, "(a:0.1,b:-1e-15,c:0.3);"), value(kClean, "(a:0.1,b:0,c:0.3);"));
  EXPECT_THAT(warnings, says("taken as 0", "'b'"));
  EXPECT_THAT(error_of([&] { value(kClean, "(a:0.1,b:-1e-9,c:0.3);"); }), says("negative"));
}

TEST_F(FieldInputs, NamesThatIqTreeRewroteMatchUnlessTheyClash) {
  const std::string file = ">a(1)\nACGTA-\n>b:é x\nAC-TCC\n>c\nGCGTAC\n";
  EXPECT_EQ(value(file, "(a_1_:0.1,b___:0.2,c:0.3);"), value(kClean));
  const auto error = [&](const std::string& text, const char* tree) {
    return error_of([&] { value(text, tree); });
  };
  EXPECT_THAT(error(file + ">a+1+\nAAAAAA", "(a_1_:1,c:1);"), says("'a(1)', 'a+1+'"));
  EXPECT_THAT(error(file, "(a+1+:1,c:1);"), says("has no sequence"));
  EXPECT_THAT(error(file, "(1:1,3:1);"), says("all the numbers"));
  EXPECT_THAT(error(file, "(zebra:1,c:1);"), Not(says("nearest")));
}

TEST_F(FieldInputs, TooManyTaxaAreRefusedBeforeTheyAreStored) {
  std::string fasta;
  std::string newick = "(";
  for (std::size_t i = 0; i <= limits::kTaxa; ++i) {
    fasta += ">\n";
    newick += ",";
  }
  EXPECT_THAT(error_of([&] { parse_alignment(fasta); }), says("over 10000000 taxa"));
  EXPECT_THAT(error_of([&] { parse_tree(newick); }), says("over 10000000 taxa"));
}

TEST_F(FieldInputs, DatesMayBeRangesOrHaveTheMonthInLetters) {
  for (const char* text :
       {"02-Jul-2003", "2 July 2003", "Jul 2nd, 2003", "02JUL2003", "[2003.1:2003.9]",
        "2003-07-01/2003-07-03", "2002/2004", "[2002 TO 2004]", "Jan-2003/Dec-2003"}) {
    EXPECT_NEAR(parse_date(text).middle(), 2003.5, 1e-12) << text;
  }
  EXPECT_NEAR(parse_date("Feb-2003").middle(), 2003 + 45.0 / 365, 1e-12);
  EXPECT_NEAR(parse_date("2003/02").middle(), 2003 + 45.0 / 365, 1e-12);
  EXPECT_THAT(error_of([] { parse_date("2004/2003"); }), says("backwards"));
  EXPECT_THAT(error_of([] { parse_date("02-Jul-03"); }), says("four digits"));
  EXPECT_THAT(error_of([] { parse_date("31 Apr 2003"); }), says("calendar has no"));
  EXPECT_TRUE(near(dates("A(1) 2 Jul 2003\nb [2001 TO 2002]"), {2003.5, 2002}));
}

TEST_F(FieldInputs, ABareYearCountsWholeAmongCalendarDates) {
  EXPECT_TRUE(near(dates("a_1_,2003.25\nb,2001"), {2003.25, 2001}));
  EXPECT_EQ(warnings, "");
  EXPECT_TRUE(near(dates("a_1_,2003-07-02\nb,2001\nB,1990"), {2003.5, 2001.5}));
  EXPECT_THAT(warnings, says("middle", "'b'"));
  EXPECT_TRUE(near(dates("a_1_,41234\nb,41000"), {41234, 41000}));
  EXPECT_THAT(warnings, says("serial date"));
}

TEST_F(FieldInputs, AgesCountBackUnlessThereAreDates) {
  EXPECT_TRUE(near(dates("name,age\na_1_,41000\nb,[10:20]"), {-41000, -15}));
  EXPECT_TRUE(near(dates("name,Age (years)\na_1_,10\nb,20"), {-10, -20}));
  EXPECT_TRUE(near(dates("a_1_,3\nb,2001", true), {-3, -2001}));
  EXPECT_TRUE(near(dates("name,age,when\na_1_,41,2003.5\nb,7,2001.5"), {2003.5, 2001.5}));
  EXPECT_THAT(warnings, Not(says("serial")));
}

TEST_F(FieldInputs, CharsetsMayNameTheirOwnFilesAndLeaveSitesOut) {
  write_file("one gene.fasta", ">a first\nACGT\n>b\nAC-A\n>C\nGCGA\n");
  write_file("two.phy", "2 3\nc TAC\na TA-\n");
  Alignment alignment;
  const std::vector<PartitionSpec> specs = read_partitions(
      write_file(
          "p.nex",
          "#nexus\nbegin sets; charset x = 'one gene.fasta': 1-3; charset y = two.phy: DNA, *;"),
      alignment, {"a", "b", "c"}, Model::parse("K80{3}"));
  EXPECT_THAT(columns_left_out(specs, alignment.length()), ElementsAre(3));
  const Tree tree = parse_tree("(a:0.1,b:0.2,c:0.3);");
  const Likelihood likelihood(make_partitions(alignment, tree.tip_names(), specs, warn));
  EXPECT_THAT(warnings, says("in no partition are left out: 4"));
  EXPECT_NEAR(likelihood.evaluate(tree).log_likelihood,
              value(">a\nACGTA-\n>b\nAC----\n>c\nGCGTAC\n"), 1e-12);
}

}  // namespace
}  // namespace felsen
