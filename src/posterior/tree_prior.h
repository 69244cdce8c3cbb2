// Densities of node heights. docs/dating.md gives their formulas.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "felsen/ad/value.h"
#include "felsen/parameters.h"
#include "src/posterior/time_tree.h"

namespace felsen {

struct TreePrior {
  enum Kind : std::uint8_t { kCoalescent, kExponential, kSkygrid, kYule, kBirthDeath };

  /// As jobs spell them, in the order of `Kind`.
  static const std::vector<std::string>& names();

  /// With their defaults.
  std::vector<Parameter> parameters() const;
  /// Values for them that suit these heights.
  std::vector<Parameter> parameters_for(const TimeTree& tree,
                                        const std::vector<double>& heights) const;

  /// Throws `InputError` if it does not apply to tips of different ages, and the tree has them.
  void require_suitable(const TimeTree& tree) const;
  /// Whether its gradient jumps, as a height passes the age of a tip or the end of an interval.
  bool has_kinks(const TimeTree& tree) const { return kind == kSkygrid || tree.has_serial_tips(); }

  /// From one vector for each of `parameters`.
  ad::Value log_density(const TimeTree& tree, const ad::Value& heights,
                        const ad::Values& values) const;

  Kind kind = kCoalescent;
  /// For the skygrid: where its last interval begins, and how many there are.
  double cutoff = 0;
  std::size_t intervals = 10;
};

}  // namespace felsen
