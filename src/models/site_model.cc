#include "src/models/site_model.h"

#include <algorithm>
#include <cmath>

#include "felsen/ad/ops.h"
#include "src/models/catalog.h"
#include "src/models/frequencies.h"
#include "src/models/profiles.h"
#include "src/models/rates/invariant.h"
#include "src/phylo/alphabet.h"
#include "src/support/fail.h"
#include "src/support/limits.h"
#include "src/support/strings.h"

namespace felsen {
namespace {

bool is_finite(const ad::Value& x) {
  return std::ranges::all_of(x.doubles(), [](double entry) { return std::isfinite(entry); });
}

[[noreturn]] void fail_at_stray_value(const std::string& name, const SubstitutionModel& model) {
  std::vector<std::string> owners;
  for (const RateModel& other : catalog().rate_variation) {
    if (std::ranges::count(other.declare(1), name, &Declaration::name) > 0) {
      owners.push_back(other.name);
    }
  }
  if (name == declare_class_weights({}).name)
    fail("{} needs a selection with classes, or profiles", name);
  if (!owners.empty())
    fail("{} needs the rate_variation {}{}", name, owners.size() > 1 ? "to be one of " : "",
         join(owners));
  fail("{} has no parameter {}", model.name, shown(name));
}

}  // namespace

SiteModel::SiteModel(const Model& model, const Alphabet& alphabet, const DataCounts& counts,
                     const Warn& warn)
    : rate_model_(&rate_model_of(model)), categories_(checked_categories(model.categories)) {
  const SubstitutionModel named = substitution_model_of(model);
  if (!named.is_generic && named.type != alphabet.type) {
    fail("{} is a model of {} data, not of {} data", named.name, name_of(named.type),
         name_of(alphabet.type));
  }
  choose_rates(model, named);
  substitution_ = named.for_alphabet(alphabet);
  const Declaration frequencies = declare_frequencies(alphabet.states());
  const bool sets_frequencies =
      model.values.contains(frequencies.name) ||
      (model.frequencies != Frequencies::kDefault && model.frequencies != Frequencies::kModel);
  if (are_classes_categories_ && sets_frequencies)
    fail("{} has frequencies of its own for each category", named.name);
  if (has_profiles(model)) {
    if (named.frequencies == Frequencies::kDefault) fail("{} cannot have profiles", named.name);
    substitution_ = with_profiles(std::move(substitution_), model, alphabet, sets_frequencies);
  }
  for (const Declaration& own : substitution_.parameters) declare(own, model, warn);

  const FrequencyChoice choice =
      choose_frequencies(model, named, substitution_, alphabet, counts.states);
  if (choice.is_parameter) {
    declare(frequencies, model, {});
    if (!table_.rows().back().is_given) table_.give(frequencies.name, choice.values);
  } else {
    frequencies_ = ad::tensor(choice.values);
    counted_frequencies_ = choice.counted;
  }

  for (const Declaration& own : rate_model_->declare(categories_)) declare(own, model, warn);
  const Declaration invariant = declare_invariant();
  has_invariant_ = model.has_invariant_sites();
  if (model.counts_invariant && !model.values.contains(invariant.name)) {
    if (!counts.constant_share) fail("+IC needs an alignment; give the share in braces after +I");
    table_.add(invariant).is_held = true;
    at_place("+IC", [&] { table_.give(invariant.name, std::vector{counts.constant_share()}); });
  } else if (has_invariant_) {
    declare(invariant, model, warn);
  }

  for (const auto& [name, values] : model.values) {
    if (table_.contains(name)) continue;
    if (name != frequencies.name) fail_at_stray_value(name, named);
    tell(warn, "{} are not used: those of {} follow from its rates", name, named.name);
  }
  require_finite(initial_process());
}

void SiteModel::declare(Declaration declaration, const Model& model, const Warn& warn) {
  ParameterTable::Row& row = table_.add(std::move(declaration));
  row.is_held = model.held.contains(row.name);
  if (const auto given = model.values.find(row.name); given != model.values.end()) {
    table_.give(row.name, given->second);
  } else if (row.has_published_defaults) {
    row.is_given = true;
  } else {
    tell(warn, "{} is not given, and takes its default", row.name);
  }
}

void SiteModel::choose_rates(const Model& model, const SubstitutionModel& named) {
  if (!named.rates_of_classes) return;
  are_classes_categories_ = true;
  rate_model_ = &rate_model_of({.rate_variation = *named.rates_of_classes});
  if (model.rate_variation == RateVariation::kNone) return;
  const RateModel& given = rate_model_of(model);
  if (categories_ != 4 || given.declare(1)[0].role != rate_model_->declare(1)[0].role) {
    fail("{} has 4 categories of {} rates, and cannot have {} of {} rates", named.name,
         rate_model_->name, categories_, given.name);
  }
  rate_model_ = &given;
}

ad::Values SiteModel::own_values(const ad::Values& values) const {
  return {values.begin(), values.begin() + std::ssize(substitution_.parameters)};
}

ad::Value SiteModel::frequencies(const ad::Values& values) const {
  if (frequencies_.defined()) return frequencies_;
  const ad::Value& own = values[substitution_.parameters.size()];
  return own / sum(own);
}

SubstitutionProcess SiteModel::completed(SubstitutionProcess process, const ad::Values& values,
                                         const ad::Value& marks) const {
  for (ad::Value* by_mark : {&process.matrix, &process.rates}) {
    if (by_mark->rank() > 1)
      *by_mark = gather(*by_mark, marks.defined() && substitution_.marks > 1 ? marks : 0);
  }
  const auto first =
      values.begin() + std::ssize(substitution_.parameters) + (frequencies_.defined() ? 0 : 1);
  const auto end = values.begin() + std::ssize(table_.rows()) - (has_invariant_ ? 1 : 0);
  if (are_classes_categories_) {
    const SubstitutionProcess categories =
        rate_model_->apply({.frequencies = frequencies_}, {first, end}, substitution_.classes);
    process.rates = categories.rates;
    process.weights = categories.weights;
  } else {
    process = rate_model_->apply(process, {first, end}, categories_);
  }
  return has_invariant_ ? process.with_invariant_sites(*end) : process;
}

SubstitutionProcess SiteModel::operator()(const ad::Values& values, const ad::Value& marks) const {
  return completed(substitution_.process(own_values(values), frequencies(values)), values, marks);
}

SubstitutionProcess SiteModel::initial_process(const ad::Value& marks) const {
  return (*this)(table_.parameters().tensors(), marks);
}

std::pair<SubstitutionProcess, MixtureGrid> SiteModel::grid(const ad::Values& values,
                                                            const ad::Value& marks) const {
  auto [process, mixtures] = substitution_.grid(own_values(values), frequencies(values));
  return {completed(std::move(process), values, marks), std::move(mixtures)};
}

void require_finite(const SubstitutionProcess& process) {
  if (!is_finite(process.rate_matrices)) {
    fail(
        "these rates and frequencies give no substitution process: it needs two states that occur, "
        "a rate between them, and one stationary distribution");
  }
  if (!is_finite(process.weights))
    fail("the first two class_weights cannot both be 0, since their ratio splits the third");
  if (!is_finite(process.rates)) fail("the rates of the categories cannot be scaled to mean 1");
}

Declaration declare_relative_rate() {
  return {.name = "relative_rate",
          .meaning = "a partition's factor on the branch lengths",
          .role = Role::kRelativeRate,
          .domain = Domain::kPositive,
          .defaults = {1},
          .prior = Distribution{Distribution::kLognormal, {0, 1.5}}};
}

Declaration declare_branch_lengths(std::vector<double> lengths) {
  return {.name = "branch_lengths",
          .meaning = "expected substitutions per site",
          .role = Role::kLengths,
          .defaults = std::move(lengths),
          .is_list = true,
          .prior = Distribution{Distribution::kExponential, {10}}};
}

}  // namespace felsen
