// F84, with kappa as PAML has it.

#include "felsen/ad/ops.h"
#include "src/models/catalog.h"

namespace felsen {
namespace {

SubstitutionProcess process(const ad::Values& kappa, const ad::Value& frequencies) {
  // Of the purines, then of the pyrimidines. Within a group that never occurs, no rate matters.
  const ad::Value groups = sum(reshape(frequencies, {2, 2}), 0);
  const ad::Value transitions = 1.0 + kappa[0] / where(groups > 0.0, groups, 1.0);
  const ad::Value rates = ad::concat({ad::ones({1}), transitions});
  return reversible_process(gather(rates, ad::indices({0, 1, 0, 0, 2, 0})), frequencies);
}

}  // namespace

void add_f84(Catalog& catalog) {
  const Declaration kappa =
      declare_kappa("transitions have the rate 1 + kappa / their group's frequency");
  catalog.substitution.push_back(
      {.name = "F84",
       .summary = "transitions and transversions (Felsenstein and Churchill 1996)",
       .for_alphabet = [kappa](const Alphabet&) { return Substitution{{kappa}, process}; },
       .read_braces =
           [kappa](const std::vector<double>& x) { return NamedNumbers{{kappa.name, x}}; }});
}

}  // namespace felsen
