#include "src/kernels/length_hessian.h"

#include <cmath>
#include <vector>

#include "src/kernels/targets.h"
#include "src/support/cancellation.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "src/kernels/length_hessian.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "src/kernels/product-inl.h"

HWY_BEFORE_NAMESPACE();
namespace felsen::kernels::HWY_NAMESPACE {
namespace {

using N = Wide<false>;

/// Works on blocks of patterns. A *vector* is `[state][pattern]` for one block and category.
class Walk {
 public:
  explicit Walk(const LengthHessianArrays& arrays) : arrays_(arrays), first_below_(nodes_.size()) {
    for (std::size_t v = 0; v < nodes_.size(); ++v) {
      first_below_[v] = nodes_[v].is_tip() ? v : first_below_[nodes_[v].left];
    }
  }

  void run() {
    const std::size_t patterns = arrays_.tips.codes[0].size();
    for (first_ = 0; first_ < patterns; first_ += width_) {
      count_ = std::min(width_, patterns - first_);
      clear(weights_, size_);
      for (std::size_t i = 0; i < states_; ++i)
        copy(plain(arrays_.weights + first_), count_, weights_ + i * width_);
      clear(scores_, nodes_.size() * width_);
      for (category_ = 0; category_ * states_ < arrays_.root.size(); ++category_) {
        if (std::ranges::max(arrays_.root.subspan(category_ * states_, states_)) == 0) continue;
        throw_if_cancelled();
        send_up();
        send_down();
        for (std::size_t v = 0; v < nodes_.size(); ++v) meet_at(v);
      }
      for (std::size_t v = 0; v < nodes_.size(); ++v) {
        times(scores_ + v * width_, weights_, spare_, width_, -1);
        add_products(v, spare_, scores_, width_, 0, v + 1);
      }
    }
  }

 private:
  Out of(Out vectors, std::size_t node) const { return vectors + node * size_; }

  static void times(In a, In b, Out product, std::size_t count, double factor = 1) {
    for (std::size_t i = 0; i < count; i += N::kLanes) {
      (N::load(a + i) * N::load(b + i) * N::constant(factor)).store(product + i);
    }
  }

  void apply(const double* matrix, In vector, Out product, bool is_transposed = false) const {
    multiply<N>({plain(matrix), is_transposed ? 1 : states_, is_transposed ? states_ : 1, vector,
                 product, states_, states_, width_});
  }

  /// The transition matrix above a node, or the identity if it has no branch.
  void cross(const BinaryNode& node, In vector, Out product, bool is_downward = false) const {
    if (node.branch < 0) return copy(vector, size_, product);
    const std::size_t place = node.branch * arrays_.root.size() + category_ * states_;
    apply(arrays_.matrices + place * states_, vector, product, is_downward);
  }

  void send_up() const {
    for (std::size_t v = 0; v < nodes_.size(); ++v) {
      const BinaryNode& node = nodes_[v];
      node.is_tip() ? read_tip(node.taxon())
                    : times(of(up_, node.left), of(up_, node.right), spare_, size_);
      cross(node, spare_, of(up_, v));
    }
  }

  void read_tip(std::int32_t taxon) const {
    const TipData& tips = arrays_.tips;
    std::fill_n(spare_.value, size_, 1.0);
    for (std::size_t i = 0; taxon != kNoTaxon && i < count_; ++i) {
      const std::size_t row = tips.first_rows[taxon] + tips.codes[taxon][first_ + i];
      for (std::size_t j = 0; j < states_; ++j)
        spare_.value[j * width_ + i] = tips.partials[row * states_ + j];
    }
  }

  /// What reaches the top of each branch from elsewhere, over the pattern's likelihood.
  void send_down() const {
    const Out top = of(outside_, nodes_.size() - 1);
    clear(top, size_);
    for (std::size_t i = 0; i < count_; ++i) {
      const double inverse = std::exp(-arrays_.log_likelihoods[first_ + i]);
      for (std::size_t j = 0; j < states_; ++j)
        top.value[j * width_ + i] = arrays_.root[category_ * states_ + j] * inverse;
    }
    for (std::size_t v = nodes_.size(); v-- > 0;) {
      const BinaryNode& node = nodes_[v];
      if (node.is_tip()) continue;
      cross(node, of(outside_, v), spare_, true);
      times(spare_, of(up_, node.right), of(outside_, node.left), size_);
      times(spare_, of(up_, node.left), of(outside_, node.right), size_);
    }
  }

