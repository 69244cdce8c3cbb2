// Steps for any number of states, as matrix products over a few rows at a time.
#if defined(FELSEN_KERNELS_ANY_STATES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef FELSEN_KERNELS_ANY_STATES_INL_H
#undef FELSEN_KERNELS_ANY_STATES_INL_H
#else
#define FELSEN_KERNELS_ANY_STATES_INL_H
#endif

#include <algorithm>

#include "src/kernels/product-inl.h"
#include "src/kernels/steps.h"

HWY_BEFORE_NAMESPACE();
namespace felsen::kernels::HWY_NAMESPACE {

/// `kStates` is their number, or zero if only the layout knows it.
template <class N, std::size_t kStates = 0>
class AnyStates {
 public:
  static std::size_t workspace_size(const Layout& layout) {
    return 2 * (layout.states + kMostRows) * layout.row_size;
  }

  static double forward(const Layout& layout, const Step& given, Out workspace) {
    const Step step = given;  // A local copy cannot be changed by the stores.
    const std::size_t states = states_of(layout);
    const std::size_t width = width_of(layout);
    const Out transposed = workspace;
    const Out partials = workspace + states * width;
    auto smallest = hn::Set(D(), 1);
    for (std::size_t slab = 0; slab < layout.categories; ++slab) {
      // The padding repeats state 0, so it does not disturb the smallest number.
      transpose(step.matrices + slab * states * states, states, states, width, transposed);
      // A matrix arrives while the product before it is computed.
      if (slab + 1 < layout.categories) {
        prefetch<N::kIsDual>(step.matrices + (slab + 1) * states * states, states * states);
      }
      in_groups(
          {slab, 0, step.row_count, width}, [&](const Rows rows) __attribute__((always_inline)) {
            const Out own = step.own.messages + (slab * step.own.slab_stride + rows.first * width);
            gather_partials(step, rows, partials);
            prefetch_next<&Table::messages>(step, rows);
            product({partials, width, 1, transposed, own, rows.count, states, width});
            for (std::size_t i = 0; i < rows.count * width; i += N::kLanes) {
              smallest = hn::Min(smallest, N::load(own + i).value);
            }
          });
    }
    return hn::GetLane(hn::MinOfLanes(D(), smallest));
  }

  static void backward(const Layout& layout, const Step& given, Out workspace) {
    const Step step = given;
    const std::size_t states = states_of(layout);
    const std::size_t width = width_of(layout);
    const Out matrix = workspace;
    const Out sums = matrix + states * width;
    const Out partials = sums + states * width;
    const Out of_partials = partials + kMostRows * width;
    for (std::size_t slab = 0; slab < layout.categories; ++slab) {
      if (step.right.rows) pad_rows(step.matrices + slab * states * states, states, width, matrix);
      prefetch<N::kIsDual>(step.matrix_adjoints + slab * states * states, states * states);
      const In adjoints = step.own.adjoints + slab * step.own.slab_stride;
      for (std::size_t start = 0; start < step.row_count; start += kMostRows) {
        const std::size_t count = std::min(kMostRows, step.row_count - start);
        in_groups({slab, start, count, width}, [&](const Rows rows) __attribute__((always_inline)) {
          gather_partials(step, rows, partials + (rows.first - start) * width);
          if (!step.right.rows) return;
          clear_new_rows(step.left, rows);
          clear_new_rows(step.right, rows);
          prefetch_next<&Table::messages>(step, rows);
          product({adjoints + rows.first * width, width, 1, matrix, of_partials, rows.count, states,
                   width});
          prefetch_next<&Table::adjoints>(step, rows);
          scatter_adjoints(step, rows, of_partials);
        });
        product(
            {adjoints + start * width, 1, width, partials, sums, states, count, width, start > 0});
      }
      for (std::size_t i = 0; i < states; ++i) {
        add(sums + i * width, states, step.matrix_adjoints + (slab * states + i) * states);
      }
    }
  }

