#include "src/models/catalog.h"

namespace felsen {

Declaration declare_clock_rate() {
  return {.name = "clock_rate",
          .meaning = "substitutions per site and unit of time",
          .role = Role::kClockRate,
          .domain = Domain::kPositive,
          .defaults = {1},
          .prior = Distribution{Distribution::kLognormal, {-7, 6}},
          .time_power = -1};
}

void add_strict_clock(Catalog& catalog) {
  catalog.clocks.push_back({"strict", "one rate for all branches", [](const TimeContext&) {
                              return ClockRates{{declare_clock_rate()},
                                                [](const ad::Values& x) { return x[0]; }};
                            }});
}

}  // namespace felsen
