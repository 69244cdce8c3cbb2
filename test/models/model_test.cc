#include "src/models/site_model.h"
#include "test/support/problems.h"

namespace felsen {
namespace {

using testing::all_near;
using testing::error_of;
using testing::near;
using testing::says;

SubstitutionProcess rates_of(const std::string& text,
                             const std::vector<double>& counts = {1, 2, 3, 4}) {
  const Model model = Model::parse(text, ::testing::TempDir());
  return SiteModel(model, model.alphabet_for({}), {[&] { return counts; }}, {}).initial_process();
}

ad::Values parts_of(const std::string& text) {
  const SubstitutionProcess parts = rates_of(text);
  return {parts.rate_matrices, parts.frequencies, parts.rates, parts.weights};
}

TEST(ModelStrings, SpellingsOfOneModelAgree) {
  const std::vector<std::vector<std::string>> groups = {
      {"JC", "jc69", "K2P{1}", "F81+FQ", "SYM{2/2/2/2/2/2}", "GTR{1,1,1,1,1}+FE", "UNREST",
       "UNREST+FO", "JC{1}", "MULTI4_MK"},
      {"HKY{3}+F", "HKY85{2/6}+FC", "K80{3}+FO", "TN{3,3}", "TN93{1/3/3}",
       " GTR{1/3/1/1/3/1} + FU{.1/.2/.3/.4}", "hky{3e+0}+F{.1,.2,.3,.4}"},
      {"TN93{2/5}", "GTR{1/2/1/1/5/1}"},
      {"F84{1.2}", "TN93{4/3}"},
      {"K3P{2,3}", "K81{1/2/3}", "TPM1{2,3}", "K3Pu{2,3}+FQ", "SYM{1/2/3/3/2/1}"},
      {"K3Pu{2,3}", "K81uf{2,3}", "K3P{2,3}+F", "GTR{1/2/3/3/2/1}"},
      {"TPM2u{2,3}", "GTR{2/3/2/1/3/1}"},
      {"TPM3{2,3}", "SYM{2/3/1/2/3/1}"},
      {"TIM{2,3,4}", "TIM1{2/4/6/8}", "GTR{1/2/3/3/4/1}"},
      {"TIM2e{2,3,4}", "SYM{2/3/2/1/4/1}"},
      {"TIM3{2,3,4}", "GTR{2/3/1/2/4/1}"},
      {"TVM{2,3,4,5}", "TVMef{2,3,4,5}+FO", "GTR{2/3/4/5/3/1}"},
      {"JC+G{0.5}+I{0.2}", "JC+IU{0.2}+G4m{0.5}"},
      {"JC+GA3{2}", "JC+G3a{2}"},
      {"JC+R2{1/3}{0.4/0.6}", "JC+R{0.4,2,0.6,6}"},
      {"JTT", "jones"},
      {"JC2", "BIN{1}+FQ"},
  };
  for (const std::vector<std::string>& group : groups) {
    for (const std::string& text : group) {
      EXPECT_TRUE(all_near(parts_of(text), parts_of(group[0]))) << text;
    }
  }
}

TEST(ModelStrings, BracesHoldTheirValues) {
  const Model model = Model::parse("HKY{2}+FO+I+G8{0.5}+ASC_LEWIS");
  EXPECT_THAT(model.held, ::testing::ElementsAre("kappa", "shape"));
  EXPECT_TRUE(model.frequencies == Frequencies::kEstimate && model.has_invariant &&
              model.has_lewis_correction);
  EXPECT_EQ(model.categories, 8);
  EXPECT_TRUE(Model::parse("Mkv").has_lewis_correction);
  EXPECT_EQ(Model::parse("WAGF").frequencies, Frequencies::kEmpirical);
}

TEST(Models, BadOnesAreRefusedWithTheCause) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"HYK", "nearest is 'HKY'"},
      {"GTR+Z", "+Z is not known"},
      {"GTR++G", "no name"},
      {"GTR+G{0.5", "not closed"},
      {"GTR+G{x}", "'x'"},
      {"GTR+G{}", "empty"},
      {"GTR+G+R3", "twice"},
      {"GTR+G1000000000", "categories"},
      {"GTR{1/2}", "rates must be 6 numbers"},
      {"JC{2}", "no values"},
      {"JC+R4{1/2/3/4}", "in turn"},
      {"HKY{-1}", "kappa must not be negative"},
      {"HKY+FU{.5/.5/.5/.5}", "sum to 1"},
      {"JC+I{1}", "below 1"},
      {"JC+G{0}", "above 0"},
      {"JC+G{1e300}", "shape must be from"},
      {"HKY+F3X4", "for codons"},
      {"MULTI4_MK+F", "no frequencies"},
      {"SYM{0/0/0/0/0/0}", "no substitution process"},
      {"F81+FU{1/0/0/0}", "no substitution process"},
      {"JC+R2{0/0}{.5/.5}", "mean 1"},
      {"missing.dat", "missing.dat"},
  };
  for (const auto& [text, cause] : cases) {
    EXPECT_THAT(error_of([&, &t = text] { rates_of(t); }), says(cause)) << text;
  }
}

