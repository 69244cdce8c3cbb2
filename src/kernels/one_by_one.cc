#include "src/kernels/one_by_one.h"

#include <atomic>
#include <cmath>
#include <vector>

namespace felsen::kernels {
namespace {

PruningArrays of_category(PruningArrays arrays, std::size_t category) {
  arrays.categories = 1;
  arrays.matrices = arrays.matrices + category * arrays.states * arrays.states;
  arrays.root = arrays.root + category * arrays.states;
  return arrays;
}

class OneByOne {
 public:
  OneByOne(const TipData& tips, const Shard& shard, const PruningArrays& arrays, Care care)
      : tips_(tips), shard_(shard), arrays_(arrays), care_(care) {}

  /// Keeps the category's term of each pattern's likelihood.
  bool forward(std::size_t category) {
    PruningArrays own = of_category(arrays_, category);
    own.patterns.weights = {};
    if (is_skipped(own)) return false;
    const auto keep = [&](const Layout& layout, const Table& root, const Shifts& shifts,
                          std::size_t first, std::size_t count) {
      for (std::size_t i = 0; i < count; ++i) {
        copy(root.messages + i * layout.row_size, 1,
             terms_.messages + (category * shard_.patterns + first + i));
        if (shifts.empty()) continue;
        rescalings_[category].push_back({0, static_cast<std::uint32_t>(first + i),
                                         static_cast<std::uint32_t>(category), *shifts.of_row(i)});
      }
    };
    return run_pass(tips_, shard_, own, {{}, branch_size_, care_, keep});
  }

  void finish() {
    const Layout layout{1, arrays_.categories, 1, 1};
    for (const std::vector<Rescaling>& own : rescalings_) shifts_.add(layout, shard_.patterns, own);
    finish_patterns(layout, terms_, shifts_, arrays_.patterns, shard_.first_pattern,
                    shard_.patterns);
  }

  void backward(std::size_t category, Adjoints adjoints) const {
    adjoints.of_branches = adjoints.of_branches + category * size_;
    adjoints.of_root = adjoints.of_root + category * size_;
    for (std::size_t branch = 0; branch < arrays_.branches; ++branch)
      clear(adjoints.of_branches + branch * branch_size_, size_);
    const PruningArrays own = of_category(arrays_, category);
    if (is_skipped(own)) return;

    // This pass has other blocks, and so may rescale otherwise than the first did.
    const auto seed = [&](const Layout& layout, const Table& root, const Shifts& shifts,
                          std::size_t first, std::size_t count) {
      clear(root.adjoints, root.slab_stride);
      for (std::size_t i = 0; i < count; ++i) {
        const In from = terms_.adjoints + (category * shard_.patterns + first + i);
        const Out to = root.adjoints + i * layout.row_size;
        const int shift = (shifts_.empty() ? 0 : shifts_.of_row(first + i)[category]) -
                          (shifts.empty() ? 0 : *shifts.of_row(i));
        *to.tangent = shift == 0 ? *from.tangent : std::ldexp(*from.tangent, shift);
        *to.value = shift == 0 ? *from.value : std::ldexp(*from.value, shift);
      }
    };
    run_pass(tips_, shard_, own, {adjoints, branch_size_, care_, seed});
  }

 private:
  static bool is_skipped(const PruningArrays& own) {
    return !own.root_adjoints && has_no_weight(own);
  }

  const TipData& tips_;
  const Shard& shard_;
  const PruningArrays& arrays_;
  const Care care_;
  const std::size_t size_ = arrays_.states * arrays_.states;
  const std::size_t branch_size_ = arrays_.categories * size_;
  const Scratch scratch_{arrays_.has_tangents};
  /// `[category][pattern]`
  const Table terms_{scratch_.take_zeros(arrays_.categories * shard_.patterns),
                     scratch_.take(arrays_.categories* shard_.patterns), shard_.patterns};
  std::vector<std::vector<Rescaling>> rescalings_{arrays_.categories};
  Shifts shifts_;
};

}  // namespace

bool prefers_one_by_one(const Shard& shard, const PruningArrays& arrays) {
  if (arrays.categories == 1 || arrays.tip_adjoints) return false;
  std::size_t idle = 0;
  for (std::size_t i = 0; i < arrays.categories; ++i)
    idle += has_no_weight(of_category(arrays, i)) ? 1 : 0;
  if (idle > 0 && (!arrays.patterns.weights || 4 * idle >= arrays.categories)) return true;
  const std::size_t rows = shard.repeats.kept_rows + shard.top_rows +
                           shard.dense.kept_rows * std::min(shard.patterns, kLargestBlock);
  return arrays.states > 4 && arrays.categories > 8 &&
         rows * arrays.categories * arrays.states * sizeof(double) > kMostKeptBytes;
}

bool run_one_by_one(const TipData& tips, const Shard& shard, const PruningArrays& arrays,
                    Adjoints adjoints, Care care, const Threads& threads) {
  OneByOne passes(tips, shard, arrays, care);
  std::atomic<bool> may_have_underflowed = false;
  threads.for_each(arrays.categories, [&](std::size_t category) {
    if (passes.forward(category)) may_have_underflowed = true;
  });
  passes.finish();
  if (arrays.patterns.weights) {
    threads.for_each(arrays.categories,
                     [&](std::size_t category) { passes.backward(category, adjoints); });
  }
  return may_have_underflowed;
}

}  // namespace felsen::kernels
