// Mixtures against pruning written plainly, with one matrix exponential per branch and class.

#include <Eigen/Core>
#include <boost/math/special_functions/beta.hpp>

#include "test/support/problems.h"

namespace felsen {
namespace {

using Eigen::ArrayXd;
using Eigen::MatrixXd;
using testing::near;

constexpr double kKappa = 2.5;
constexpr const char* kMarkedTree = "((a:0.3,b #1:0.2):0.1 #1,c:0.5,d:0.05);";

/// With equal frequencies, and before scaling.
MatrixXd codon_rates(double omega) {
  const std::vector<SenseCodon> codons = sense_codons(1);
  MatrixXd rates = MatrixXd::NullaryExpr(61, 61, [&](Eigen::Index from, Eigen::Index to) {
    std::string change;
    for (int i = 0; i < 3; ++i) {
      const auto [low, high] = std::minmax(codons[from].letters[i], codons[to].letters[i]);
      if (low != high) change += {low, high};
    }
    if (change.size() != 2) return 0.0;
    return (change == "AG" || change == "CT" ? kKappa : 1) *
           (codons[from].amino_acid == codons[to].amino_acid ? 1 : omega);
  });
  rates.diagonal() -= rates.rowwise().sum().eval();
  return rates;
}

/// Of a symmetric matrix.
MatrixXd exponential(const MatrixXd& rates, double length) {
  const ad::Value all = transition_matrices(
      ad::tensor({rates.data(), rates.data() + rates.size()}, {61, 61}), length);
  return Eigen::Map<const MatrixXd>(all.doubles().data(), 61, 61);
}

struct CodonClass {
  double weight;
  /// By mark.
  std::vector<double> omegas;
};

class PlainCodons {
 public:
  /// The classes set the scale of each mark.
  PlainCodons(const Tree& tree, const SitePatterns& patterns,
              const std::vector<CodonClass>& classes)
      : tree_(tree), patterns_(patterns), speeds_(classes[0].omegas.size()) {
    for (const auto& [weight, omegas] : classes) {
      for (std::size_t mark = 0; mark < omegas.size(); ++mark)
        speeds_[mark] -= weight * codon_rates(omegas[mark]).diagonal().mean();
    }
  }

  /// Of each site.
  const ArrayXd& likelihoods(const std::vector<double>& omegas) {
    const auto [known, is_new] = known_.try_emplace(omegas);
    if (is_new) known->second = partials(tree_.root(), omegas).colwise().mean().transpose();
    return known->second;
  }

  /// `[site, class]`: the weights times the likelihoods.
  Eigen::ArrayXXd terms(const std::vector<CodonClass>& classes) {
    Eigen::ArrayXXd all(patterns_.pattern_of_site().size(), classes.size());
    for (int i = 0; const auto& [weight, omegas] : classes)
      all.col(i++) = weight * likelihoods(omegas);
    return all;
  }

 private:
  MatrixXd partials(int node, const std::vector<double>& omegas) {
    const auto& sites = patterns_.pattern_of_site();
    MatrixXd product = MatrixXd::Ones(61, std::ssize(sites));
    if (tree_.is_tip(node)) {
      const auto& taxa = patterns_.taxa();
      const auto taxon = std::ranges::find(taxa, tree_.labels()[node]) - taxa.begin();
      for (int site = 0; const auto pattern : sites)
        std::ranges::copy(patterns_.partials(taxon, pattern), product.col(site++).begin());
    }
    for (const int child : tree_.children(node)) {
      const int mark = omegas.size() > 1 ? tree_.marks()[child] : 0;
      MatrixXd& transitions = transitions_[{child, omegas[mark]}];
      if (transitions.size() == 0)
        transitions =
            exponential(codon_rates(omegas[mark]), tree_.lengths()[child] / speeds_[mark]);
      product.array() *= (transitions * partials(child, omegas)).array();
    }
    return product;
  }

  const Tree& tree_;
  const SitePatterns& patterns_;
  std::vector<double> speeds_;
  /// By branch and omega.
  std::map<std::pair<int, double>, MatrixXd> transitions_;
  std::map<std::vector<double>, ArrayXd> known_;
};

std::vector<double> by_rows(const Eigen::ArrayXXd& table) {
  const auto flat = table.reshaped<Eigen::RowMajor>();
  return {flat.begin(), flat.end()};
}

struct Case {
  std::string selection;
  std::map<std::string, std::vector<double>> values;
  std::vector<CodonClass> classes;

