// A matrix for each of four rate categories.

#include "felsen/ad.h"
#include "felsen/rates.h"
#include "src/io/paml_matrix.h"
#include "src/models/catalog.h"
#include "src/models/matrices.h"
#include "src/models/published/matrices.h"
#include "src/phylo/alphabet.h"

namespace felsen {
namespace {

Substitution four_matrices(std::span<const PublishedMatrix> published) {
  ad::Values matrices;
  ad::Values frequencies;
  for (const PublishedMatrix& own : published) {
    const PamlMatrix read = parse_paml_matrix(own.numbers, std::string(own.name));
    frequencies.push_back(ad::tensor(read.frequencies) / sum(ad::tensor(read.frequencies)));
    matrices.push_back(reversible_rate_matrix(
        ad::tensor(upper_triangle_of(read.exchange_rates, kAminoAcids.size())),
        frequencies.back()));
  }
  SubstitutionProcess process{ad::stack(matrices), ad::stack(frequencies), ad::arange(4)};
  return {.process = [process](const ad::Values&, const ad::Value&) { return process; },
          .classes = 4};
}

}  // namespace

void add_lg4(Catalog& catalog) {
  const auto add = [&](const char* name, const char* rates, RateVariation kind, std::size_t first) {
    catalog.substitution.push_back(
        {.name = name,
         .summary = std::string("protein, with a matrix for each of four ") + rates +
                    " rates (Le, Dang and Gascuel 2012)",
         .type = DataType::kProtein,
         .frequencies = Frequencies::kDefault,
         .for_alphabet =
             [first](const Alphabet&) { return four_matrices(lg4_matrices().subspan(first, 4)); },
         .rates_of_classes = kind});
  };
  add("LG4M", "gamma", RateVariation::kGamma, 0);
  add("LG4X", "free", RateVariation::kFree, 4);
}

}  // namespace felsen
