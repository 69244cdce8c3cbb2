#include "src/likelihood/evaluation.h"

#include <algorithm>
#include <cstring>

#include "felsen/ad.h"
#include "src/ad/lists.h"
#include "src/likelihood/blank_results.h"
#include "src/likelihood/empirical_bayes.h"
#include "src/support/fail.h"
#include "src/support/limits.h"

namespace felsen {
namespace {

using ad::Value;
using ad::Values;

void check_parameters(const ParameterTable& table, const Parameters& given, std::size_t branches) {
  if (given.list().size() != table.size()) {
    fail("there are {} parameters, not {}", given.list().size(), table.size());
  }
  for (std::size_t i = 0; i < table.size(); ++i) {
    const Parameter& parameter = given.list()[i];
    const std::size_t size = i == 0 ? branches : table[i].values.size();
    if (parameter.name != table[i].name || parameter.values.size() != size) {
      fail("parameter {} must be {} with {} entries, and is {} with {}", i, table[i].name, size,
           parameter.name, parameter.values.size());
    }
    if (parameter.domain != table[i].domain) fail("the domain of {} cannot change", parameter.name);
    parameter.validate();
  }
}

class Evaluator {
 public:
  Evaluator(const WholeLikelihood& whole, const Value& topology, const Parameters& parameters)
      : whole_(whole), topology_(topology), parameters_(parameters), values_(parameters.tensors()) {
    for (const Parameter& parameter : parameters.list()) is_free_.push_back(parameter.is_free());
  }

  Evaluation run(const Request& request) const {
    require_results_by_site(whole_, parameters_, request);
    Evaluation result = blank_result(parameters_, request);
    add_derivatives(request, result);
    if (request.hessian) add_matrix(Quantity::kHessian, result.hessian);
    if (request.score_products) add_matrix(Quantity::kScoreProducts, result.score_products);

    result.sites.resize(whole_.partitions().size());
    if (request.site_log_likelihoods) {
      add_by_site(Quantity::kPatternLogLikelihoods, &SiteResults::log_likelihoods, result);
    }
    if (request.site_rates) add_by_site(Quantity::kPatternRates, &SiteResults::rates, result);
    if (request.ancestral_states) {
      add_by_site(Quantity::kAncestralStates, &SiteResults::ancestral_states, result);
    }
    if (request.site_classes) add_by_site(Quantity::kPatternClasses, &SiteResults::classes, result);
    for (std::size_t i = 0; request.positive_selection && i < result.sites.size(); ++i) {
      if (whole_.part(i).model().has_grid())
        result.sites[i].positive_selection = positive_selection(i);
    }
    return result;
  }

 private:
  std::size_t internal_nodes() const {
    return values_[0].shape()[0] + 1 - whole_.partitions()[0].patterns.taxa().size();
  }

  /// Writes the free entries of a vector for each parameter.
  void write_free(const std::vector<std::vector<double>>& vectors, Parameters& free) const {
    auto next = free.list().begin();
    for (std::size_t position = 0; position < vectors.size(); ++position) {
      if (!is_free_[position]) continue;
      for (std::size_t i = 0; i < next->values.size(); ++i) {
        if (!next->is_fixed(i)) next->values[i] = vectors[position][i];
      }
      ++next;
    }
  }

  void add_derivatives(const Request& request, Evaluation& result) const {
    const Order order = request.direction  ? Order::kHvp
                        : request.gradient ? Order::kGradient
                                           : Order::kValue;
    const Derivatives sums = whole_.differentiate(
        order, order == Order::kValue ? ad::Mask(is_free_.size()) : is_free_, topology_, values_,
        request.direction ? direction_like(parameters_, *request.direction).tensors() : Values());
    result.log_likelihood = sums.value;
    if (request.gradient) write_free(sums.gradient, result.gradient);
    if (request.direction) write_free(sums.hvp, result.hvp);
  }

  void add_matrix(Quantity quantity, LabelledMatrix& sums) const {
    const std::vector<Values> terms = whole_.compute(
        quantity, is_free_, topology_, values_, {},
        [&](std::size_t partition) { return !ad::any(whole_.of_partition(partition, is_free_)); });
    std::vector<std::size_t> first_rows = {0};
    for (const Parameter& parameter : parameters_.list()) {
      first_rows.push_back(first_rows.back() + parameter.values.size() -
                           std::ranges::count(parameter.fixed, true));
    }
    for (std::size_t partition = 0; partition < terms.size(); ++partition) {
      if (terms[partition].empty()) continue;
      const std::span<const double> own = terms[partition][0].doubles();
      const std::size_t size = terms[partition][0].shape()[0];
      const auto rows = rows_of(partition, first_rows);
      for (const auto& [i, row] : rows) {
        for (const auto& [j, column] : rows) {
          sums.entries[row * sums.labels.size() + column] +=
              (own[i * size + j] + own[j * size + i]) / 2;
        }
      }
    }
    whole_.sum_over_processes({sums.entries});
  }

