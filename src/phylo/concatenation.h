// Joining the alignments of several genes.
#pragma once

#include "felsen/alignment.h"

namespace felsen {

/// Adds the columns of `more`. A taxon that only one of the two has is missing data in the other.
/// `whole` may be empty.
void append_columns(Alignment& whole, const Alignment& more);

}  // namespace felsen
