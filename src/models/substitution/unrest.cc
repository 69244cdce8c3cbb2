// The model with a rate of its own for each change, which is not reversible.
#include "felsen/rates.h"
#include "src/models/catalog.h"
#include "src/models/matrices.h"

namespace felsen {
namespace {

SubstitutionProcess process(const ad::Values& rates, const ad::Value& /*frequencies*/) {
  const ad::Value matrix = matrix_of(
      rates[0], 4, [](std::int64_t i, std::int64_t j) { return 3 * i + (j < i ? j : j - 1); });
  const ad::Value stationary = stationary_distribution(matrix);
  return {normalized_rate_matrix(matrix, stationary), stationary};
}

Substitution unrest(const Alphabet& alphabet) {
  std::vector<std::string> changes;
  for (const std::string& from : alphabet.states()) {
    for (const std::string& to : alphabet.states()) {
      if (from != to) changes.push_back((from + ">").append(to));
    }
  }
  return {{declare_rates("rates at any scale: the entries off the diagonal, by rows", changes)},
          process};
}

/// IQ-TREE leaves out a last rate of 1.
NamedNumbers read_braces(std::vector<double> numbers) {
  if (numbers.size() == 11) numbers.push_back(1);
  return {{"rates", numbers}};
}

}  // namespace

void add_unrest(Catalog& catalog) {
  catalog.substitution.push_back({.name = "UNREST",
                                  .summary = "a rate for each change, not reversible (Yang 1994)",
                                  .frequencies = Frequencies::kDefault,
                                  .for_alphabet = unrest,
                                  .read_braces = read_braces});
}

}  // namespace felsen
