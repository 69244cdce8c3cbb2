// The published protein models.
#pragma once

#include <string_view>

namespace felsen {

/// The numbers of a family, laid out as in a PAML file. Empty for any other name.
std::string_view published_protein_matrix(std::string_view name);

}  // namespace felsen
