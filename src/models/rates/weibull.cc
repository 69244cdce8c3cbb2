#include "felsen/ad/ops.h"
#include "felsen/rates.h"
#include "src/models/catalog.h"

namespace felsen {

ad::Value weibull_rates(const ad::Value& shape, int categories) {
  const ad::Value probabilities = (ad::arange(categories) + 0.5) / categories;
  const ad::Value logs = log(-log1p(-probabilities));
  const ad::Value rates = exp((logs - max(logs, 0)) / shape);
  return categories * rates / sum(rates);
}

void add_weibull(Catalog& catalog) {
  catalog.rate_variation.push_back(shape_model(
      "weibull", "the medians of the bins of a Weibull distribution", {"W#"}, weibull_rates));
}

}  // namespace felsen