  Likelihood likelihood(const Tree& tree, Engine engine = Engine::kNative) const {
    Model model = Model::parse("GY94+FQ+" + selection);
    model.values = values;
    model.values["kappa"] = {kKappa};
    const Alignment alignment{{{"a", "ATGAAACCCGGTTTTAGA---"},
                               {"b", "ATGGAACCAGATTTCAGACAY"},
                               {"c", "ATGACACCGGCTTTTAGACAT"},
                               {"d", "ATGCAACCCAGTTTTAGACGT"}}};
    return {alignment, tree, model, {engine}};
  }
};

std::vector<CodonClass> beta_classes(double share, std::optional<double> last = {}) {
  std::vector<CodonClass> classes;
  for (int bin = 0; bin < 10; ++bin)
    classes.push_back({share / 10, {boost::math::ibeta_inv(0.3, 0.6, 0.05 + 0.1 * bin)}});
  if (last) classes.push_back({1 - share, {*last}});
  return classes;
}

std::vector<CodonClass> branch_site_classes(double omega, double positive, double p0, double p1) {
  const double ratio = (1 - p0 - p1) / (p0 + p1);
  return {{p0, {omega, omega}},
          {p1, {1, 1}},
          {ratio * p0, {omega, positive}},
          {ratio * p1, {1, positive}}};
}

std::map<std::string, Case> cases() {
  const std::pair<std::string, std::vector<double>> omega{"omega", {0.1}};
  const std::pair<std::string, std::vector<double>> positive{"positive_omega", {4}};
  const std::pair<std::string, std::vector<double>> beta{"beta", {0.3, 0.6}};
  const std::pair<std::string, std::vector<double>> two{"class_weights", {0.8, 0.2}};
  const std::pair<std::string, std::vector<double>> three{"class_weights", {0.5, 0.3, 0.2}};
  std::map<std::string, Case> all;
  for (const Case& one :
       std::vector<Case>{{"M1a", {omega, two}, {{0.8, {0.1}}, {0.2, {1}}}},
                         {"M2a", {omega, positive, three}, {{0.5, {0.1}}, {0.3, {1}}, {0.2, {4}}}},
                         {"M3",
                          {{"omega", {0, 0.7, 2}}, {"class_weights", {0.6, 0, 0.4}}},
                          {{0.6, {0}}, {0, {0.7}}, {0.4, {2}}}},
                         {"M7", {beta}, beta_classes(1)},
                         {"M8", {beta, positive, two}, beta_classes(0.8, 4)},
                         {"M8a", {beta, two}, beta_classes(0.8, 1)},
                         {"branch", {{"omega", {0.2, 3}}}, {{1, {0.2, 3}}}},
                         {"A", {omega, positive, three}, branch_site_classes(0.1, 4, 0.5, 0.3)},
                         {"A1", {omega, three}, branch_site_classes(0.1, 1, 0.5, 0.3)}}) {
    all.emplace(one.selection, one);
  }
  return all;
}

/// The tips' own marks are then no part of their names.
Tree marked_tree() {
  const Tree tree = parse_tree("((a:0.3,b:0.2):0.1,c:0.5,d:0.05);");
  return tree.with_marks({0, 1, 1, 0, 0});
}

TEST(Mixtures, EachModelOfSelectionIsTheSumOfItsClasses) {
  const Tree tree = marked_tree();
  for (const auto& [name, one] : cases()) {
    SCOPED_TRACE(name);
    const SitePatterns patterns = one.likelihood(tree).partitions()[0].patterns;
    const Eigen::ArrayXXd terms = PlainCodons(tree, patterns, one.classes).terms(one.classes);
    const ArrayXd sites = terms.rowwise().sum();
    for (const Engine engine : testing::kEngines) {
      const Evaluation got = one.likelihood(tree, engine)
                                 .evaluate(parse_tree(kMarkedTree),
                                           {.site_log_likelihoods = true, .site_classes = true});
      EXPECT_NEAR(got.log_likelihood, sites.log().sum(), 1e-9);
      EXPECT_TRUE(near(got.sites[0].log_likelihoods, by_rows(sites.log()), 1e-10));
      EXPECT_TRUE(near(got.sites[0].classes, by_rows(terms.colwise() / sites), 1e-10));
    }
  }
}

/// The points of the grid of Yang, Wong and Nielsen (2005). An omega above 1 is positive selection.
std::vector<std::vector<CodonClass>> grid_of(const std::string& selection) {
  std::vector<std::vector<CodonClass>> points;
  const auto middle = [](int bin) { return (bin + 0.5) / 10; };
  std::vector<double> below(11);
  for (int point = 0; point < 10'000; ++point) {
    const double low = middle(point % 10);
    const double high = 1.5 + point / 10 % 10;
    const int cell = point / 100;
    const int i = static_cast<int>(std::sqrt(cell));
    const int j = cell - i * i;
    const int column = j / 2;
    const double p0 = (1 + 3 * column + j % 2) / 30.0;
    const double p1 = (1 + 3 * (9 - i) + j % 2) / 30.0;
    if (selection == "A") points.push_back(branch_site_classes(low, high, p0, p1));
    if (selection == "M2a") points.push_back({{p0, {low}}, {p1, {1}}, {1 - p0 - p1, {high}}});
    if (selection != "M8") continue;
    for (int edge = 0; point % 100 == 0 && edge <= 10; ++edge)
      below[edge] = boost::math::ibeta(2 * middle(cell / 10), 2 * middle(cell % 10), edge / 10.0);
    points.push_back({{1 - low, {high}}});
    for (int bin = 0; bin < 10; ++bin)
      points.back().push_back({low * (below[bin + 1] - below[bin]), {middle(bin)}});
  }
  return points;
}

TEST(Mixtures, PositiveSelectionIsTheAverageOverTheGrid) {
  const Tree tree = marked_tree();
  for (const char* name : {"M2a", "M8", "A"}) {
    const Case one = cases().at(name);
    const Likelihood likelihood = one.likelihood(tree);
    PlainCodons plain(tree, likelihood.partitions()[0].patterns, one.classes);
    ArrayXd positive = ArrayXd::Zero(7);
    double total = 0;
    for (const std::vector<CodonClass>& point : grid_of(name)) {
      const ArrayXd sites = plain.terms(point).rowwise().sum();
      total += sites.prod();
      for (const auto& [weight, omegas] : point) {
        if (omegas.back() > 1)
          positive += sites.prod() * weight * plain.likelihoods(omegas) / sites;
      }
    }
    const Evaluation got = likelihood.evaluate(tree, {.positive_selection = true});
    EXPECT_TRUE(near(got.sites[0].positive_selection, by_rows(positive / total), 1e-9)) << name;
  }
}

// More classes and patterns than one pass holds at once, and some of weight zero.
TEST(Mixtures, ProfilesAreTheWeightedSumOfTheirSingleModels) {
  testing::Random random(1);
  const Tree tree = testing::random_tree(random, 12);
  const Alignment alignment =
      testing::random_alignment(random, tree, 300, "AAARNDCQEGHILKMFPSTWYVX");
  const auto site_likelihoods = [&](const Model& model, Engine engine = Engine::kNative) {
    const Likelihood likelihood(alignment, tree, model, {engine});
    return exp(ad::tensor(
        likelihood.evaluate(tree, {.site_log_likelihoods = true}).sites[0].log_likelihoods));
  };
  const Model counted = Model::parse("WAG+F+I{0.1}+G3{0.7}");
  Model mixture = counted;
  mixture.values["class_weights"] = {0.2, 0.3, 0, 0.1, 0.4, 0};
  ad::Value want = 0.2 * site_likelihoods(counted);
  for (int i = 1; i < 6; ++i) {
    const ad::Value profile = softmax(testing::random_tensor(i, {20}, 0, 5));
    mixture.profiles.push_back(profile.to_vector());
    Model single = counted;
    single.set_frequencies(Frequencies::kDefault);
    single.values["frequencies"] = profile.to_vector();
    want = want + mixture.values["class_weights"][i] * site_likelihoods(single);
  }
  for (const Engine engine : testing::kEngines)
    EXPECT_TRUE(testing::all_near({log(site_likelihoods(mixture, engine))}, {log(want)}, 1e-11));

  // A weight of zero still has its slope.
  const auto gradient = [&](Engine engine) {
    return Likelihood(alignment, tree, mixture, {engine})
        .evaluate(tree, {.gradient = true})
        .gradient.entries();
  };
  EXPECT_TRUE(near(gradient(Engine::kNative), gradient(Engine::kGraph), 1e-9));
}

// On branches of length zero, a constant site has the probability of its state at the root.
TEST(Mixtures, PublishedOnesAverageToOrdinaryProtein) {
  const std::string states = "ARNDCQEGHILKMFPSTWYV";
  for (const char* model :
       {"LG+C10", "LG+C20", "LG+C30", "LG+C40", "LG+C50", "LG+C60", "LG4M", "LG4X"}) {
    const Evaluation result =
        testing::evaluate({{{"a", states}, {"b", states}}}, parse_tree("(a:0,b:0);"), model,
                          {.site_log_likelihoods = true});
    const ad::Value frequencies = exp(ad::tensor(result.sites[0].log_likelihoods));
    EXPECT_NEAR(sum(frequencies).item(), 1, 1e-12) << model;
    EXPECT_TRUE(near(frequencies, published_matrix("LG").frequencies, 0.025)) << model;
  }
}

}  // namespace
}  // namespace felsen
