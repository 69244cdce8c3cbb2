#include "src/models/profiles.h"

#include <algorithm>

#include "felsen/ad.h"
#include "src/models/published/matrices.h"
#include "src/phylo/alphabet.h"
#include "src/support/fail.h"
#include "src/support/limits.h"
#include "src/support/strings.h"

namespace felsen {
namespace {

using ad::Value;

struct Profiles {
  std::vector<std::vector<double>> frequencies;
  std::vector<double> weights;
};

Profiles published(std::string_view name) {
  for (const PublishedProfiles& set : published_profiles()) {
    if (!equal_ignoring_case(set.name, name)) continue;
    Profiles profiles;
    std::size_t place = 0;
    for (const std::string_view word : split(set.numbers)) {
      const bool is_weight = place++ % (kAminoAcids.size() + 1) == 0;
      if (is_weight) profiles.frequencies.emplace_back();
      (is_weight ? profiles.weights : profiles.frequencies.back())
          .push_back(parse_number(word).value());
    }
    return profiles;
  }
  fail("profiles cannot be {}; there are {}", shown(name), join(profile_set_names()));
}

/// `[class, state]`, each with the sum 1.
Value checked(const std::vector<std::vector<double>>& profiles, std::size_t states) {
  if (profiles.size() > limits::kProfiles) fail("there are over {} profiles", limits::kProfiles);
  ad::Values rows;
  for (const std::vector<double>& profile : profiles) {
    const Parameter row{fmt::format("profiles[{}]", rows.size()), profile, Domain::kSimplex, true};
    if (profile.size() != states)
      fail("{} must be {} numbers here, and is {}", row.name, states, profile.size());
    row.validate();
    rows.push_back(ad::tensor(profile) / sum(ad::tensor(profile)));
  }
  return ad::stack(rows);
}

}  // namespace

std::vector<std::string> profile_set_names() {
  std::vector<std::string> names;
  for (const PublishedProfiles& set : published_profiles()) names.emplace_back(set.name);
  return names;
}

Substitution with_profiles(Substitution one, const Model& model, const Alphabet& alphabet,
                           bool has_own_class) {
  if (one.classes > 1 || one.marks > 1)
    fail("profiles cannot go with a model that has classes or marks of its own");
  Profiles profiles{model.profiles,
                    std::vector(model.profiles.size(), 1.0 / model.profiles.size())};
  if (model.profiles.empty()) {
    profiles = published(model.profile_set);
    if (alphabet.type != DataType::kProtein)
      fail("the profiles {} are for protein", model.profile_set);
  }
  const Value constants = checked(profiles.frequencies, alphabet.states().size());
  if (has_own_class) {
    const double share = 1.0 / (profiles.weights.size() + 1);
    for (double& weight : profiles.weights) weight *= 1 - share;
    profiles.weights.insert(profiles.weights.begin(), share);
  }

  one.classes = static_cast<int>(profiles.weights.size());
  one.parameters.push_back(declare_class_weights(profiles.weights));
  one.parameters.back().has_published_defaults = model.profiles.empty() && !has_own_class;
  one.process = [of_one = one.process, constants, has_own_class](const ad::Values& x,
                                                                 const Value& own) {
    const Value all = has_own_class ? ad::concat({expand_dims(own, 0), constants}) : constants;
    const auto matrix_of = [&](const ad::Values& profile) {
      return ad::Values{of_one({x.begin(), x.end() - 1}, profile[0]).rate_matrices};
    };
    return SubstitutionProcess{.rate_matrices = ad::vectorized_map(matrix_of, {all})[0],
                               .frequencies = all,
                               .matrix = ad::arange(all.shape()[0]),
                               .weights = x.back() / sum(x.back())};
  };
  return one;
}

}  // namespace felsen