TEST(Models, CodonRatesFollowTheGeneticCode) {
  const std::vector<std::string> codons = Alphabet{DataType::kCodon}.states();
  const SubstitutionProcess parts = rates_of("GY94{0.25,3}+FQ");
  const auto rate = [&](const char* from, const char* to) {
    const auto at = [&](const char* codon) {
      return std::ranges::find(codons, codon) - codons.begin();
    };
    return parts.rate_matrices.doubles()[at(from) * 61 + at(to)];
  };
  const double unit = rate("CCA", "CCC");
  EXPECT_TRUE(near({rate("CCA", "CCG"), rate("CCA", "ACA"), rate("CCA", "CTA"), rate("CCA", "CGG")},
                   {3 * unit, 0.25 * unit, 0.75 * unit, 0}));
}

TEST(Models, CodonFrequenciesAreProductsOverPositions) {
  const Alphabet alphabet{DataType::kCodon};
  const std::vector<double> counts =
      count_states(SitePatterns({{{"a", "AAAAACCAA---ANA"}}}, alphabet, {"a"}));
  const auto first_two = [&](const char* model) {
    return gather(rates_of(model, counts).frequencies, ad::arange(2));
  };
  EXPECT_TRUE(near(first_two("GY94"), {4.0 / 9, 2.0 / 9}));
  EXPECT_TRUE(near(first_two("GY94+F1X4"), {343.0 / 729, 98.0 / 729}));
  EXPECT_TRUE(near(first_two("GY94+F"), {1.0 / 3, 1.0 / 3}));
}

TEST(Models, APamlFileHasTheLowerTriangleThenTheFrequencies) {
  std::string text;
  for (int i = 1; i <= 190; ++i) text += std::to_string(i) + " ";
  for (int i = 0; i < 20; ++i) text += i < 10 ? "\r\n0.04" : " 0.06";
  testing::write_file("own.dat", text + "\nA R N D ... and a note");
  const ad::Value q = rates_of("own.dat").rate_matrices;
  const auto rate = [&](int i, int j) { return q.doubles()[i * 20 + j] / q.doubles()[20]; };
  EXPECT_TRUE(near({rate(2, 0), rate(2, 1), rate(0, 3), rate(18, 19)}, {2, 3, 4, 190 * 1.5}));
  testing::write_file("short.dat", "1 2\n3");
  EXPECT_THAT(error_of([] { rates_of("short.dat"); }), says("short.dat, line 2", "3 of the 190"));
}

TEST(Models, TheAlphabetComesFromTheFileOrTheModel) {
  Alignment protein{{{"a", "ARND"}}, "p.nex", DataType::kProtein};
  EXPECT_EQ(Model::parse("GTR").alphabet_for(protein).type, DataType::kProtein);
  EXPECT_THAT(error_of([&] { Model::parse("HKY").alphabet_for(protein); }),
              says("p.nex", "protein", "HKY"));
  std::string warning;
  EXPECT_EQ(Model::parse("Mk")
                .alphabet_for({{{"a", "0?31"}}}, [&](const std::string& text) { warning = text; })
                .symbols,
            "0123");
  EXPECT_THAT(warning, says("number of states", "4"));
  EXPECT_THAT(error_of([] { Model::parse("Mk").alphabet_for({{{"a", "ACGT"}}}); }),
              says("give its type"));
}

}  // namespace
}  // namespace felsen
