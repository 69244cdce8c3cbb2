// The genetic codes, by their NCBI numbers.
#pragma once

#include <string>
#include <vector>

namespace felsen {

struct Codon {
  std::string letters;
  char amino_acid;
};

/// The codons that are not stops, in alphabetical order. Throws `InputError` for an unknown code.
std::vector<Codon> sense_codons(int genetic_code);

}  // namespace felsen
