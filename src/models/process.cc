#include "felsen/process.h"

#include <cmath>

#include "felsen/ad/ops.h"
#include "felsen/rates.h"

namespace felsen {

using ad::Value;

SubstitutionProcess SubstitutionProcess::with_categories(const Value& category_rates,
                                                         const Value& category_weights) const {
  const std::int64_t classes = weights.shape().size();
  const std::int64_t categories = category_weights.shape().size();
  std::vector<std::int64_t> class_of;
  for (std::int64_t i = 0; i < classes; ++i) class_of.insert(class_of.end(), categories, i);
  const auto times = [&](const Value& of_classes, const Value& of_categories) {
    if (classes == 1) return of_classes * of_categories;
    const ad::Shape branches = of_classes.shape().slice(0, of_classes.rank() - 1);
    return reshape(
        expand_dims(broadcast_to(of_classes, branches + ad::Shape{classes}), -1) * of_categories,
        branches + ad::Shape{classes * categories});
  };
  SubstitutionProcess split = *this;
  split.rates = times(rates, category_rates);
  split.weights = times(weights, category_weights);
  if (frequencies.rank() > 1) split.frequencies = gather(frequencies, ad::indices(class_of));
  if (matrix.rank() > 0) split.matrix = gather_along(matrix, ad::indices(class_of), -1);
  return split;
}

SubstitutionProcess SubstitutionProcess::with_invariant_sites(const Value& share) const {
  const Value rest = where(logical_and(share >= 0.0, share < 1.0), 1.0 - share, std::nan(""));
  SubstitutionProcess mixed = *this;
  mixed.invariant = share * (frequencies.rank() > 1 ? sum(root(), 0) : frequencies * sum(weights));
  if (invariant.defined()) mixed.invariant = mixed.invariant + invariant;
  mixed.rates = rates / rest;
  mixed.weights = weights * rest;
  return mixed;
}

Value SubstitutionProcess::root() const { return expand_dims(weights, 1) * frequencies; }

Process SubstitutionProcess::along(const Value& lengths) const {
  Value scaled = expand_dims(lengths, 1) * rates;
  const ad::Shape all = scaled.shape().slice(0, 1) + weights.shape();
  if (scaled.shape() != all) scaled = broadcast_to(std::move(scaled), all);
  return {chosen_transition_matrices(rate_matrices, matrix, std::move(scaled), changes), root(),
          invariant};
}

}  // namespace felsen
