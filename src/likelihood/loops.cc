#include "src/likelihood/loops.h"

#include <algorithm>
#include <numbers>
#include <tuple>
#include <vector>

#include "felsen/ad.h"
#include "src/ad/ops/derivatives.h"
#include "src/kernels/binary_tree.h"
#include "src/likelihood/scaling.h"
#include "src/likelihood/wide_loop.h"
#include "src/phylo/pattern_data.h"
#include "src/support/exponents.h"

namespace felsen {
namespace {

using ad::Value;
using ad::Values;

constexpr std::int64_t kLargestBlock = 128;

thread_local std::size_t use_count = 0;

/// Passes a topology on, if it is one tree of as many taxa as the attribute says.
const ad::Primitive kCheckedTopology({
    .name = "checked_topology",
    .infer = ad::same_types,
    .kernel =
        [](ad::Launch& launch) {
          kernels::binary_tree(launch.operands[0].integers(), launch.attribute.as<std::int64_t>());
          launch.results[0] = std::move(launch.operands[0]);
        },
});

/// The two passes over one tree, for one block of patterns. Partial likelihoods are
/// `[category, state, pattern]`.
class Recursion {
 public:
  Recursion(Value topology, Value transitions, Value codes, Value tip_partials)
      : topology_(std::move(topology)),
        transitions_(std::move(transitions)),
        codes_(std::move(codes)),
        tip_partials_(std::move(tip_partials)),
        taxa_(codes_.shape()[0]),
        partial_(transitions_.shape().slice(1, 3) + codes_.shape().slice(1)),
        edge_count_(count_edges(topology_)),
        root_(edge_at(edge_count_ - 1).parent) {}

  /// Multiplies each edge's message into its parent's partial, which it keeps near one.
  void prune() {
    const std::int64_t edges = topology_.shape()[0];
    const Value factor_of_one = ad::ones({partial_[0], 1, partial_[2]});
    const auto step = [&](const Value& i, Values state) {
      Value products = std::move(state[0]);
      Value latest = std::move(state[1]);
      Value exponents = std::move(state[4]);
      const Edge edge = edge_at(i);
      const Value before = gather(latest, edge.parent);
      Value message = matmul(gather(transitions_, edge.branch), partial_of(edge, products, latest));
      const auto as_first = [&] { return Values{message, factor_of_one, exponents}; };
      const auto as_later = [&] {
        Value product = std::move(message) * gather(products, before);
        const Value exponent = binary_exponents(max(stop_gradient(product), 1));
        const Value factor = expand_dims(powers_of_two(-exponent), 1);
        return ad::values(std::move(product) * factor, factor, std::move(exponents) + exponent);
      };
      Values joined = ad::cond(is_first(before), as_first, as_later);
      auto [product, factor, total_exponents] = take<3>(joined);
      return ad::values(scatter(std::move(products), i, std::move(product)),
                        scatter(std::move(latest), edge.parent, i),
                        scatter(std::move(state[2]), i, before),
                        scatter(std::move(state[3]), i, factor), std::move(total_exponents));
    };
    Values state = ad::values(
        scatter(ad::zeros(ad::Shape{edges + 1} + partial_), edges, ad::ones(partial_)),
        ad::full({edges + 1 - taxa_}, edges), ad::full({edges}, edges),
        ad::zeros({edges, partial_[0], 1, partial_[2]}), ad::zeros({partial_[0], partial_[2]}));
    state = ad::for_loop(edge_count_, step, std::move(state));
    std::tie(products_, latest_, previous_, factors_, exponents_) = std::tuple_cat(take<5>(state));
  }

  /// The root's partial, and the powers of two that it must be multiplied by.
  Values root() const { return {gather(products_, edge_count_ - 1), exponents_}; }

  struct Adjoints {
    Value of_transitions;
    /// Of each internal node's partial: before any child was multiplied in if `undoes_first`, else
    /// after its first.
    Value of_nodes;
  };

