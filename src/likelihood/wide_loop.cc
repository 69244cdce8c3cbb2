#include "src/likelihood/wide_loop.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

#include "felsen/ad.h"
#include "src/likelihood/scaling.h"
#include "src/support/exponents.h"

namespace felsen {
namespace {

using ad::Value;
using ad::Values;

/// How many powers of two the smallest of these that is not zero lies below one.
double depth_of(std::span<const double> numbers) {
  double smallest = 1;
  for (const double x : numbers) smallest = std::min(smallest, x > 0 ? x : 1);
  return -std::log2(smallest);
}

/// Follows a bound on that depth through the partials. A message is never below the smallest entry
/// of its matrix times the largest of its partial, which is near one where two children meet.
bool is_too_deep(const PruningOperands& operands, std::int64_t taxa) {
  constexpr double kDeepest = 900;
  const std::span<const std::int64_t> rows = operands.topology.integers();
  const std::size_t size = operands.transitions.shape().slice(1).size();
  std::vector<double> depths(taxa, depth_of(operands.tips.doubles()));
  depths.resize(rows.size() / 3 + 1);
  std::vector<int> children(depths.size());

  std::int64_t root = 0;
  for (std::size_t i = 0; i < rows.size() && rows[i] >= 0; i += 3) {
    const std::span matrices = operands.transitions.doubles().subspan(rows[i] * size, size);
    const bool starts_afresh = children[rows[i + 1]] > 1 && std::ranges::min(matrices) > 0;
    root = rows[i + 2];
    depths[root] += depth_of(matrices) + (starts_afresh ? 0 : depths[rows[i + 1]]);
    ++children[root];
    if (depths[root] > kDeepest) return true;
  }
  return depths[root] + depth_of(operands.root.doubles()) > kDeepest;
}

const ad::Primitive kOneScaleSuffices({
    .name = "one_scale_suffices",
    .infer = [](const ad::Attribute&,
                const ad::Types&) { return ad::Types{{ad::DType::kBool, {}}}; },
    .kernel =
        [](ad::Launch& launch) {
          const auto operands =
              PruningOperands::from({launch.operands.begin(), launch.operands.end()});
          launch.allocate<std::int64_t>()[0] =
              is_too_deep(operands, launch.attribute.as<std::int64_t>()) ? 0 : 1;
        },
});

/// Numbers, each as a mantissa times two to an exponent.
struct Wide {
  static Wide of(const Value& x, const Value& exponents) {
    const Value own = binary_exponents(x);
    return {x * powers_of_two(-own), exponents + own};
  }

  Value mantissas;
  Value exponents;
};

/// The derivative in a number that is exactly zero may have no bound. This keeps it finite, so that
/// the zero that multiplies it later does not give NaN.
Value with_capped_derivative(const Value& x) {
  const auto capped = [](const Values& slopes) {
    return Values{minimum(maximum(slopes[0], -kLargestDerivative), kLargestDerivative)};
  };
  return ad::custom_gradient(
      [&](const Values& y) { return ad::with_gradient({identity(y[0])}, capped, capped); })({x})[0];
}

/// The sums of `weights * x` along an axis, each on the scale of its largest term.
Wide weighted_sum(const Value& weights, const Wide& x, int axis) {
  constexpr double kNone = -1e15;
  const Value is_possible = logical_and(weights > 0.0, x.mantissas > 0.0);
  const Value exponents = binary_exponents(weights) + x.exponents;
  const Value largest = max(where(is_possible, exponents, kNone), axis);
  // A sum that is zero takes the scale of its derivatives.
  const Value otherwise =
      max(where(logical_or(weights > 0.0, x.mantissas > 0.0), exponents, kNone), axis);
  const Value unit = where(largest > kNone, largest, otherwise);
  const Value shifts = x.exponents - expand_dims(unit, axis);
  const Value factors =
      powers_of_two(where(is_possible, shifts, minimum(shifts, kLargestZeroTermExponent)));
  const Value terms = with_capped_derivative(with_capped_derivative(weights) * factors) *
                      with_capped_derivative(x.mantissas);
  return {with_capped_derivative(sum(terms, axis)), unit};
}

}  // namespace

Value one_scale_suffices(const PruningOperands& operands, std::int64_t taxa) {
  return kOneScaleSuffices(operands.list(), ad::Attribute::of(taxa));
}

// Partials are `[category, state, pattern]`.
Value wide_log_likelihoods(const PruningOperands& operands, const Value& codes,
                           const Value& factors) {
  const std::int64_t taxa = codes.shape()[0];
  const ad::Shape partial = operands.root.shape() + codes.shape().slice(1);
  const Value edge_count = count_edges(operands.topology);

  const auto step = [&](const Value& i, Values state) {
    auto [mantissas, exponents] = take<2>(state);
    const Value edge = gather(operands.topology, i);
    const Value child = gather(edge, 1);
    const Value parent = gather(edge, 2) - taxa;
    const auto of_tip = [&] {
      const Value states = transpose(gather(operands.tips, gather(codes, child)));
      const Wide own = Wide::of(broadcast_to(states, partial), 0.0);
      return Values{own.mantissas, own.exponents};
    };
    const auto of_internal = [&, &m = mantissas, &e = exponents] {
      return Values{gather(m, child - taxa), gather(e, child - taxa)};
    };
    const Values below = ad::cond(child < taxa, of_tip, of_internal);

    const Wide message = weighted_sum(expand_dims(gather(operands.transitions, gather(edge, 0)), 3),
                                      {expand_dims(below[0], 1), expand_dims(below[1], 1)}, 2);
    const Wide product =
        Wide::of(with_capped_derivative(message.mantissas * gather(mantissas, parent)),
                 message.exponents + gather(exponents, parent));
    return ad::values(scatter(std::move(mantissas), parent, product.mantissas),
                      scatter(std::move(exponents), parent, product.exponents));
  };
  const ad::Shape all = factors.shape().slice(0, 1) + partial;
  const Values end =
      ad::for_loop(edge_count, step, ad::values(broadcast_to(factors, all), ad::zeros(all)));

  const Value root = gather(gather(operands.topology, edge_count - 1), 2) - taxa;
  const ad::Shape terms{partial[0] * partial[1], partial[2]};
  const Wide invariant = Wide::of(expand_dims(operands.invariant, 0), 0.0);
  const Wide total =
      weighted_sum(expand_dims(ad::concat({reshape(operands.root, {terms[0]}), ad::ones({1})}), 1),
                   {ad::concat({reshape(gather(end[0], root), terms), invariant.mantissas}),
                    ad::concat({reshape(gather(end[1], root), terms), invariant.exponents})},
                   0);
  return log(total.mantissas) + std::numbers::ln2 * total.exponents;
}

}  // namespace felsen
