#include "src/models/frequencies.h"

#include <array>
#include <numeric>

#include "felsen/ad/ops.h"
#include "felsen/rates.h"
#include "src/phylo/alphabet.h"
#include "src/support/fail.h"

namespace felsen {
namespace {

constexpr const char* kName = "frequencies";

/// For each codon and position, its place in a list `[position][nucleotide]`.
std::vector<std::int64_t> nucleotide_places(int genetic_code) {
  std::vector<std::int64_t> places;
  for (const SenseCodon& codon : sense_codons(genetic_code)) {
    for (std::size_t position = 0; position < 3; ++position) {
      places.push_back(4 * position + kNucleotides.find(codon.letters[position]));
    }
  }
  return places;
}

}  // namespace

ad::Value codon_frequencies(const ad::Value& nucleotides, int genetic_code) {
  const std::vector<std::int64_t> places = nucleotide_places(genetic_code);
  const ad::Value factors = gather(reshape(broadcast_to(nucleotides, {3, 4}), {12}),
                                   ad::indices(places, {std::ssize(places) / 3, 3}));
  const ad::Value products =
      gather_along(factors, 0, 1) * gather_along(factors, 1, 1) * gather_along(factors, 2, 1);
  return products / sum(products);
}

std::vector<double> state_frequencies(std::vector<double> counts, Frequencies method,
                                      const Alphabet& alphabet) {
  const bool is_product = method == Frequencies::kF1x4 || method == Frequencies::kF3x4;
  if (is_product && alphabet.type != DataType::kCodon) {
    fail("the frequencies F1x4 and F3x4 are for codons");
  }
  if (const std::size_t states = alphabet.states().size(); counts.size() != states) {
    fail("{} states cannot have {} counts", states, counts.size());
  }
  Parameter{"counts", counts, Domain::kNonNegative, true}.validate();
  const double total = std::accumulate(counts.begin(), counts.end(), 0.0);
  if (!(total > 0) || method == Frequencies::kEqual) {
    counts.assign(counts.size(), 1 / static_cast<double>(counts.size()));
    return counts;
  }
  if (!is_product) return (ad::tensor(counts) / total).to_vector();
  std::vector<double> by_position(12);
  for (std::size_t i = 0; const std::int64_t place : nucleotide_places(alphabet.genetic_code)) {
    by_position[place] += counts[i++ / 3];
  }
  const ad::Value nucleotides = ad::tensor(by_position, {3, 4});
  return codon_frequencies(method == Frequencies::kF3x4 ? nucleotides : sum(nucleotides, 0),
                           alphabet.genetic_code)
      .to_vector();
}

const std::vector<std::string>& frequency_methods() {
  static const std::vector<std::string> kNames = {"equal", "empirical", "estimate",
                                                  "model", "F1x4",      "F3x4"};
  return kNames;
}

Declaration declare_frequencies(std::vector<std::string> states) {
  return {.name = kName,
          .meaning = "of the states, with the sum 1",
          .domain = Domain::kSimplex,
          .defaults = std::vector<double>(states.size()),
          .is_list = true,
          .entry_names = std::move(states),
          .prior = Distribution{Distribution::kDirichlet, {1}}};
}

NamedNumbers given_frequencies(std::vector<double> numbers) {
  return {{kName, std::move(numbers)}};
}

void Model::set_frequencies(Frequencies method) {
  values.erase(kName);
  held.erase(kName);
  frequencies = method;
}

FrequencyChoice choose_frequencies(const Model& model, const SubstitutionModel& named,
                                   const Substitution& substitution, const Alphabet& alphabet,
                                   const std::function<std::vector<double>()>& count_states) {
  using enum Frequencies;
  const bool is_given = model.values.contains(kName);
  const Frequencies method = model.frequencies == kDefault ? named.frequencies : model.frequencies;
  std::vector<double> counts(alphabet.states().size());
  if (named.frequencies == kDefault) return {state_frequencies(counts, kEqual, alphabet), false};
  if (named.frequencies == kEqual && (is_given || method != kEqual)) {
    fail("{} has no frequencies to set; {} has", named.name,
         named.with_frequencies.empty() ? "GTR" : named.with_frequencies);
  }
  if (method == kModel && substitution.published_frequencies.empty()) {
    fail("frequencies cannot be \"model\": {} was not published with any", named.name);
  }
  if (!is_given && method != kEqual) {
    counts = method == kModel ? substitution.published_frequencies : count_states();
  }
  const int counted = method == kEmpirical ? static_cast<int>(counts.size()) - 1
                      : method == kF3x4    ? 9
                      : method == kF1x4    ? 3
                                           : 0;
  return {state_frequencies(std::move(counts), method, alphabet), is_given || method == kEstimate,
          counted};
}

std::string hint_at_constant_frequencies(std::string_view name) {
  if (!name.ends_with(kName)) return {};
  return "; frequencies are constant unless they are a list, \"estimate\" or +FO";
}

}  // namespace felsen