  /// Undoes the edges in the reverse order, which is a pre-order. Nothing is divided, so messages
  /// may be zero.
  Adjoints pull_back(const Value& of_root, bool undoes_first) const {
    const auto step = [&](const Value& done, Values state) {
      Value of_transitions = std::move(state[0]);
      Value of_nodes = std::move(state[1]);
      const Value i = edge_count_ - 1 - done;
      const Edge edge = edge_at(i);
      const Value matrices = gather(transitions_, edge.branch);
      const Value partial = partial_of(edge, products_, latest_);
      const Value before = gather(previous_, i);
      const auto as_first = [&] { return Values{of_nodes, gather(of_nodes, edge.parent)}; };
      const auto as_later = [&] {
        const Value of_product = gather(of_nodes, edge.parent) * gather(factors_, i);
        return ad::values(
            scatter(std::move(of_nodes), edge.parent, matmul(matrices, partial) * of_product),
            gather(products_, before) * of_product);
      };
      Values parted = ad::cond(logical_and(is_first(before), !undoes_first), as_first, as_later);
      of_nodes = std::move(parted[0]);
      const Value of_message = std::move(parted[1]);
      const auto hand_down = [&] {
        return ad::values(
            scatter(std::move(of_nodes), edge.child, matmul(matrices, of_message, {.left = true})));
      };
      const auto at_tip = [&] { return Values{of_nodes}; };
      return ad::values(scatter_add(std::move(of_transitions), edge.branch,
                                    matmul(of_message, partial, {.right = true})),
                        ad::cond(edge.child < 0, at_tip, hand_down)[0]);
    };
    Values state = ad::values(ad::zeros(transitions_.shape()),
                              scatter(ad::zeros(latest_.shape() + partial_), root_, of_root));
    state = ad::for_loop(edge_count_, step, std::move(state));
    return {state[0], state[1]};
  }

 private:
  /// Nodes are counted from the first internal one, so tips are negative.
  struct Edge {
    Value branch;
    Value child;
    Value parent;
  };

  /// A first child's message is the product so far, and needs no rescaling.
  Value is_first(const Value& row_before) const { return equal(row_before, topology_.shape()[0]); }

  Edge edge_at(const Value& i) const {
    const Value row = gather(topology_, i);
    return {gather(row, 0), gather(row, 1) - taxa_, gather(row, 2) - taxa_};
  }

  Value partial_of(const Edge& edge, const Value& products, const Value& latest) const {
    const auto of_tip = [&] {
      const Value states = gather(tip_partials_, gather(codes_, edge.child + taxa_));
      return Values{broadcast_to(transpose(states), partial_)};
    };
    const auto of_internal = [&] { return Values{gather(products, gather(latest, edge.child))}; };
    return ad::cond(edge.child < 0, of_tip, of_internal)[0];
  }

