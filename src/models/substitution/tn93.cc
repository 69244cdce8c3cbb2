#include "felsen/ad/ops.h"
#include "src/models/catalog.h"

namespace felsen {
namespace {

Substitution tn93(const Alphabet& /*alphabet*/) {
  Declaration kappa = declare_kappa("the rates of A-G and C-T over that of transversions");
  kappa.defaults = {2, 2};
  kappa.is_list = true;
  kappa.entry_names = {"A-G", "C-T"};
  return {{kappa}, [](const ad::Values& kappas, const ad::Value& frequencies) {
            const ad::Value rates = ad::concat({ad::ones({1}), kappas[0]});
            return reversible_process(gather(rates, ad::indices({0, 1, 0, 0, 2, 0})), frequencies);
          }};
}

/// RAxML-NG writes the rate of transversions first.
NamedNumbers read_braces(std::vector<double> numbers) {
  if (numbers.size() == 3) numbers = {numbers[1] / numbers[0], numbers[2] / numbers[0]};
  return {{"kappa", numbers}};
}

}  // namespace

void add_tn93(Catalog& catalog) {
  const SubstitutionModel model{.name = "TN93",
                                .aliases = {"TN", "TrN"},
                                .summary = "two kinds of transition (Tamura and Nei 1993)",
                                .for_alphabet = tn93,
                                .read_braces = read_braces};
  catalog.substitution.push_back(
      model.with_equal_frequencies("TNe", {"TNef", "TN93e", "TN93ef", "TrNe", "TrNef"}));
  catalog.substitution.push_back(model);
}

}  // namespace felsen
