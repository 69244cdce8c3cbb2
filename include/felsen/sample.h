// Drawing from the posterior of one tree's parameters. docs/inference.md tells how.
#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "felsen/inference.h"
#include "felsen/posterior.h"
#include "felsen/progress.h"

#pragma GCC visibility push(default)
namespace felsen {

/// A table for each chain.
struct Draws {
  /// `posterior`, `likelihood` and `prior`, as logarithms without a Jacobian; `root_date` if there
  /// are dates; `tree_length`; each free entry; and last `divergent` or, for ADVI, `log_ratio`.
  std::vector<std::string> labels;
  /// `[chain][draw][column]`
  std::vector<std::vector<std::vector<double>>> chains;

  std::size_t total() const;
  /// By chain. Throws `InputError` if there is no such column.
  std::vector<std::vector<double>> column(std::string_view label) const;
};

/// A run as far as it has come, from which it can go on exactly as if it had not stopped.
struct Checkpoint {
  SamplerOptions options;
  /// The log density at the start, which tells of other data, models or priors.
  double start_density = 0;
  /// What `Chain::save` gives for each.
  std::vector<std::vector<double>> states;
  Draws draws;
  /// For messages.
  std::string source = "the checkpoint";
};

struct Sample : Checkpoint {
  /// With the default priors. Its values are the start, and what had to be held is marked as fixed.
  Posterior posterior;
  /// Those that were given, and the defaults.
  std::vector<std::pair<std::string, Distribution>> priors;
  std::vector<std::string> notes;
  /// If the tips differ in age.
  std::optional<RootToTip> root_to_tip;

  /// For `root_date`, `tree_length` and each free parameter: one for each entry.
  std::map<std::string, std::vector<Summary>> summaries;
  /// If anything was drawn: these, and one of the two others.
  std::optional<Parameters> means;
  std::optional<std::size_t> divergences;
  std::optional<double> elbo;

  /// The posterior's, with the free entries of one draw.
  Parameters parameters_at(std::span<const double> draw) const;
};

struct SampleOptions {
  SamplerOptions sampler;
  /// Of the same analysis. Only the number of draws may differ.
  std::optional<Checkpoint> resume_from;
  /// Optional: sees the sample, still without summaries, at the start and every few iterations.
  std::function<void(const Sample&)> observe;
};

/// Free parameters without a prior take their default ones, and free heights a coalescent. Chains
/// run on the likelihood's threads, on which the draws do not depend. Throws `InputError`.
Sample sample(const Likelihood& likelihood, const Tree& tree, const PosteriorOptions& model = {},
              const SampleOptions& options = {}, const Monitor& monitor = {});

}  // namespace felsen
#pragma GCC visibility pop
