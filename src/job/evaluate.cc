#include <cmath>
#include <optional>

#include "src/job/commands.h"
#include "src/job/inputs.h"
#include "src/job/results.h"
#include "src/phylo/names.h"

namespace felsen::job {
namespace {

/// A batch holds trees until it has this many, or until their results hold this many numbers.
constexpr std::size_t kMostTrees = 256;
constexpr std::size_t kMostNumbers = 1'000'000;

class Evaluator {
 public:
  Evaluator(const Job& job, const Console& console)
      : job_(job),
        console_(console),
        trees_(open_trees(job, console.warn)),
        alignment_(load_alignment(job, console.warn)),
        parts_(parts_of(job, alignment_, alignment_.length(), console.warn)) {}

  bool run() {
    for (std::optional<Entry> entry = read(); entry;) {
      std::optional<Entry> following = read();
      has_many_ = has_many_ || following;
      add(*std::move(entry));
      entry = std::move(following);
    }
    flush();
    return is_clean_;
  }

 private:
  /// A tree, or why there is none.
  struct Entry {
    std::size_t index;
    std::string place;
    std::optional<Tree> tree;
    std::string error;
  };

  std::optional<Entry> read() {
    try {
      std::optional<Tree> tree = trees_.next();
      if (!tree) return std::nullopt;
      return Entry{count_++, trees_.place(), std::move(tree), {}};
    } catch (const InputError& error) {
      return Entry{count_++, {}, std::nullopt, error.what()};
    }
  }

  void report(std::size_t index, const std::string& message) {
    if (!has_many_) throw InputError(message);
    is_clean_ = false;
    console_.report_error(message);
    console_.write(error_json(index, message, console_.is_terminal));
  }

  /// Runs `action`, and reports its error as this tree's.
  template <class Action>
  bool attempt(const Entry& entry, const Action& action) {
    try {
      at_place(entry.place, action);
      return true;
    } catch (const InputError& error) {
      flush();
      report(entry.index, error.what());
      return false;
    }
  }

  std::optional<Topology> topology_if_same_taxa(const Tree& tree) const {
    try {
      if (likelihood_) return likelihood_->topology(tree);
    } catch (const InputError&) {
      return std::nullopt;
    }
    return std::nullopt;
  }

  /// A fault in the data or the model is the whole job's.
  Topology compress_for(const Tree& tree) {
    flush();
    std::vector<Partition> partitions;
    for (const Part& part : parts_) {
      partitions.push_back({part.name,
                            SitePatterns(alignment_, part.alphabet, tree.tip_names(), part.columns),
                            part.model, part.relative_rate});
    }
    at_place(job_.name, [&] { likelihood_.emplace(partitions, job_.options, console_.warn); });
    sites_ = site_places(partitions);
    return likelihood_.value().topology(tree);
  }

  void add(Entry entry) {
    if (!entry.tree) {
      flush();
      report(entry.index, entry.error);
      return;
    }
    const Tree& tree = *entry.tree;
    std::optional<Topology> topology = topology_if_same_taxa(tree);
    const auto check = [&] {
      if (!topology) match_names(tree.tip_names(), alignment_, console_.warn);
      require_lengths(tree);
    };
    if (!attempt(entry, check)) return;
    if (!topology) topology = compress_for(tree);
    Parameters parameters = likelihood_.value().parameters(tree);
    at_place(job_.name + ": fixed", [&] {
      for (const std::string& label : job_.fixed) parameters.fix(label);
    });
    numbers_ += numbers_in_result(tree);
    topologies_.push_back(*std::move(topology));
    parameters_.push_back(std::move(parameters));
    batch_.push_back(std::move(entry));
    if (batch_.size() == kMostTrees || numbers_ > kMostNumbers) flush();
  }

  std::size_t numbers_in_result(const Tree& tree) const {
    const Request& request = job_.request;
    const std::size_t branches = tree.branch_count();
    return branches * (request.hessian || request.score_products ? branches : 4) +
           (request.site_log_likelihoods || request.site_rates ? sites_.size() : 0) +
           (request.ancestral_states ? branches * sites_.size() * sites_[0].states : 0);
  }

  [[noreturn]] void fail_at_impossible_site(const Topology& topology,
                                            const Parameters& parameters) const {
    const Evaluation each =
        likelihood_.value().evaluate(topology, parameters, {.site_log_likelihoods = true});
    for (const SitePlace& place : sites_) {
      if (!std::isinf(each.sites[place.partition].log_likelihoods[place.site])) continue;
      fail(
          "site {} has probability zero on this tree: a branch of length zero, or a rate or "
          "frequency of zero, rules it out",
          place.number);
    }
    fail("the log-likelihood is beyond the range of numbers");
  }

  void flush() {
    if (batch_.empty()) return;
    const std::vector<Entry> batch = std::exchange(batch_, {});
    const std::vector<Topology> topologies = std::exchange(topologies_, {});
    const std::vector<Parameters> parameters = std::exchange(parameters_, {});
    numbers_ = 0;
    const Likelihood& likelihood = likelihood_.value();
    std::vector<Evaluation> evaluations;
    try {
      evaluations = likelihood.evaluate(topologies, parameters, job_.request);
    } catch (const InputError&) {
      evaluations.clear();  // Taken one by one, only the trees at fault fail.
    }
    for (std::size_t i = 0; i < batch.size(); ++i) {
      attempt(batch[i], [&] {
        const Evaluation evaluation =
            evaluations.empty() ? likelihood.evaluate(topologies[i], parameters[i], job_.request)
                                : std::move(evaluations[i]);
        if (!std::isfinite(evaluation.log_likelihood)) {
          fail_at_impossible_site(topologies[i], parameters[i]);
        }
        console_.write(to_json({batch[i].index, batch[i].tree.value(), parameters[i], job_.request,
                                evaluation, sites_},
                               console_.is_terminal));
      });
    }
  }

  const Job& job_;
  const Console& console_;
  TreeReader trees_;
  const Alignment alignment_;
  const std::vector<Part> parts_;
  /// For the taxa of the latest tree.
  std::optional<Likelihood> likelihood_;
  std::vector<SitePlace> sites_;
  std::vector<Entry> batch_;
  std::vector<Topology> topologies_;
  std::vector<Parameters> parameters_;
  std::size_t numbers_ = 0;
  std::size_t count_ = 0;
  bool has_many_ = false;
  bool is_clean_ = true;
};

}  // namespace

bool evaluate(const Job& job, const Console& console) { return Evaluator(job, console).run(); }

}  // namespace felsen::job
