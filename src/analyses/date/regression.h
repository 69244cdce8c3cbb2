// Regressing the tips' distances from the root on their dates, for every root at once.
#pragma once

#include <optional>
#include <vector>

#include "felsen/date.h"
#include "src/phylo/rooting.h"

namespace felsen {

/// For each node: the middle of its dates, or NaN if it has none.
std::vector<double> middle_dates(const Tree& tree, const DateRanges& dates);

/// `times` without those that lie far from the rest.
std::vector<double> usual_times(const std::vector<double>& times);

/// `times` without the tips that lie far from the line of the others. One wrong date can have any
/// leverage, so a second line starts without the dates that lie far from the rest, and the better
/// wins.
std::vector<double> trusted_times(const Tree& tree, const std::vector<double>& times,
                                  bool moves_root);

/// The same test for the points of a line: the places of those that are far.
std::vector<std::size_t> far_points(const RootToTip& line);

/// `trusted` with the `times` of those tips back several of whose neighbours are distrusted too.
/// Slips are independent, so a whole clade that lies off the line tells of its branch, not of its
/// dates.
std::vector<double> with_far_clades(const Tree& tree, const std::vector<double>& times,
                                    const std::vector<double>& trusted);

/// Of the roots for which the line rises, that of least squares. Else it is the midpoint.
BranchPoint best_root(const Tree& tree, const std::vector<double>& times);

/// Whether the correlation is higher than it is for nearly all shufflings of the times, each of
/// which may have its own best root.
bool beats_shuffled_times(const Tree& tree, const std::vector<double>& times, bool moves_root,
                          std::uint64_t seed);

/// Of the tips that have a time.
RootToTip regress(const Tree& tree, const std::vector<double>& times);

}  // namespace felsen
