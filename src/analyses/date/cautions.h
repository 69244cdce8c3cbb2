// What is wrong with a dating's input, and what a user must know of its result.
#pragma once

#include "src/analyses/date/stages.h"

namespace felsen {

/// Of the tips' middle dates. Throws `InputError` unless they allow a dating.
Interval require_dates(const Likelihood& likelihood, const DateRanges& dates,
                       const PosteriorOptions& model);
void warn_of_dates(const std::vector<std::string>& tips, const DateRanges& dates, const Warn& warn);

/// Whether a calibration, a fixed value or a narrow prior sets the scale of time, near this rate.
bool has_scale(const PosteriorOptions& model, double rate);
/// It must be so without many of the dates being set aside.
bool is_rate_bounded(const Dating& dating, std::size_t dates);

/// Of the run that gave a dating.
struct DatingFacts {
  double effective_size;
  /// The date from which its heights counted back, and the latest that a free tip could have.
  double present;
  double latest;
  /// Whether the regression alone shows a signal.
  bool has_sloping_line;
};

/// Warns, adds the notes, and takes away the limits that a dating without signal does not have.
void add_cautions(const DatingFacts& facts, const DateRanges& dates, const DateOptions& options,
                  Dating& dating, const Monitor& monitor);

}  // namespace felsen