  /// The nodes below one come just before it, and their slopes have reached its children's tops.
  void meet_at(std::size_t v) const {
    const BinaryNode& node = nodes_[v];
    if (!node.is_tip()) {
      const std::size_t middle = first_below_[node.right];
      cross(node, of(outside_, v), foot_, true);
      times(foot_, weights_, foot_, size_);
      for (std::size_t i = middle; i < v; ++i) {
        times(foot_, of(slopes_, i), spare_, size_);
        add_products(i, spare_, slopes_, size_, first_below_[v], middle);
      }
      for (std::size_t i = first_below_[v]; i < v && node.branch != kRootBranch; ++i) {
        times(of(slopes_, i), of(up_, i < middle ? node.right : node.left), spare_, size_);
        cross(node, spare_, of(slopes_, i));
      }
    }
    const Out own = of(slopes_, v);
    if (node.branch < 0) return clear(own, size_);

    const auto [rates, factor] = arrays_.rates_of(node.branch, category_);
    apply(rates, of(up_, v), own);
    for (std::size_t i = 0; i < size_; i += N::kLanes) {
      const N slope = N::load(own + i) * N::constant(factor);
      slope.store(own + i);
      const Out score = scores_ + (v * width_ + i % width_);
      N::load(score).plus_product(slope, N::load(of(outside_, v) + i)).store(score);
    }
    apply(rates, of(outside_, v), spare_, true);
    times(spare_, weights_, spare_, size_, factor);
    add_products(v, spare_, slopes_, size_, first_below_[v], v + 1);
  }

  /// Adds, for node `v` and each from `begin` to `end`, the inner product of `own` with that one's
  /// list.
  template <std::size_t kAtOnce = 4>
  void add_products(std::size_t v, In own, In lists, std::size_t size, std::size_t begin,
                    std::size_t end) const {
    if (nodes_[v].branch < 0) return;
    for (; begin + kAtOnce <= end; begin += kAtOnce) {
      std::array<N, kAtOnce> sums;
      sums.fill(N::constant(0));
      for (std::size_t i = 0; i < size; i += N::kLanes) {
#pragma GCC unroll 4
        for (std::size_t k = 0; k < kAtOnce; ++k) {
          sums[k] =
              sums[k].plus_product(N::load(own + i), N::load(lists + ((begin + k) * size + i)));
        }
      }
      for (std::size_t k = 0; k < kAtOnce; ++k) {
        const std::int32_t a = nodes_[v].branch;
        const std::int32_t b = nodes_[begin + k].branch;
        if (b >= 0) sums[k].add_sum_to(plain(arrays_.hessian + a * rows_ + b));
        if (b >= 0 && a != b) arrays_.hessian[b * rows_ + a] = arrays_.hessian[a * rows_ + b];
      }
    }
    if constexpr (kAtOnce > 1) add_products<1>(v, own, lists, size, begin, end);
  }

  const LengthHessianArrays& arrays_;
  const std::vector<BinaryNode> nodes_ = binary_tree(arrays_.topology, arrays_.tips.codes.size());
  std::vector<std::size_t> first_below_;
  const std::size_t rows_ = arrays_.topology.size() / 3;
  const std::size_t states_ = arrays_.tips.states;
  const std::size_t width_ = states_ > 8 ? 32 : 96;
  const std::size_t size_ = states_ * width_;

  const Scratch scratch_{false};
  const Out up_ = scratch_.take(nodes_.size() * size_);
  const Out outside_ = scratch_.take(nodes_.size() * size_);
  /// By node: the derivative, in its branch, of the latest message that has passed through it.
  const Out slopes_ = scratch_.take(nodes_.size() * size_);
  /// `[node][pattern]`: the derivative of the log-likelihood.
  const Out scores_ = scratch_.take(nodes_.size() * width_);
  const Out weights_ = scratch_.take(size_);
  const Out foot_ = scratch_.take(size_);
  const Out spare_ = scratch_.take(size_);
  std::size_t first_ = 0;
  std::size_t count_ = 0;
  std::size_t category_ = 0;
};

void walk(const LengthHessianArrays& arrays) { Walk(arrays).run(); }

}  // namespace
}  // namespace felsen::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace felsen::kernels {

HWY_EXPORT(walk);

void add_length_hessian(const LengthHessianArrays& arrays) {
  simd_target();
  HWY_DYNAMIC_DISPATCH(walk)(arrays);
}

}  // namespace felsen::kernels
#endif
