// The genetic codes, by their NCBI numbers.
#include <algorithm>
#include <array>
#include <string_view>

#include "felsen/alignment.h"
#include "src/support/fail.h"

namespace felsen {
namespace {

/// What AAA, AAC, AAG, AAT, ACA and so on stand for in the standard code.
constexpr std::string_view kStandard =
    "KNKNTTTTRSRSIIMIQHQHPPPPRRRRLLLLEDEDAAAAGGGGVVVV*Y*YSSSS*CWCLFLF";

struct Code {
  int number;
  std::string_view differences;
};

constexpr auto kCodes = std::to_array<Code>({
    {1, ""},
    {2, "AGA=* AGG=* ATA=M TGA=W"},
    {3, "ATA=M CTA=T CTC=T CTG=T CTT=T TGA=W"},
    {4, "TGA=W"},
    {5, "AGA=S AGG=S ATA=M TGA=W"},
    {6, "TAA=Q TAG=Q"},
    {9, "AAA=N AGA=S AGG=S TGA=W"},
    {10, "TGA=C"},
    {11, ""},
    {12, "CTG=S"},
    {13, "AGA=G AGG=G ATA=M TGA=W"},
    {14, "AAA=N AGA=S AGG=S TAA=Y TGA=W"},
    {15, "TAG=Q"},
    {16, "TAG=L"},
    {21, "AAA=N AGA=S AGG=S ATA=M TGA=W"},
    {22, "TAG=L TCA=*"},
    {23, "TTA=*"},
    {24, "AGA=S AGG=K TGA=W"},
    {25, "TGA=G"},
    {26, "CTG=A"},
    {27, "TAA=Q TAG=Q TGA=W"},
    {28, "TAA=Q TAG=Q TGA=W"},
    {29, "TAA=Y TAG=Y"},
    {30, "TAA=E TAG=E"},
    {31, "TAA=E TAG=E TGA=W"},
    {32, "TAG=W"},
    {33, "AGA=S AGG=K TAA=Y TGA=W"},
});

}  // namespace

std::vector<SenseCodon> sense_codons(int genetic_code) {
  const auto* code = std::ranges::find(kCodes, genetic_code, &Code::number);
  if (code == kCodes.end()) {
    fail("genetic_code {} is not one of NCBI's: 1 to 6, 9 to 16, 21 to 33", genetic_code);
  }
  constexpr std::string_view kBases = "ACGT";
  std::vector<SenseCodon> codons;
  for (std::size_t i = 0; i < kStandard.size(); ++i) {
    const std::string letters = {kBases[i / 16], kBases[i / 4 % 4], kBases[i % 4]};
    const std::size_t change = code->differences.find(letters + "=");
    const char meaning =
        change == std::string_view::npos ? kStandard[i] : code->differences[change + 4];
    if (meaning != '*') codons.push_back({letters, meaning});
  }
  return codons;
}

}  // namespace felsen
