// Codons, which change by one nucleotide at a time.
#include "felsen/ad/ops.h"
#include "felsen/rates.h"
#include "src/models/catalog.h"
#include "src/phylo/alphabet.h"
#include "src/support/fail.h"

namespace felsen {
namespace {

using ad::Value;

/// 0 if the codons differ in several places. Else 1 for a synonymous transversion, plus 1 for a
/// transition and 2 for a new amino acid.
std::int64_t kind_of_change(const SenseCodon& a, const SenseCodon& b) {
  std::int64_t kind = 0;
  for (std::size_t k = 0; k < 3; ++k) {
    if (a.letters[k] == b.letters[k]) continue;
    if (kind > 0) return 0;
    kind = (kNucleotides.find(a.letters[k]) ^ kNucleotides.find(b.letters[k])) == 2 ? 2 : 1;
  }
  return kind + (a.amino_acid == b.amino_acid ? 0 : 2);
}

Substitution gy94(const Alphabet& alphabet) {
  return {{declare_codon_kappa(), declare_omega({0.5}, false)},
          [code = alphabet.genetic_code](const ad::Values& x, const Value& frequencies) {
            SubstitutionProcess process =
                reversible_process(codon_exchange_rates(x[0], x[1], code), frequencies);
            process.changes = codon_changes(code);
            return process;
          }};
}

NamedNumbers read_braces(const std::vector<double>& numbers) {
  if (numbers.size() != 2) fail("GY94 takes two values, omega and kappa");
  return {{"omega", {numbers[0]}}, {"kappa", {numbers[1]}}};
}

}  // namespace

Value codon_exchange_rates(const Value& kappa, const Value& omega, int genetic_code) {
  const std::vector<SenseCodon> codons = sense_codons(genetic_code);
  std::vector<std::int64_t> kinds;
  for (auto from = codons.begin(); from != codons.end(); ++from) {
    for (auto to = from + 1; to != codons.end(); ++to) kinds.push_back(kind_of_change(*from, *to));
  }
  const auto listed = [](const Value& x) { return reshape(cast(x, ad::DType::kF64), {1}); };
  return gather(
      ad::concat({ad::tensor({0, 1}), listed(kappa), listed(omega), listed(kappa * omega)}),
      ad::indices(kinds));
}

Declaration declare_codon_kappa() {
  return declare_kappa("the rate of transitions over that of transversions");
}

Value codon_changes(int genetic_code) {
  const std::vector<SenseCodon> codons = sense_codons(genetic_code);
  std::vector<std::int64_t> flags;
  for (const SenseCodon& from : codons) {
    for (const SenseCodon& to : codons) flags.push_back(kind_of_change(from, to) > 0 ? 1 : 0);
  }
  return ad::indices(flags, {std::ssize(codons), std::ssize(codons)});
}

void add_gy94(Catalog& catalog) {
  catalog.substitution.push_back({.name = "GY94",
                                  .aliases = {"GY"},
                                  .summary = "codons (Goldman and Yang 1994)",
                                  .type = DataType::kCodon,
                                  .frequencies = Frequencies::kF3x4,
                                  .for_alphabet = gy94,
                                  .read_braces = read_braces});
}

}  // namespace felsen
