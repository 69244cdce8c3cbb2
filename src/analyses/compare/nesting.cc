#include "src/analyses/compare/nesting.h"

#include <algorithm>
#include <cmath>

#include "felsen/ad.h"
#include "felsen/inference.h"
#include "src/likelihood/whole_likelihood.h"
#include "src/models/catalog.h"
#include "src/models/frequencies.h"
#include "src/support/random.h"
#include "src/support/strings.h"

namespace felsen {
namespace {

/// The model of one rate matrix that classes and categories are built on.
Model core_of(const Partition& partition, bool estimates_counted) {
  const Model& whole = partition.model;
  Model core{.substitution = whole.substitution, .frequencies = whole.frequencies};
  const SubstitutionModel named = substitution_model_of(core);
  const Frequencies method =
      core.frequencies == Frequencies::kDefault ? named.frequencies : core.frequencies;
  if (estimates_counted && method == Frequencies::kEmpirical) {
    core.frequencies = Frequencies::kEstimate;
  }
  std::vector<Declaration> own = named.for_alphabet(partition.patterns.alphabet()).parameters;
  own.push_back(declare_frequencies(partition.patterns.alphabet().states()));
  for (const Declaration& declared : own) {
    const auto given = whole.values.find(declared.name);
    if (given == whole.values.end() || given->second.size() != declared.defaults.size()) continue;
    core.values.insert(*given);
    if (whole.held.contains(declared.name)) core.held.insert(declared.name);
  }
  return core;
}

/// Whether `small` holds all that `large` holds, at the same values, but for what `except` does.
bool holds_alike(const Model& small, const Model& large, const Model& except = {}) {
  return std::ranges::all_of(large.held, [&](const std::string& name) {
    return except.held.contains(name) ||
           (small.held.contains(name) && small.values.at(name) == large.values.at(name));
  });
}

SiteModel site_model_of(const Model& core, const SitePatterns& patterns) {
  return {core, patterns.alphabet(), {[&] { return count_states(patterns); }}, {}};
}

/// Square roots give small rates their say.
ad::Value roots_of_rates(const SiteModel& model, const ad::Values& values) {
  const ad::Value rates = model(values).rate_matrices;
  const ad::Value states = ad::arange(rates.shape()[rates.rank() - 1]);
  return sqrt(where(equal(expand_dims(states, 1), states), 0.0, rates) + 1e-9);
}

struct Imitation {
  Parameters values;
  bool is_exact = false;
};

/// Least squares in the logarithms of the free parameters. Those that are held are left out.
Imitation imitate(const ad::Value& target, const SiteModel& model) {
  const Parameters initial = model.table().parameters();
  if (roots_of_rates(model, initial.tensors()).doubles().size() != target.doubles().size())
    return {};
  std::vector<double> start;
  for (const ParameterTable::Row& row : model.table().rows()) {
    if (row.is_held) continue;
    for (const double value : row.values) start.push_back(std::log(value + 1e-6));
  }
  const auto values_at = [&](const ad::Value& logarithms) {
    ad::Values values = initial.tensors();
    for (std::int64_t first = 0, i = 0; i < std::ssize(values); ++i) {
      if (model.table()[i].is_held) continue;
      const std::int64_t end = first + values[i].shape()[0];
      values[i] = exp(slice(logarithms, std::exchange(first, end), end));
      if (model.table()[i].domain == Domain::kSimplex) values[i] = values[i] / sum(values[i]);
    }
    return values;
  };
  const auto closeness = [&](const ad::Value& logarithms) {
    const ad::Value misses = roots_of_rates(model, values_at(logarithms)) - target;
    return -1e4 * sum(misses * misses);
  };
  const Maximum best = start.empty()
                           ? Maximum{{}, closeness(ad::tensor(start)).item()}
                           : maximize(differentiated(closeness), start, {.most_iterations = 2000});
  Imitation found{{}, best.value > -1e-4};
  const ad::Values values = values_at(ad::tensor(best.position));
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (model.table()[i].is_held) continue;
    found.values.list().push_back({model.table()[i].name, values[i].to_vector()});
  }
  return found;
}

bool are_same(const Model& one, const Model& other) {
  return one.name() == other.name() && holds_alike(one, other) && holds_alike(other, one);
}

/// It is tried at values that have nothing special about them.
bool is_core_nested(const Model& small, const Model& large, const SitePatterns& patterns) {
  if (are_same(small, large)) return true;
  const SiteModel model = site_model_of(small, patterns);
  Parameters uneven = model.table().parameters();
  Random random{0};
  for (Parameter& parameter : uneven.list()) {
    if (small.held.contains(parameter.name)) continue;
    for (double& value : parameter.values) value = 0.5 + random.uniform();
  }
  return imitate(roots_of_rates(model, uneven.tensors()), site_model_of(large, patterns)).is_exact;
}

bool are_rates_nested(const Model& small, const Model& large) {
  const auto categories_of = [](const Model& model) {
    return model.rate_variation == RateVariation::kNone ? 1 : model.categories;
  };
  const int lacking = small.has_invariant_sites() && !large.has_invariant_sites() ? 1 : 0;
  if (large.rate_variation == RateVariation::kFree) {
    return categories_of(small) + lacking <= large.categories;
  }
  return lacking == 0 && (!large.counts_invariant || small.counts_invariant) &&
         (categories_of(small) == 1 ||
          (small.rate_variation == large.rate_variation && small.categories == large.categories));
}

bool is_selection_nested(const Model& small, const Model& large) {
  const SelectionModel* inner = find_selection_model(small.selection);
  const SelectionModel* outer = find_selection_model(large.selection);
  return inner == outer ||
         (outer &&
          std::ranges::count(outer->nested, inner ? std::string_view(inner->name) : kOneOmega) > 0);
}

/// Counted frequencies cannot follow estimated ones.
bool are_frequencies_nested(const Partition& small, const Partition& large) {
  const SiteModel inner = site_model_of(core_of(small, false), small.patterns);
  const std::string name = declare_frequencies({}).name;
  return !inner.table().contains(name) || small.model.held.contains(name) ||
         site_model_of(core_of(large, false), large.patterns).counted_frequencies() == 0;
}

bool is_partition_nested(const Partition& small, const Partition& large) {
  const Model& a = small.model;
  const Model& b = large.model;
  const Model inner = core_of(small, true);
  const Model outer = core_of(large, true);
  const bool has_profiles = !b.profile_set.empty() || !b.profiles.empty();
  return small.patterns.alphabet().states() == large.patterns.alphabet().states() &&
         a.has_lewis_correction == b.has_lewis_correction && a.constant_sites == b.constant_sites &&
         equal_ignoring_case(a.profile_set, b.profile_set) && a.profiles == b.profiles &&
         are_frequencies_nested(small, large) && are_rates_nested(a, b) &&
         is_selection_nested(a, b) && holds_alike(a, b, outer) &&
         (has_profiles ? are_same(inner, outer) : is_core_nested(inner, outer, small.patterns));
}

}  // namespace

