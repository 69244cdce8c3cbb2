#include "src/analyses/search/model_choice.h"

#include <algorithm>
#include <map>
#include <ranges>

#include "src/analyses/fit/rough_fit.h"
#include "src/analyses/monitoring.h"
#include "src/models/catalog.h"
#include "src/phylo/statistics.h"
#include "src/support/fail.h"
#include "src/support/strings.h"

namespace felsen {
namespace {

constexpr const char* kUsualRates = "+G4";
constexpr int kMostFreeRates = 10;
/// So many of the best matrices, if they are this close in BIC, are tried with the best rates too.
constexpr std::size_t kRivals = 3;
constexpr double kClose = 30;

/// The first has no frequencies from the data, and so can be fitted to any.
std::vector<std::string> matrices_for(DataType type) {
  const auto listed = [](std::string_view names) {
    const std::vector<std::string_view> words = split(names);
    return std::vector<std::string>(words.begin(), words.end());
  };
  switch (type) {
    case DataType::kDna:
      return listed(
          "K80 HKY+FO GTR+FO SYM JC F81+FO TNe TN93+FO K3P K3Pu+FO TPM2 TPM2u+FO TPM3 TPM3u+FO "
          "TIMe TIM+FO TIM2e TIM2+FO TIM3e TIM3+FO TVMe TVM+FO");
    case DataType::kCodon:
      return listed("GY94+FQ GY94+F3X4 GY94+F1X4 GY94+F");
    case DataType::kBinary:
      return listed("JC2 BIN+FO");
    case DataType::kStandard:
      return listed("Mk");
    case DataType::kProtein:
      break;
  }
  std::vector<std::string> names;
  for (const SubstitutionModel& model : catalog().substitution) {
    if (model.frequencies != Frequencies::kModel || model.rates_of_classes) continue;
    names.insert(names.end(), {model.name, model.name + "+F"});
  }
  return names;
}

/// People do not write down the characters that are the same in all taxa.
bool lacks_constant_characters(const SitePatterns& patterns) {
  const DataType type = patterns.alphabet().type;
  return (type == DataType::kBinary || type == DataType::kStandard) &&
         std::ranges::max(constant_partials(patterns)) == 0;
}

/// The matrix is chosen under gamma rates, then the rates, and then the matrix once more.
class Chooser {
 public:
  Chooser(const Partition& partition, const Tree& tree, const SearchOptions& options,
          const Monitor& monitor)
      : patterns_(partition.patterns),
        tree_(tree),
        options_(options),
        monitor_(monitor),
        is_corrected_(partition.model.has_lewis_correction ||
                      lacks_constant_characters(patterns_)) {}

  std::vector<ModelTrial> run() {
    const std::vector<std::string> matrices = matrices_for(patterns_.alphabet().type);
    trials_.push_back(
        {matrices[0], kUsualRates, fitted(matrices[0], kUsualRates, Effort::kOtherStarts)});
    for (const std::string& matrix : screened(matrices)) attempt(matrix, kUsualRates);

    std::vector<std::string> rivals;
    for (const Trial& trial : trials_ | std::views::take(kRivals + 1)) {
      if (trial.bic() < trials_.front().bic() + kClose) rivals.push_back(trial.matrix);
    }
    try_rates(rivals[0]);
    const std::string rates = trials_.front().rates;
    for (const std::string& matrix : rivals) attempt(matrix, rates);

    std::vector<ModelTrial> all;
    for (const auto& [matrix, own_rates, fit] : trials_) {
      all.push_back({0, name_of(matrix, own_rates), fit.log_likelihood, fit.criteria});
    }
    return all;
  }

 private:
  struct Trial {
    double bic() const { return fit.criteria.bic; }

    std::string matrix;
    std::string rates;
    RoughFit fit;
  };

  std::string name_of(const std::string& matrix, const std::string& rates) const {
    return matrix + rates + (is_corrected_ ? "+ASC" : "");
  }

  /// From the best so far.
  RoughFit fitted(const std::string& matrix, const std::string& rates, Effort effort) const {
    const std::string name = name_of(matrix, rates);
    show_progress(monitor_, "trying " + name);
    const Likelihood likelihood({{"", patterns_, Model::parse(name)}}, options_.engine, {},
                                options_.processes);
    if (trials_.empty()) return rough_fit(likelihood, tree_, {}, effort, monitor_);
    const RoughFit& best = trials_.front().fit;
    return rough_fit(likelihood, best.tree, starting_from(best.parameters, likelihood), effort,
                     monitor_);
  }

  /// There is none if the data rule the model out, as they do counted frequencies with one state.
  std::optional<RoughFit> fitted_if_possible(const std::string& matrix, const std::string& rates,
                                             Effort effort) const {
    if (is_cancelled(monitor_)) return std::nullopt;
    try {
      return fitted(matrix, rates, effort);
    } catch (const InputError&) {
      return std::nullopt;
    }
  }

  /// Returns the BIC.
  double attempt(const std::string& matrix, const std::string& rates,
                 Effort effort = Effort::kNearestPeak) {
    for (const Trial& trial : trials_) {
      if (trial.matrix == matrix && trial.rates == rates) return trial.bic();
    }
    std::optional<RoughFit> fit = fitted_if_possible(matrix, rates, effort);
    if (!fit) return kInfinity;
    const auto place = std::ranges::upper_bound(trials_, fit->criteria.bic, {}, &Trial::bic);
    return trials_.insert(place, {matrix, rates, *std::move(fit)})->bic();
  }

  /// Published matrices have nothing to estimate, so one value each tells the few worth fitting.
  std::vector<std::string> screened(const std::vector<std::string>& matrices) const {
    if (patterns_.alphabet().type != DataType::kProtein) return matrices;
    std::multimap<double, std::string> by_bic;
    for (const std::string& matrix : matrices) {
      const auto at_best = fitted_if_possible(matrix, kUsualRates, Effort::kOnlyEvaluate);
      if (at_best) by_bic.emplace(at_best->criteria.bic, matrix);
    }
    std::vector<std::string> best;
    std::ranges::copy(by_bic | std::views::values | std::views::take(2 * kRivals),
                      std::back_inserter(best));
    return best;
  }

  void try_rates(const std::string& matrix) {
    attempt(matrix, "");
    if (!is_corrected_) {
      attempt(matrix, "+I");
      attempt(matrix, std::string("+I") + kUsualRates, Effort::kOtherStarts);
    }
    double before = kInfinity;
    for (int count = 2; count <= kMostFreeRates; ++count) {
      const double bic = attempt(matrix, fmt::format("+R{}", count), Effort::kOtherStarts);
      if (!(bic < std::exchange(before, bic))) break;
    }
  }

  const SitePatterns& patterns_;
  const Tree& tree_;
  const SearchOptions& options_;
  const Monitor& monitor_;
  const bool is_corrected_;
  /// By rising BIC.
  std::vector<Trial> trials_;
};

}  // namespace

std::vector<ModelTrial> try_models(const Partition& partition, const Tree& tree,
                                   const SearchOptions& options, const Monitor& monitor) {
  return Chooser(partition, tree, options, monitor).run();
}

}  // namespace felsen
