// The models in which every change has the same exchange rate.
#include "felsen/ad/ops.h"
#include "src/models/catalog.h"
#include "src/support/fail.h"

namespace felsen {
namespace {

Substitution equal_rates(const Alphabet& /*alphabet*/) {
  return {.process = [](const ad::Values&, const ad::Value& frequencies) {
    const std::int64_t states = frequencies.shape()[0];
    return reversible_process(ad::ones({states * (states - 1) / 2}), frequencies);
  }};
}

/// IQ-TREE writes the one rate.
NamedNumbers read_braces(const std::vector<double>& numbers) {
  if (numbers != std::vector{1.0}) fail("a model of equal rates takes no values in braces");
  return {};
}

}  // namespace

void add_equal_rates(Catalog& catalog) {
  const SubstitutionModel f81{.name = "F81",
                              .summary = "equal rates (Felsenstein 1981)",
                              .for_alphabet = equal_rates,
                              .read_braces = read_braces};
  const SubstitutionModel binary{.name = "BIN",
                                 .aliases = {"GTR2"},
                                 .summary = "two states",
                                 .type = DataType::kBinary,
                                 .for_alphabet = equal_rates,
                                 .read_braces = read_braces};
  const SubstitutionModel mk{.name = "Mk",
                             .summary = "equal rates and frequencies, for any states (Lewis 2001)",
                             .type = DataType::kStandard,
                             .is_generic = true,
                             .frequencies = Frequencies::kEqual,
                             .for_alphabet = equal_rates,
                             .read_braces = read_braces};
  catalog.substitution.insert(catalog.substitution.end(),
                              {f81.with_equal_frequencies("JC", {"JC69"}), f81,
                               binary.with_equal_frequencies("JC2", {}), binary, mk});
}

}  // namespace felsen
