// The parts that the pages of several analyses have.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "felsen/fit.h"
#include "src/report/describe.h"
#include "src/report/page.h"

namespace felsen::report {

using Row = std::vector<std::string>;

inline constexpr const char* kLengthUnit = "substitutions per site";

Page start_page(std::string_view title, const JointModel& model, const std::string& outcome,
                const std::vector<std::string>& notes);

/// `rows` starts with the header, and `figures_of` takes a position and an entry. Long lists get
/// tables of their own, which are folded.
void add_estimates(Page& page, const JointModel& model, std::vector<Row> rows,
                   const std::function<Row(std::size_t, std::size_t)>& figures_of,
                   const Page::RowTest& stands_out = {});

/// `bars` is empty, or has an interval for each height.
void add_tree(Page& page, const JointModel& model, const Parameters& at,
              const std::vector<Interval>& bars, std::string_view bar_meaning);

/// `tips` names the line's points, of which the outliers stand out.
void add_root_to_tip(Page& page, const JointModel& model, const std::optional<RootToTip>& line,
                     const std::vector<std::string>& tips,
                     const std::vector<std::string>& outliers = {});

/// Under a coalescent: the population's size since the root, at the median of `count` values of the
/// parameters and, if they are several, with the band of 95% of them.
void add_population(Page& page, const JointModel& model, double root_height, std::size_t count,
                    const std::function<Parameters(std::size_t)>& values_at);

/// For analyses that end with a fit.
Page fit_page(const Fit& fitted, std::string_view title);

}  // namespace felsen::report
