// A coalescent has a kink at the age of each tip, and a skygrid a jump at the end of each interval.
// Either stops a line search. Between them lie *cells*, within which the density is smooth.
#pragma once

#include <vector>

#include "src/posterior/posterior.h"

namespace felsen {

/// Gives `height_cells` the cell that each height is in, and puts a free height that is within
/// rounding of an edge on it. Without `counts_kinks`, only the jumps part the cells.
void confine_heights(Posterior& posterior, bool counts_kinks);

/// Takes each height at the edge of its cell a small step across, if that gains.
void cross_edges(Posterior& posterior);

}  // namespace felsen