  /// For each of a partition's free entries: its row in that one's matrix, and in the whole.
  std::vector<std::pair<std::size_t, std::size_t>> rows_of(
      std::size_t partition, const std::vector<std::size_t>& first_rows) const {
    std::vector<std::pair<std::size_t, std::size_t>> rows;
    std::size_t own_row = 0;
    for (const std::size_t position : whole_.positions(partition)) {
      const Parameter& parameter = parameters_.list()[position];
      std::size_t whole_row = first_rows[position];
      for (std::size_t i = 0; i < parameter.values.size(); ++i) {
        if (!parameter.is_fixed(i)) rows.emplace_back(own_row + i, whole_row++);
      }
      if (is_free_[position])
        own_row += position == 0 ? topology_.shape()[0] : parameter.values.size();
    }
    return rows;
  }

  /// Turns each process's `[node][pattern][state]` into `[node][site][state]`. Most quantities have
  /// neither nodes nor states.
  void add_by_site(Quantity quantity, std::vector<double> SiteResults::* member,
                   Evaluation& result) const {
    const std::vector<Values> shares =
        whole_.compute(quantity, ad::Mask(is_free_.size()), topology_, values_);
    for (std::size_t partition = 0; partition < shares.size(); ++partition) {
      const SitePatterns& patterns = whole_.partitions()[partition].patterns;
      const auto [first, count] = whole_.part(partition).share();
      const Value& share = shares[partition][0];
      const std::size_t nodes = share.rank() > 2 ? internal_nodes() : 1;
      const std::size_t width = share.rank() > 1 ? share.shape()[share.rank() - 1] : 1;

      std::vector<double>& sites = result.sites[partition].*member;
      const std::size_t node_size = patterns.pattern_of_site().size() * width;
      sites.reserve(nodes * node_size);
      for (std::size_t node = 0; node < nodes; ++node) {
        // One node at a time, so that its zeros are still in the cache when they are overwritten.
        sites.resize((node + 1) * node_size);
        double* next = sites.data() + node * node_size;
        const double* own = share.doubles().data() + node * count * width;
        for (const std::size_t pattern : patterns.pattern_of_site()) {
          if (pattern >= first && pattern < first + count) {
            const double* from = own + (pattern - first) * width;
            // A known length is copied inline, which for DNA saves a call per site.
            width == 4 ? std::memcpy(next, from, 4 * sizeof(double))
                       : std::memcpy(next, from, width * sizeof(double));
          }
          next += width;
        }
      }
      whole_.sum_over_processes({sites});
    }
  }

  std::vector<double> positive_selection(std::size_t partition) const {
    Values own = whole_.of_partition(partition, values_);
    own[0] = ad::concat({own[0], ad::zeros({topology_.shape()[0] - own[0].shape()[0]})});
    const auto [share, grid] = whole_.part(partition).grid(topology_, own);
    const auto [first, count] = whole_.part(partition).share();
    const std::size_t classes = share.shape()[1];

    const SitePatterns& patterns = whole_.partitions()[partition].patterns;
    std::vector<double> all(patterns.size() * classes);
    std::copy_n(share.doubles().begin(), count * classes, all.begin() + first * classes);
    whole_.sum_over_processes({all});
    const std::vector<double> posteriors = positive_posteriors(grid, all, patterns.weights());
    std::vector<double> sites;
    for (const std::size_t pattern : patterns.pattern_of_site())
      sites.push_back(posteriors[pattern]);
    return sites;
  }

  const WholeLikelihood& whole_;
  const Value& topology_;
  const Parameters& parameters_;
  const Values values_;
  ad::Mask is_free_;
};

}  // namespace

void require_results_by_site(const WholeLikelihood& whole, const Parameters& parameters,
                             const Request& request) {
  if (request.positive_selection && !whole.has_grid()) {
    fail("positive_selection needs GY94 with the selection M2a, M8 or A");
  }
  for (const Partition& partition : whole.partitions()) {
    const Model& model = partition.model;
    if (request.positive_selection && !model.selection.empty() &&
        (model.has_lewis_correction || !model.constant_sites.empty())) {
      fail("positive_selection needs all codons, and no correction for constant ones");
    }
  }
  if (!request.ancestral_states && !request.score_products) return;
  const std::size_t internal_nodes =
      parameters.list()[0].values.size() + 1 - whole.partitions()[0].patterns.taxa().size();
  std::size_t site_states = 0;
  std::size_t most_patterns = 0;
  for (const Partition& partition : whole.partitions()) {
    site_states += partition.patterns.pattern_of_site().size() * partition.patterns.state_count();
    most_patterns = std::max(most_patterns, partition.patterns.size());
  }
  if ((request.ancestral_states && internal_nodes * site_states > limits::kResultEntries) ||
      (request.score_products &&
       parameters.free_entries().size() * most_patterns > limits::kResultEntries)) {
    fail("ancestral_states and score_products may each take {} numbers, and these data need more",
         limits::kResultEntries);
  }
  if (request.score_products) require_few_free_entries(parameters);
}

Evaluation evaluate_tree(const WholeLikelihood& whole, const Value& topology, std::size_t branches,
                         const Parameters& parameters, const Request& request) {
  check_parameters(whole.table(), parameters, branches);
  return Evaluator(whole, topology, parameters).run(request);
}

}  // namespace felsen
