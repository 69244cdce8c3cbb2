#include "felsen/ad/ops.h"
#include "src/models/rates/rate_model.h"
#include "src/support/fail.h"
#include "src/support/limits.h"

namespace felsen {

RateModel shape_model(std::string name, std::string summary, std::vector<std::string> spellings,
                      std::function<ad::Value(const ad::Value& shape, int categories)> rates,
                      Interval computable) {
  const Declaration shape{
      .name = "shape",
      .meaning = "of the distribution of rates, which is wider for a smaller one",
      .domain = Domain::kPositive,
      .defaults = {1},
      .prior = Distribution{Distribution::kLognormal, {0, 1.5}},
      .computable = computable,
      .tried = Interval{2 * limits::kSmallestShape, limits::kLargestShape / 10},
      .starts = {0.1, 100},
      .restarts = {{{0.3}}, {{2}}},
      .plateau = 0.03};
  return {.name = std::move(name),
          .summary = std::move(summary),
          .spellings = std::move(spellings),
          .declare = [shape](int) { return std::vector{shape}; },
          .apply =
              [rates = std::move(rates)](const SubstitutionProcess& process, const ad::Values& x,
                                         int count) {
                return process.with_categories(rates(squeeze(x[0], 0), count),
                                               ad::tensor(std::vector<double>(count, 1.0 / count)));
              },
          .read_braces =
              [name = shape.name](const auto& lists, std::optional<int>&) {
                if (lists.size() > 1) fail("the shape has more values in braces than it takes");
                return NamedNumbers{{name, lists[0]}};
              }};
}

}  // namespace felsen