  Value topology_;
  Value transitions_;
  Value codes_;
  Value tip_partials_;
  std::int64_t taxa_;
  ad::Shape partial_;
  Value edge_count_;
  Value root_;
  /// Per edge: its parent's partial once that edge is multiplied in. One more row is all ones.
  Value products_;
  /// Per internal node: its latest row of `products_`. Per edge: the row before its own.
  Value latest_;
  Value previous_;
  /// Per edge: what rescaled its product.
  Value factors_;
  Value exponents_;
};

/// Adds up the categories and the invariant term, on the scale of the largest.
Value log_likelihoods_at_root(const Value& partial, const Value& exponents, const Value& root,
                              const Value& invariant) {
  const Value terms =
      ad::concat({sum(partial * expand_dims(root, 2), 1), expand_dims(invariant, 0)});
  const Value scales = ad::concat({stop_gradient(exponents), ad::zeros({1, invariant.shape()[0]})});
  const Value is_possible = terms > 0.0;
  const Value top = max(where(is_possible, scales + binary_exponents(terms), -1e15), 0);
  const Value shifts =
      where(is_possible, scales - top, minimum(scales - top, kLargestZeroTermExponent));
  return log(sum(terms * powers_of_two(shifts), 0)) + std::numbers::ln2 * top;
}

Value unit_factors(const PruningOperands& operands, const Value& codes) {
  const std::int64_t nodes = operands.topology.shape()[0] + 1 - codes.shape()[0];
  return ad::ones({nodes, 1, operands.root.shape()[1], codes.shape()[1]});
}

}  // namespace

Value count_edges(const Value& topology) {
  return sum(cast(gather(transpose(topology), 0) >= 0, ad::DType::kI64));
}

LoopPruning::LoopPruning(const SitePatterns& patterns)
    : pattern_count_(static_cast<std::int64_t>(patterns.size())) {
  const std::int64_t blocks = (pattern_count_ + kLargestBlock - 1) / kLargestBlock;
  // Rows of whole cache lines, unless there is only one block.
  const std::int64_t width =
      blocks == 1 ? pattern_count_ : (pattern_count_ + 8 * blocks - 1) / (8 * blocks) * 8;
  std::vector<std::int64_t> numbers(blocks * width);
  for (std::int64_t i = 0; i < blocks * width; ++i) numbers[i] = std::min(i, pattern_count_ - 1);
  std::vector<std::int64_t> codes;
  codes.reserve(numbers.size() * patterns.taxa().size());
  for (std::int64_t block = 0; block < blocks; ++block) {
    for (std::size_t taxon = 0; taxon < patterns.taxa().size(); ++taxon) {
      const std::span own = PatternData::of(patterns).codes_of(taxon);
      const std::int64_t first = PatternData::of(patterns).first_rows[taxon];
      for (std::int64_t i = 0; i < width; ++i) {
        codes.push_back(first + own[numbers[block * width + i]]);
      }
    }
  }
  patterns_ = ad::indices(numbers, {blocks, width});
  codes_ = ad::indices(codes, {blocks, std::ssize(patterns.taxa()), width});
}

Value LoopPruning::unblocked(const Value& blocks) const {
  const ad::Shape all = ad::Shape{patterns_.shape().size()} + blocks.shape().slice(2);
  return gather(reshape(blocks, all), ad::arange(pattern_count_));
}

Values LoopPruning::over_blocks(PruningOperands operands, const BlockFunction& usual,
                                const BlockFunction& wide) const {
  ++use_count;
  const std::int64_t taxa = codes_.shape()[1];
  operands.topology = kCheckedTopology({operands.topology}, ad::Attribute::of(taxa));
  const auto mapped = [&](const BlockFunction& of_block) {
    return ad::map(
        [&](const Values& block) {
          PruningOperands own = operands;
          own.invariant = block[1];
          return of_block(own, block[0]);
        },
        {codes_, gather(operands.invariant, patterns_)});
  };
  Values blocks = ad::cond(
      one_scale_suffices(operands, taxa), [&] { return mapped(usual); },
      [&] { return mapped(wide); });
  for (Value& result : blocks) result = unblocked(result);
  return blocks;
}

Value LoopPruning::log_likelihoods(const PruningOperands& operands) const {
  const auto usual = [](const PruningOperands& block, const Value& codes) {
    const ad::Callable prune = ad::custom_gradient([&](const Values& transitions) {
      Recursion recursion(block.topology, transitions[0], codes, block.tips);
      recursion.prune();
      return ad::with_gradient(recursion.root(), [&](const Values& of_root) {
        return Values{recursion.pull_back(of_root[0], false).of_transitions};
      });
    });
    const Values root = prune({block.transitions});
    return Values{log_likelihoods_at_root(root[0], root[1], block.root, block.invariant)};
  };
  const auto wide = [](const PruningOperands& block, const Value& codes) {
    return Values{wide_log_likelihoods(block, codes, unit_factors(block, codes))};
  };
  return over_blocks(operands, usual, wide)[0];
}

// A posterior is the derivative of the log-likelihood in a factor on that state at that node.
LoopPruning::Posteriors LoopPruning::posteriors(const PruningOperands& operands) const {
  const auto usual = [](const PruningOperands& block, const Value& codes) {
    Recursion recursion(block.topology, block.transitions, codes, block.tips);
    recursion.prune();
    const Values root = recursion.root();
    const Values slopes = ad::grad([&](const Values& x) {
      return sum(log_likelihoods_at_root(x[0], root[1], block.root, x[1]));
    })({root[0], block.invariant});
    return Values{move_axis(sum(recursion.pull_back(slopes[0], true).of_nodes, 1), 2, 0),
                  slopes[1]};
  };
  const auto wide = [](PruningOperands block, const Value& codes) {
    const Values slopes = ad::grad([&](const Values& x) {
      block.invariant = x[1];
      return sum(wide_log_likelihoods(block, codes, x[0]));
    })({unit_factors(block, codes), block.invariant});
    return Values{move_axis(squeeze(slopes[0], 1), 2, 0), slopes[1]};
  };
  const Values results = over_blocks(operands, usual, wide);
  return {move_axis(results[0], 0, 1), results[1]};
}

Value LoopPruning::constant_states(const Value& tips) const {
  const Value by_taxon = move_axis(codes_, 1, 0);
  const auto multiply = [&](const Value& taxon, Values product) {
    return ad::values(std::move(product[0]) * gather(tips, gather(by_taxon, taxon)));
  };
  const Value ones = ad::ones(patterns_.shape() + tips.shape().slice(1));
  return unblocked(ad::for_loop(by_taxon.shape()[0], multiply, {ones})[0]);
}

std::size_t LoopPruning::uses() { return use_count; }

}  // namespace felsen
