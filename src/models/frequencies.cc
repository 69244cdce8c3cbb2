#include "src/models/frequencies.h"

#include <array>
#include <numeric>

#include "src/phylo/alphabet.h"

namespace felsen {
namespace {

std::vector<double> nucleotide_products(const std::vector<double>& counts, bool by_position,
                                        const std::vector<std::string>& codons) {
  std::array<double, 12> nucleotides{};
  const auto entry = [&](std::size_t codon, std::size_t position) -> double& {
    return nucleotides.at((by_position ? 4 * position : 0) +
                          kNucleotides.find(codons[codon][position]));
  };
  for (std::size_t codon = 0; codon < codons.size(); ++codon) {
    for (std::size_t position = 0; position < 3; ++position) {
      entry(codon, position) += counts[codon];
    }
  }
  std::vector<double> products;
  products.reserve(codons.size());
  for (std::size_t codon = 0; codon < codons.size(); ++codon) {
    products.push_back(entry(codon, 0) * entry(codon, 1) * entry(codon, 2));
  }
  return products;
}

}  // namespace

std::vector<double> frequencies_from(std::vector<double> counts, Frequencies method,
                                     const Alphabet& alphabet) {
  if (method == Frequencies::kF1x4 || method == Frequencies::kF3x4) {
    counts = nucleotide_products(counts, method == Frequencies::kF3x4, alphabet.states());
  }
  const double total = std::accumulate(counts.begin(), counts.end(), 0.0);
  for (double& count : counts) {
    count = total > 0 ? count / total : 1 / static_cast<double>(counts.size());
  }
  return counts;
}

}  // namespace felsen
