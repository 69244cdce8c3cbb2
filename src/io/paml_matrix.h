// PAML's files of amino acid rates.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace felsen {

struct PamlMatrix {
  /// The lower triangle, by rows.
  std::vector<double> exchange_rates;
  std::vector<double> frequencies;
};

/// Reads the 190 rates and 20 frequencies at the start. Notes may follow them.
PamlMatrix read_paml_matrix(const std::filesystem::path& path);
PamlMatrix parse_paml_matrix(std::string_view text, const std::string& source);

}  // namespace felsen
