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

/// The exponent of a term that is not there.
constexpr double kAbsent = -1e12;
/// A term with factors that are exactly zero is zero, but its derivatives are not, and need a scale
/// of their own. So terms are kept apart by their *order*: none, one, or more such factors.
constexpr std::int64_t kOrders = 3;

/// For the scale of derivatives, a zero counts as if it were this.
constexpr double kSizeOfZero = 0x1p-20;

/// Numbers, each as a mantissa times two to an exponent.
struct Wide {
  static Wide of(const Value& x) {
    const Value sizes = where(equal(x, 0.0), kSizeOfZero, stop_gradient(x));
    return Wide{x, sizes, zeros(ad::Extents::of(x))}.normalized();
  }

  static Wide from(const Values& x) { return {x[0], x[1], x[2]}; }
  Values list() const { return {mantissas, sizes, exponents}; }

  /// With a new leading axis for that many orders.
  static Wide by_order(const Value& x, std::int64_t orders) {
    Value each = ad::arange(orders);
    while (each.rank() <= x.rank()) each = expand_dims(each, -1);
    return of(x).only_where(equal(each, cast(equal(x, 0.0), ad::DType::kI64)));
  }

  template <class F>
  Wide with(const F& f) const {
    return {f(mantissas), f(sizes), f(exponents)};
  }
  Wide with_axis(int axis) const {
    return with([axis](const Value& x) { return expand_dims(x, axis); });
  }
  Wide only_where(const Value& is_there) const {
    return {where(is_there, mantissas, 0.0), where(is_there, sizes, 0.0),
            where(is_there, exponents, kAbsent)};
  }

  Wide normalized() const {
    const Value own = binary_exponents(sizes);
    const Value factors = powers_of_two(-own);
    return {mantissas * factors, sizes * factors, maximum(exponents + own, kAbsent)};
  }

  Wide operator*(const Wide& b) const {
    return {mantissas * b.mantissas, sizes * b.sizes, exponents + b.exponents};
  }

  /// On the scale of the largest term.
  Wide sum_along(int axis) const {
    const Value unit = max(exponents, axis);
    const Value factors = powers_of_two(exponents - expand_dims(unit, axis));
    return {sum(mantissas * factors, axis), sum(sizes * factors, axis), unit};
  }

  Value mantissas;
  /// What those would be if no factor were zero.
  Value sizes;
  Value exponents;
};

/// From products `[order of one factor, order of the other, category, state, pattern]`.
Wide added_by_order(const Wide& products) {
  const ad::Shape& shape = products.mantissas.shape();
  const ad::Shape pairs{shape[0] * shape[1]};
  const Value orders = reshape(expand_dims(ad::arange(shape[0]), 1) + ad::arange(shape[1]),
                               pairs + ad::Shape{1, 1, 1});
  return products.with([&](const Value& x) { return reshape(x, pairs + shape.slice(2)); })
      .only_where(
          equal(minimum(orders, kOrders - 1), reshape(ad::arange(kOrders), {kOrders, 1, 1, 1, 1})))
      .sum_along(1)
      .normalized();
}

/// Adds up `[term, pattern]`, on the scale of the largest that is not zero.
Value log_of_sum(const Value& mantissas, const Value& exponents) {
  const Value unit = max(where(mantissas > 0.0, exponents, kAbsent), 0);
  const Value factors = powers_of_two(minimum(exponents - unit, kLargestZeroTermExponent));
  return log(sum(mantissas * factors, 0)) + std::numbers::ln2 * unit;
}

}  // namespace

Value one_scale_suffices(const PruningOperands& operands, std::int64_t taxa) {
  return kOneScaleSuffices(operands.list(), ad::Attribute::of(taxa));
}

// Partials are `[order, category, state, pattern]`.
Value wide_log_likelihoods(const PruningOperands& operands, const Value& codes,
                           const Value& factors) {
  const std::int64_t taxa = codes.shape()[0];
  const ad::Shape partial = operands.root.shape() + codes.shape().slice(1);
  const Value edge_count = count_edges(operands.topology);

  const auto partial_of = [&](const Value& node, const Values& all) {
    return Wide::from(all).with([&](const Value& x) { return gather(x, node - taxa); });
  };
  const auto step = [&](const Value& i, Values state) {
    const Value edge = gather(operands.topology, i);
    const Value child = gather(edge, 1);
    const Value parent = gather(edge, 2);
    const auto of_tip = [&] {
      const Value states = transpose(gather(operands.tips, gather(codes, child)));
      return Wide::by_order(broadcast_to(states, partial), kOrders).list();
    };
    const Wide below =
        Wide::from(ad::cond(child < taxa, of_tip, [&] { return partial_of(child, state).list(); }));

    const Wide matrices = Wide::by_order(gather(operands.transitions, gather(edge, 0)), 2);
    const Wide message =
        added_by_order((matrices.with_axis(1).with_axis(-1) * below.with_axis(2)).sum_along(4));
    const Values product = added_by_order(message.with_axis(1) * partial_of(parent, state)).list();
    for (std::size_t k = 0; k < state.size(); ++k)
      state[k] = scatter(std::move(state[k]), parent - taxa, product[k]);
    return state;
  };
  const Wide start =
      Wide::by_order(broadcast_to(factors, factors.shape().slice(0, 1) + partial), kOrders)
          .with([](const Value& x) { return move_axis(x, 0, 1); });
  const Values end = ad::for_loop(edge_count, step, start.list());

  const Value root = gather(gather(operands.topology, edge_count - 1), 2);
  const Wide terms =
      (partial_of(root, end) * Wide::of(expand_dims(operands.root, 2))).with([&](const Value& x) {
        return reshape(x, {kOrders * partial[0] * partial[1], partial[2]});
      });
  const Wide invariant = Wide::of(expand_dims(operands.invariant, 0));
  return log_of_sum(ad::concat({terms.mantissas, invariant.mantissas}),
                    ad::concat({terms.exponents, invariant.exponents}));
}

}  // namespace felsen