std::vector<Partition> as_held(const JointModel& model) {
  const WholeLikelihood& whole = *WholeLikelihood::of(model.likelihood);
  std::vector<Partition> partitions = whole.partitions();
  for (std::size_t i = 0; i < partitions.size(); ++i) {
    for (std::size_t row = 0; row < whole.part(i).model().table().size(); ++row) {
      const std::size_t position =
          whole.positions(i)[row + 1] + model.table.size() - whole.table().size();
      const Parameter& parameter = model.parameters.list()[position];
      if (!has_fixed_entry(parameter)) continue;
      const std::string& name = whole.part(i).table()[row].name;
      partitions[i].model.held.insert(name);
      std::vector<double>& values = partitions[i].model.values[name] = parameter.values;
      // Beside a fixed entry, a free one counts as held at a value that only its like has.
      Random random{0};
      for (std::size_t entry = 0; entry < values.size(); ++entry) {
        if (!parameter.is_fixed(entry)) values[entry] *= 1 - random.uniform() / 200;
      }
    }
  }
  return partitions;
}

bool is_nested(std::span<const Partition> small, std::span<const Partition> large) {
  return std::ranges::equal(small, large, is_partition_nested);
}

Parameters embedded(const Likelihood& small, const Parameters& estimates, const Likelihood& large) {
  Parameters all;
  for (std::size_t i = 0; i < small.partitions().size(); ++i) {
    const Partition& partition = small.partitions()[i];
    const Model inner = core_of(partition, false);
    const Model outer = core_of(large.partitions()[i], false);
    if (are_same(inner, outer)) continue;
    const SiteModel model = site_model_of(inner, partition.patterns);
    Parameters values = model.table().parameters();
    for (Parameter& own : values.list()) {
      const Parameter* found = estimates.find(qualified_name(partition.name, own.name));
      if (found && found->values.size() == own.values.size()) own.values = found->values;
    }
    Imitation closest =
        imitate(roots_of_rates(model, values.tensors()), site_model_of(outer, partition.patterns));
    for (Parameter& own : closest.values.list()) {
      all.list().push_back({qualified_name(partition.name, own.name), std::move(own.values)});
    }
  }
  return all;
}

}  // namespace felsen
