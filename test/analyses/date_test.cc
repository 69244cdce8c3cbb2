// Dating, against the exact sampler, closed forms and simulated truth.
#include <cmath>
#include <ranges>

#include "src/analyses/date/regression.h"
#include "src/analyses/date/time_chain.h"
#include "src/phylo/lengths.h"
#include "test/support/problems.h"

namespace felsen {
namespace {

using testing::error_of;
using testing::says;

/// Simulated at 0.003 substitutions per site and year, from a root in 1999.3.
struct Example {
  Dating dated(const DateOptions& options) const { return date(partitions, dates, options); }

  Tree tree = read_tree("data/dated.nwk");
  std::vector<Partition> partitions = make_partitions(
      read_alignment("data/dated.fasta"), tree.tip_names(), {{.model = Model::parse("K80{4}")}});
  DateRanges dates = read_date_ranges("data/dates.csv", tree.tip_names());
};

TEST(Date, AgreesWithTheExactSampler) {
  const Example example;
  const Dating dating = example.dated({.tree = example.tree, .root = {Rooting::kKeep}});
  const Clock clock{"strict", read_dates("data/dates.csv", example.tree.tip_names())};
  const Sample sampled = sample(Likelihood(example.partitions), example.tree, {clock},
                                {{.chains = 1, .warmup = 200, .draws = 500}});
  for (const auto& [name, own] : {std::pair("clock_rate", dating.intervals.at("clock_rate")[0]),
                                  std::pair("root_date", dating.date_intervals.back())}) {
    const Summary& exact = sampled.summaries.at(name)[0];
    EXPECT_NEAR(own.low, exact.q025, 0.7 * exact.sd) << name;
    EXPECT_NEAR(own.high, exact.q975, 0.7 * exact.sd) << name;
  }
}

TEST(Date, FindsTheTreeTheRootAndTheDatesThatAreWrongOrUnknown) {
  Example example;
  const DateRanges truth = example.dates;
  example.dates["elm"] = {truth.at("elm").low - 30, truth.at("elm").low - 30};
  example.dates["fir"] = {truth.at("fir").low - 0.2, truth.at("fir").low + 0.8};
  example.dates.erase("cedar");
  const Dating dating = example.dated({});
  EXPECT_TRUE(dating.has_signal);
  EXPECT_TRUE(dating.intervals.at("clock_rate")[0].contains(0.003));
  EXPECT_TRUE(dating.date_intervals.back().contains(1999.3));
  EXPECT_EQ(dating.outliers, std::vector<std::string>{"elm"});
  ASSERT_EQ(dating.tip_dates.size(), 3);
  for (int node = 0; node < dating.tree.root(); ++node) {
    const std::string& name = dating.tree.labels()[node];
    if (!dating.tip_dates.contains(name)) continue;
    const auto [low, high] = dating.date_intervals[node];
    EXPECT_LT(high - low, 8) << name;
    EXPECT_NEAR(dating.tip_dates.at(name), truth.at(name).low, 0.75 * (high - low)) << name;
  }
  const std::vector<double> depths = depths_of(dating.tree, dating.tree.lengths());
  for (std::size_t node = 0; node < depths.size(); ++node)
    EXPECT_NEAR(dating.dates.back() + depths[node], dating.dates[node], 1e-9);
}

TEST(Date, TakesEveryCoalescentARelaxedClockAKnownRateAndACalibration) {
  const Example example;
  const auto root_under = [&](const PosteriorOptions& model) {
    return example.dated({.tree = example.tree, .model = model}).date_intervals.back();
  };
  for (const TreePrior& prior : {TreePrior{"exponential_coalescent"}, TreePrior{"skyglide"},
                                 TreePrior{"skygrid", {{"cutoff", 20}}}}) {
    EXPECT_TRUE(root_under({.tree_prior = prior}).contains(1999.3)) << prior.model;
  }
  EXPECT_TRUE(root_under({.clock = Clock{"relaxed"}}).contains(1999.3));
  EXPECT_LT(
      root_under({.priors = {{"clock_rate", {Distribution::kUniform, {0.001, 0.0015}}}}}).high,
      1999);
  const Interval calibrated = root_under(
      {.calibrations = {{example.tree.tip_names(), {Distribution::kUniform, {30, 31}}}}});
  const double present =
      std::ranges::max(example.dates | std::views::values, {}, &Interval::low).low;
  EXPECT_GE(calibrated.low, present - 31);
  EXPECT_LE(calibrated.high, present - 30);
}

TEST(Date, GivesNoConfidentDateWithoutASignal) {
  Example example;
  for (int i = 0; auto& [name, range] : example.dates)
    range.low = range.high = 2000 + 0.01 * (i++ % 2);
  const Dating dating = example.dated({.tree = example.tree});
  EXPECT_FALSE(dating.has_signal);
  EXPECT_EQ(dating.date_intervals.back().low, -kInfinity);
  for (auto& [name, range] : example.dates) range = {2000, 2000};
  EXPECT_THAT(error_of([&] { example.dated({.tree = example.tree}); }), says("one date"));
}

TEST(Date, GivesNoIntervalsIfItIsInterruptedEarly) {
  const Example example;
  bool is_drawing = false;
  const Dating dating = date(example.partitions, example.dates, {.tree = example.tree},
                             {.progress = [&](const std::string& activity,
                                              double) { is_drawing = activity == "drawing dates"; },
                              .is_cancelled = [&] { return is_drawing; }});
  EXPECT_FALSE(dating.has_signal);
  EXPECT_EQ(dating.date_intervals.back().high, kInfinity);
  EXPECT_EQ(dating.intervals.at("clock_rate")[0].high, kInfinity);
  EXPECT_THAT(to_summary(dating), says("interrupted"));
  EXPECT_THAT(to_html(dating, ""), says("interrupted too early"));
  EXPECT_THAT(to_html(dating, ""), ::testing::Not(says("central 95%")));
}

TEST(Date, SaysWhenPriorsAndDatesDisagree) {
  Example example;
  const auto notes_under = [&](const PosteriorOptions& model) {
    return ::testing::PrintToString(example.dated({.tree = example.tree, .model = model}).notes);
  };
  const std::vector<std::string> all = example.tree.tip_names();
  EXPECT_THAT(
      error_of([&] { notes_under({.calibrations = {{all, {Distribution::kUniform, {1, 2}}}}}); }),
      says("at most 2"));
  EXPECT_THAT(error_of([&] { notes_under({.fixed = {"clock_rate"}}); }), says("no value"));
  EXPECT_THAT(error_of([&] { notes_under({.tree_prior = TreePrior{"yule"}}); }),
              says("one exact date"));
  EXPECT_THAT(notes_under({.values = {{"clock_rate", {0.001}}}, .fixed = {"clock_rate"}}),
              says("the dates alone suggest 0.00"));

  example.dates.erase("maple");  // The youngest.
  EXPECT_THAT(notes_under({.calibrations = {{all, {Distribution::kNormal, {19, 1}}}}}),
              says("latest trusted date", "too early for 'maple'"));
  for (int i = 0; auto& [name, range] : example.dates) range.low = range.high = 2000 + 7 * i++ % 15;
  EXPECT_THAT(notes_under({.priors = {{"clock_rate", {Distribution::kLognormal, {-7, 6}}}}}),
              says("no temporal signal"));
}

TEST(Date, TipsOfOneDateTakeYuleAndAKnownRate) {
  const Tree truth = parse_tree("(((a:1,b:1):2,c:3):2,(d:4,e:4):1);");
  std::vector<double> lengths = truth.lengths();
  for (double& length : lengths) length *= 0.01;
  DateRanges dates;
  for (const std::string& name : truth.tip_names()) dates[name] = {2020, 2020};
  const Dating dating =
      date(make_partitions(testing::simulated(truth.with_lengths(lengths), "JC", 20'000, 1),
                           truth.tip_names(), {{.model = Model::parse("JC")}}),
           dates,
           {.model = {.tree_prior = TreePrior{"yule"},
                      .values = {{"clock_rate", {0.01}}},
                      .fixed = {"clock_rate"}}});
  EXPECT_TRUE(dating.has_signal);
  EXPECT_NEAR(dating.dates.back(), 2015, 0.3);
}

TEST(Date, ItsTableGivesEachAwkwardNameItsOwnDate) {
  Example example;
  Dating dating = example.dated({.tree = example.tree});
  const std::vector<std::string> names = {"-A1", "=C", "x\"1", "x_1", "first word"};
  std::vector<std::string> labels = dating.tree.labels();
  std::map<std::string, double> wanted;
  for (int node = 0; wanted.size() < names.size(); ++node) {
    if (dating.tree.is_tip(node)) wanted[labels[node] = names[wanted.size()]] = dating.dates[node];
  }
  dating.tree = Tree(dating.tree.parents(), dating.tree.lengths(), labels);
  EXPECT_EQ(read_dates(testing::write_file("nodes.tsv", dates_table(dating)), names), wanted);
  EXPECT_EQ(read_dates("data/dates.csv", {"alder Zika virus", "birch"}).at("alder Zika virus"),
            example.dates.at("alder").low);
}

TEST(Fit, NamesATipThatLiesFarFromTheLine) {
  const Example example;
  Clock clock{"strict", read_dates("data/dates.csv", example.tree.tip_names())};
  clock.dates["elm"] -= 15;
  std::string heard;
  fit(Likelihood(example.partitions), example.tree, {clock}, {},
      {[&](const std::string& text) { heard += text; }});
  EXPECT_THAT(heard, says("perhaps misdated: 'elm';"));
}

// With a rate near zero the changes say nothing, and the chain must draw from the tree prior.
TEST(TimeChain, DrawsKingmansTreesFromIdenticalSequences) {
  constexpr int kSweeps = 20'000;
  const Tree tree = parse_tree("(((a:1,b:1):1,c:2):1,d:3);");
  const Likelihood likelihood({{{"a", "AC"}, {"b", "AC"}, {"c", "AC"}, {"d", "AC"}}}, tree,
                              Model::parse("JC"));
  TimeStart start{{likelihood, tree.with_lengths(std::vector<double>(6)), {}},
                  0,
                  std::vector<TipTime>(4, {Interval{0, 0}}),
                  {Clock(),
                   TreePrior(),
                   {{"clock_rate", {0.01}}, {"population_size", {1}}},
                   {},
                   {},
                   {"clock_rate", "population_size"}}};
  for (int height = 0; const int node : start.genealogy.inner_nodes())
    start.genealogy.nodes[node].height = ++height;
  TimeChain chain(likelihood, start, true, 1);
  double heights = 0;
  double balanced = 0;
  for (int sweep = 0; sweep < kSweeps; ++sweep) {
    chain.sweep(sweep < 100);
    const Genealogy::Node& root = chain.state().genealogy.nodes.back();
    heights += root.height;
    balanced += std::ranges::min(root.children) >= 4 ? 1 : 0;
  }
  // While there are k lineages, they merge at the rate of their pairs, and change at 0.02 k.
  EXPECT_NEAR(heights / kSweeps, 1 / 6.08 + 1 / 3.06 + 1 / 1.04, 0.06);
  EXPECT_NEAR(balanced / kSweeps, 1.0 / 3, 0.02);
}

TEST(Ancestors, HaveTheStatesOfHighestPosterior) {
  testing::Random random(3);
  const Tree tree = testing::random_tree(random, 7);
  const Likelihood likelihood(
      make_partitions(testing::random_alignment(random, tree, 30), tree.tip_names(),
                      {{"one", parse_columns("1-20\\2", 30), Model::parse("HKY{3}+I{0.2}+G4{0.7}")},
                       {"two", parse_columns("2-30\\2", 30), Model::parse("GTR{1,2,3,4,5}"), 2}}));
  const Ancestors ancestors = reconstruct_ancestors(Posterior(likelihood, tree));
  const Evaluation exact = likelihood.evaluate(tree, {.ancestral_states = true});
  for (std::size_t row = 0; const int node : tree.postorder()) {
    if (tree.is_tip(node)) continue;
    std::string wanted(30, '?');
    for (const auto& [column, partition, site] : likelihood.sites()) {
      const std::size_t sites = partition == 0 ? 10 : 15;
      const auto own =
          std::span(exact.sites[partition].ancestral_states).subspan(4 * (row * sites + site), 4);
      wanted[column - 1] = "ACGT"[std::ranges::max_element(own) - own.begin()];
    }
    EXPECT_EQ(ancestors.sequences[node], wanted);
    ++row;
  }
}

// Set free together, its tips would drift off together, and all be named as outliers.
TEST(Regression, TrustsACladeThatLiesOffTheLineButNoLoneTip) {
  const Tree tree = testing::ladder(30, 1);
  const std::vector<std::string> tips = tree.tip_names();
  DateRanges all;
  for (const std::string& name : tips) all[name] = {2000, 2000};
  DateRanges but_one = all;
  but_one.erase(tips[3]);
  DateRanges on_line = but_one;
  for (int i = 15; i < 22; ++i) on_line.erase(tips[i]);
  EXPECT_THAT(with_far_clades(tree, middle_dates(tree, all), middle_dates(tree, on_line)),
              ::testing::Pointwise(::testing::NanSensitiveDoubleEq(), middle_dates(tree, but_one)));
}

TEST(Rooting, KeepsThePathsBetweenTipsAndFindsTheRootOfAPerfectClock) {
  testing::Random random(2);
  const Tree truth = testing::random_tree(random, 9, 1, 3);
  const std::vector<double> depths = depths_of(truth, truth.lengths());
  DateRanges dates;
  for (int node = 0; node < truth.root(); ++node) {
    if (truth.is_tip(node)) dates[truth.labels()[node]] = {depths[node], depths[node]};
  }
  const Likelihood likelihood(testing::random_alignment(random, truth, 20), truth,
                              Model::parse("JC"));
  for (int node = 0; node < truth.root(); ++node) {
    if (!truth.is_tip(node)) continue;
    const Tree moved = rerooted(truth, {node, 0.3});
    EXPECT_NEAR(likelihood.evaluate(moved).log_likelihood,
                likelihood.evaluate(truth).log_likelihood, 1e-9);
    const Tree back = rerooted(moved, best_root(moved, middle_dates(moved, dates)));
    EXPECT_GT(regress(back, middle_dates(back, dates)).correlation, 0.995);
  }
  const Tree tree = parse_tree("((a:1,b:2)x #1:1,c:1,d:7);");
  EXPECT_EQ(to_newick(rerooted(tree, midpoint(tree))), "(d:5,((a:1,b:2) #1:1,c:1):2);");
  EXPECT_EQ(to_newick(rerooted(tree, beside(tree, std::array{3, 4}))),
            "((a:1,b:2) #1:0.5,(c:1,d:7) #1:0.5);");
  EXPECT_THAT(error_of([&] { beside(tree, std::array{0, 3}); }), says("no clade"));
}

}  // namespace
}  // namespace felsen