 private:
  using D = typename N::Tag;
  static constexpr std::size_t kMostRows = 32;

  struct Rows {
    std::size_t slab;
    std::size_t first;
    std::size_t count;
    std::size_t width;

    /// Where a child's numbers for one of these rows begin.
    HWY_INLINE std::size_t in(const Child& child, std::size_t row) const {
      return slab * child.table.slab_stride + child.rows[first + row] * width;
    }
  };

  static HWY_INLINE std::size_t states_of(const Layout& layout) {
    return kStates > 0 ? kStates : layout.states;
  }

  static HWY_INLINE std::size_t width_of(const Layout& layout) {
    return kStates > 0 ? round_up(kStates, N::kLanes) : layout.row_size;
  }

  static HWY_INLINE void product(const Product& p) {
    if constexpr (kStates > 0) {
      multiply_inline<N>(p);
    } else {
      multiply<N>(p);
    }
  }

  /// With a known size, a group is one tile, so that the next rows arrive while it is multiplied.
  template <class Visit>
  static HWY_INLINE void in_groups(const Rows all, const Visit& visit) {
    constexpr std::size_t kAtOnce = kStates > 0 ? kTallestTile : kMostRows;
    const std::size_t end = all.first + all.count;
    std::size_t first = all.first;
    for (; first + kAtOnce <= end; first += kAtOnce)
      visit(Rows{all.slab, first, kAtOnce, all.width});
    if (first < end) visit(Rows{all.slab, first, all.count % kAtOnce, all.width});
  }

  template <Out Table::* kNumbers>
  static HWY_INLINE void prefetch_next(const Step& step, const Rows rows) {
    if (kStates == 0 || !step.right.rows || rows.first + 2 * rows.count > step.row_count) return;
    for (std::size_t row = rows.count; row < 2 * rows.count; ++row) {
      prefetch<N::kIsDual>(step.left.table.*kNumbers + rows.in(step.left, row), rows.width);
      prefetch<N::kIsDual>(step.right.table.*kNumbers + rows.in(step.right, row), rows.width);
    }
  }

  static HWY_INLINE void gather_partials(const Step& step, const Rows rows, Out partials) {
    for (std::size_t row = 0; row < rows.count; ++row, partials = partials + rows.width) {
      const In left = step.left.table.messages + rows.in(step.left, row);
      if (!step.right.rows) {
        for (std::size_t i = 0; i < rows.width; i += N::kLanes) {
          N::load(left + i).store(partials + i);
        }
        continue;
      }
      const In right = step.right.table.messages + rows.in(step.right, row);
      for (std::size_t i = 0; i < rows.width; i += N::kLanes) {
        (N::load(left + i) * N::load(right + i)).store(partials + i);
      }
    }
  }

  static HWY_INLINE void clear_new_rows(const Child& child, const Rows rows) {
    clear_inline<N>(child.table.adjoints + rows.slab * child.table.slab_stride,
                    child.reach_of(rows.first) * rows.width,
                    child.reach_of(rows.first + rows.count) * rows.width);
  }

  static HWY_INLINE void scatter_adjoints(const Step& step, const Rows rows, In of_partials) {
    for (std::size_t row = 0; row < rows.count; ++row, of_partials = of_partials + rows.width) {
      const In left = step.left.table.messages + rows.in(step.left, row);
      const In right = step.right.table.messages + rows.in(step.right, row);
      const Out to_left = step.left.table.adjoints + rows.in(step.left, row);
      const Out to_right = step.right.table.adjoints + rows.in(step.right, row);
      for (std::size_t i = 0; i < rows.width; i += N::kLanes) {
        const N u = N::load(of_partials + i);
        N::load(to_left + i).plus_product(u, N::load(right + i)).store(to_left + i);
        N::load(to_right + i).plus_product(u, N::load(left + i)).store(to_right + i);
      }
    }
  }
};

}  // namespace felsen::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
