#include "src/models/site_model.h"

#include <algorithm>
#include <cmath>

#include "felsen/ad/ops.h"
#include "felsen/rates.h"
#include "src/io/paml_matrix.h"
#include "src/models/frequencies.h"
#include "src/models/matrices.h"
#include "src/models/parameter_lists.h"
#include "src/models/protein_matrices.h"
#include "src/phylo/alphabet.h"
#include "src/phylo/genetic_code.h"
#include "src/support/fail.h"
#include "src/support/limits.h"
#include "src/support/strings.h"

namespace felsen {
namespace {

using ad::Value;
using Index = std::int64_t;

bool is_transition(Index a, Index b) { return (a ^ b) == 2; }

/// 0 for a synonymous transversion, plus 1 for a transition and 2 for a new amino acid. Negative
/// unless the codons differ in one place.
Index kind_of_change(const Codon& a, const Codon& b) {
  Index kind = -1;
  for (std::size_t k = 0; k < 3; ++k) {
    if (a.letters[k] == b.letters[k]) continue;
    if (kind >= 0) return -1;
    kind = is_transition(static_cast<Index>(kNucleotides.find(a.letters[k])),
                         static_cast<Index>(kNucleotides.find(b.letters[k])))
               ? 1
               : 0;
  }
  return kind + (a.amino_acid == b.amino_acid ? 0 : 2);
}

bool is_finite(const Value& x) {
  return std::ranges::all_of(x.doubles(), [](double entry) { return std::isfinite(entry); });
}

}  // namespace

Value SiteRates::root() const { return expand_dims(weights, 1) * frequencies; }

Value SiteRates::invariant_states() const {
  return invariant.defined() ? invariant * frequencies : Value();
}

void require_finite(const SiteRates& rates) {
  if (!is_finite(rates.rate_matrix)) {
    fail(
        "these rates and frequencies give no substitution process: it needs two states that occur, "
        "a rate between them, and one stationary distribution");
  }
  if (!is_finite(rates.rates)) fail("the rates of the categories cannot be scaled to mean 1");
}

SiteModel::SiteModel(const Model& model, const Alphabet& alphabet,
                     const std::function<std::vector<double>()>& count_states, const Warn& warn)
    : model_(model),
      alphabet_(alphabet),
      family_(&family_of(model)),
      states_(std::ssize(alphabet.states())) {
  if (!family_->is_generic && family_->type != alphabet.type) {
    fail("{} is a model of {} data, not of {} data", family_->name, name_of(family_->type),
         name_of(alphabet.type));
  }
  declare_exchange(warn);
  declare_frequencies(count_states);
  declare_rate_variation(warn);
  check_values();
}

void SiteModel::declare(const std::string& name, std::vector<double> defaults, Domain domain,
                        bool is_list, const Warn& warn) {
  Parameter parameter{name, std::move(defaults), domain, is_list, {}};
  if (const auto given = model_.values.find(name); given != model_.values.end()) {
    assign(parameter, given->second);
  } else {
    tell(warn, "{} is not given, and takes its default", name);
  }
  parameters_.push_back(std::move(parameter));
}

void SiteModel::declare_exchange(const Warn& warn) {
  const auto declare_rates = [&](const char* name, Index count, double value, bool is_list) {
    declare(name, std::vector<double>(count, value), Domain::kNonNegative, is_list, warn);
  };
  switch (family_->exchange) {
    case Exchange::kEqual:
      break;
    case Exchange::kOneKappa:
      declare_rates("kappa", 1, 2, false);
      break;
    case Exchange::kTwoKappas:
      declare_rates("kappa", 2, 2, true);
      break;
    case Exchange::kReversible:
      declare_rates("rates", states_ * (states_ - 1) / 2, 1, true);
      break;
    case Exchange::kUnrestricted:
      declare_rates("rates", states_ * (states_ - 1), 1, true);
      break;
    case Exchange::kCodonChanges:
      declare_rates("kappa", 1, 2, false);
      declare_rates("omega", 1, 0.5, false);
      break;
    case Exchange::kPublished: {
      const std::string_view text = published_protein_matrix(family_->name);
      PamlMatrix matrix = text.empty() ? read_paml_matrix(model_.substitution)
                                       : parse_paml_matrix(text, model_.substitution);
      exchange_rates_ = std::move(matrix.exchange_rates);
      frequencies_ = std::move(matrix.frequencies);
    }
  }
}

void SiteModel::declare_frequencies(const std::function<std::vector<double>()>& count_states) {
  using enum Frequencies;
  const bool is_given = model_.values.contains("frequencies");
  const Frequencies method =
      model_.frequencies == kDefault ? family_->frequencies : model_.frequencies;
  if (family_->has_fixed_frequencies() && (is_given || method != family_->frequencies)) {
    const std::string_view other = family_->with_frequencies;
    fail("{} has no frequencies to set; {} has", family_->name, other.empty() ? "GTR" : other);
  }
  if (method == kModel && frequencies_.empty()) {
    fail("frequencies cannot be \"model\": {} was not published with any", family_->name);
  }
  if ((method == kF1x4 || method == kF3x4) && alphabet_.type != DataType::kCodon) {
    fail("the frequencies F1x4 and F3x4 are for codons");
  }
  if (is_given || method == kEqual || method == kDefault) {
    frequencies_.assign(states_, 1);
  } else if (method != kModel) {
    frequencies_ = count_states();
  }
  frequencies_ = frequencies_from(std::move(frequencies_), method, alphabet_);
  if (is_given || method == kEstimate) {
    declare("frequencies", frequencies_, Domain::kSimplex, true, {});
  }
}

void SiteModel::declare_rate_variation(const Warn& warn) {
  const int count = model_.categories;
  if (count < 1 || count > limits::kCategories) {
    fail("categories must be from 1 to {}, and is {}", limits::kCategories, count);
  }
  if (model_.rate_variation == RateVariation::kFree) {
    declare("category_rates", gamma_rates(1.0, count).to_vector(), Domain::kNonNegative, true,
            warn);
    declare("category_weights", std::vector<double>(count, 1.0 / count), Domain::kSimplex, true,
            warn);
  } else if (model_.rate_variation != RateVariation::kNone) {
    declare("shape", {1}, Domain::kPositive, false, warn);
  }
  if (model_.has_invariant || model_.values.contains("invariant")) {
    declare("invariant", {0.1}, Domain::kProportion, false, warn);
  }
}

void SiteModel::check_values() const {
  for (const auto& [name, values] : model_.values) {
    if (std::ranges::count(parameters_, name, &Parameter::name) > 0) continue;
    if (name == "shape") fail("shape needs the rate_variation gamma, gamma_median or weibull");
    if (name.starts_with("category_")) fail("{} needs the rate_variation free", name);
    fail("{} has no parameter {}", family_->name, shown(name));
  }
  require_finite(initial_rates());
}

/// Symmetric, except for an unrestricted model.
Value SiteModel::relative_rates(const Named& values) const {
  const Value one = ad::ones({1});
  switch (family_->exchange) {
    case Exchange::kOneKappa:
    case Exchange::kTwoKappas: {
      const Index last = values.at("kappa").shape()[0] - 1;
      return matrix_of(ad::concat({one, values.at("kappa")}), states_, [&](Index i, Index j) {
        return is_transition(i, j) ? 1 + i % 2 * last : 0;
      });
    }
    case Exchange::kReversible:
      return symmetric_matrix(values.at("rates"), states_);
    case Exchange::kUnrestricted:
      return matrix_of(values.at("rates"), states_,
                       [&](Index i, Index j) { return i * (states_ - 1) + (j < i ? j : j - 1); });
    case Exchange::kPublished:
      return matrix_of(ad::tensor(exchange_rates_), states_, [](Index i, Index j) {
        return std::max(i, j) * (std::max(i, j) - 1) / 2 + std::min(i, j);
      });
    case Exchange::kCodonChanges: {
      const std::vector<Codon> codons = sense_codons(alphabet_.genetic_code);
      const Value& kappa = values.at("kappa");
      const Value& omega = values.at("omega");
      return matrix_of(ad::concat({one, kappa, omega, kappa * omega}), states_,
                       [&](Index i, Index j) { return kind_of_change(codons[i], codons[j]); });
    }
    case Exchange::kEqual:
      break;
  }
  return ad::ones({states_, states_});
}

void SiteModel::add_categories(const Named& values, SiteRates& rates) const {
  const int count = model_.rate_variation == RateVariation::kNone ? 1 : model_.categories;
  const auto shape = [&] { return squeeze(values.at("shape"), 0); };
  rates.weights = ad::tensor(std::vector<double>(count, 1.0 / count));
  switch (model_.rate_variation) {
    case RateVariation::kNone:
      rates.rates = ad::tensor({1});
      break;
    case RateVariation::kGamma:
      rates.rates = gamma_rates(shape(), count);
      break;
    case RateVariation::kGammaMedian:
      rates.rates = gamma_median_rates(shape(), count);
      break;
    case RateVariation::kWeibull:
      rates.rates = weibull_rates(shape(), count);
      break;
    case RateVariation::kFree:
      rates.weights = values.at("category_weights") / sum(values.at("category_weights"));
      rates.rates = values.at("category_rates") / sum(values.at("category_rates") * rates.weights);
  }
  if (const auto invariant = values.find("invariant"); invariant != values.end()) {
    rates.invariant = invariant->second;
    rates.rates = rates.rates / (1.0 - rates.invariant);
    rates.weights = rates.weights * (1.0 - rates.invariant);
  }
}

SiteRates SiteModel::operator()(const ad::Values& values) const {
  Named named;
  for (std::size_t i = 0; i < parameters_.size(); ++i) named[parameters_[i].name] = values.at(i);
  SiteRates rates;
  Value relative = relative_rates(named);
  if (family_->exchange == Exchange::kUnrestricted) {
    rates.frequencies = stationary_distribution(relative);
  } else {
    const auto given = named.find("frequencies");
    rates.frequencies =
        given == named.end() ? ad::tensor(frequencies_) : given->second / sum(given->second);
    relative = std::move(relative) * rates.frequencies;
  }
  rates.rate_matrix = normalized_rate_matrix(relative, rates.frequencies);
  add_categories(named, rates);
  return rates;
}

SiteRates SiteModel::initial_rates() const { return (*this)(tensors_of(parameters_)); }

}  // namespace felsen
