#include "src/posterior/search.h"

#include "src/posterior/cells.h"
#include "src/posterior/climb.h"
#include "src/support/fail.h"
#include "src/support/strings.h"

namespace felsen {
namespace {

/// What another cycle at the kinks, or another start, must gain.
constexpr double kWorthwhile = 1e-3;

class Searcher {
 public:
  Searcher(Posterior& posterior, MaximizeOptions options)
      : posterior_(posterior), options_(std::move(options)) {}

  /// Keeps the best of the modes that the given start and some others lead to.
  Summit run() {
    Summit best = settle();
    for (const auto& [shape, invariant] : {std::pair(0.3, 0.0), std::pair(2.0, 0.5)}) {
      const Parameters found = posterior_.parameters;
      if (is_stopped_ || !restart_rate_variation(shape, invariant)) break;
      try {
        if (Summit other = settle(); other.value > best.value + kWorthwhile) {
          best = std::move(other);
          continue;
        }
      } catch (const InputError&) {
        is_stopped_ = true;  // A prior rules such starts out.
        posterior_.height_cells.clear();
      }
      posterior_.parameters = found;
    }
    best.iterations = iterations_;
    return best;
  }

 private:
  Summit step(bool has_kinks) {
    MaximizeOptions options = options_;
    options.has_kinks = has_kinks;
    options.most_iterations -= std::min(iterations_, options.most_iterations);
    options.goes_on = [&](std::size_t iteration, double value) {
      is_stopped_ = options_.goes_on && !options_.goes_on(iterations_ + iteration, value);
      return !is_stopped_;
    };
    Summit summit = climb(posterior_, std::move(options));
    iterations_ += summit.iterations;
    return summit;
  }

  /// Where the density is rough, a free search is followed by searches within cells.
  Summit settle() {
    if (!posterior_.time_tree || !posterior_.parameters.list()[0].is_free()) return step(false);
    // An upper limit on a height puts a kink into the ratios.
    if (!posterior_.tree_prior || !posterior_.tree_prior->has_kinks(*posterior_.time_tree)) {
      return step(posterior_.has_prior(0));
    }
    Summit summit = step(true);
    for (double before = -kInfinity; summit.converged && summit.value > before + kWorthwhile;) {
      before = summit.value;
      cross_edges(posterior_);
      confine_heights(posterior_, true);
      summit = step(true);
      posterior_.height_cells.clear();
    }
    if (!summit.converged) return summit;
    // The other parameters are smooth, and so must have no slope left.
    const std::vector<bool> fixed = posterior_.parameters.list()[0].fixed;
    posterior_.parameters.fix("heights");
    summit = step(false);
    posterior_.parameters.list()[0].fixed = fixed;
    return summit;
  }

  /// Invariant sites and slow categories can explain the same sites, and below a small shape the
  /// likelihood is flat. Returns whether there is such a doubt.
  bool restart_rate_variation(double shape, double invariant) {
    bool has_changed = false;
    std::vector<Parameter>& list = posterior_.parameters.list();
    for (std::size_t i = 0; i < list.size(); ++i) {
      if (base_name(list[i]) != "shape" || !list[i].is_free()) continue;
      const bool has_rival =
          i + 1 < list.size() && base_name(list[i + 1]) == "invariant" && list[i + 1].is_free();
      if (!has_rival && list[i].values[0] > 0.03) continue;
      list[i].values = {shape};
      if (has_rival) list[i + 1].values = {invariant};
      has_changed = true;
    }
    return has_changed;
  }

  Posterior& posterior_;
  const MaximizeOptions options_;
  std::size_t iterations_ = 0;
  bool is_stopped_ = false;
};

}  // namespace

Search find_mode(Posterior& posterior, MaximizeOptions options, const Warn& warn) {
  const Summit summit = Searcher(posterior, std::move(options)).run();
  if (!summit.at_limits.empty()) {
    tell(warn, "the data set no limit to {}, so the search stopped at its own",
         shown_list(summit.at_limits));
  }
  return {summit.iterations, summit.converged};
}

}  // namespace felsen
