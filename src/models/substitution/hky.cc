#include "felsen/ad/ops.h"
#include "src/models/catalog.h"

namespace felsen {
namespace {

Substitution hky(const Alphabet& /*alphabet*/) {
  return {{declare_kappa("the rate of transitions over that of transversions")},
          [](const ad::Values& kappa, const ad::Value& frequencies) {
            const ad::Value is_transition = ad::tensor({0, 1, 0, 0, 1, 0});
            return reversible_process(kappa[0] * is_transition + (1.0 - is_transition),
                                      frequencies);
          }};
}

/// RAxML-NG writes the rate of transversions first.
NamedNumbers read_braces(std::vector<double> numbers) {
  if (numbers.size() == 2) numbers = {numbers[1] / numbers[0]};
  return {{"kappa", numbers}};
}

}  // namespace

void add_hky(Catalog& catalog) {
  const SubstitutionModel model{
      .name = "HKY",
      .aliases = {"HKY85"},
      .summary = "transitions and transversions (Hasegawa, Kishino and Yano 1985)",
      .for_alphabet = hky,
      .read_braces = read_braces};
  catalog.substitution.push_back(model.with_equal_frequencies("K80", {"K2P"}));
  catalog.substitution.push_back(model);
}

}  // namespace felsen
