// A tree prior on a grid of times, so that moving one node costs the same in a tree of any size.
//
// Between its knots the prior's factors are linear, and a bin knows only its mean number of
// lineages. That is exact for a bin with one event, and nearly so for one with many lineages.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "src/analyses/date/genealogy.h"

namespace felsen {

class BinnedPrior {
 public:
  /// `PriorFactors` at the knots.
  struct Tables {
    std::vector<double> merge;
    std::vector<double> intensity;
    std::vector<double> root;
    double rest = 0;
  };

  /// Its knots follow the nodes' heights, and reach from `lowest` to far beyond the root.
  BinnedPrior(const Genealogy& genealogy, double lowest);

  const std::vector<double>& knots() const { return knots_; }
  /// Takes in all the heights anew.
  void count(const Genealogy& genealogy);

  /// Of the heights at the last `count`.
  double log_density(const Tables& tables) const;

  enum Event : std::uint8_t { kTip, kMerge, kRoot };
  /// What the log density gains if one event moves. It is minus infinity off the grid.
  double gain(const Tables& tables, Event event, double from, double to) const;
  /// Afterwards `log_density` needs another `count`.
  void move(Event event, double from, double to);

 private:
  struct Place {
    std::size_t bin;
    double share;

    double in(const std::vector<double>& table) const {
      return table[bin] + share * (table[bin + 1] - table[bin]);
    }
  };

  Place place_of(double height) const;
  /// Gives `visit` each bin between the two, and what it gains in lineages.
  template <class Visit>
  static void for_each_bin(Event event, Place from, Place to, const Visit& visit);

  std::vector<double> knots_;
  /// By bin.
  std::vector<double> lineages_;
  /// By knot: its share of the merges.
  std::vector<double> merges_;
  double root_height_ = 0;
};

}  // namespace felsen
