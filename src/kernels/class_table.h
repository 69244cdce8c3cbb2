// Numbering the distinct pairs in two lists.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace felsen::kernels {

/// Whether so few patterns repeat at a node that looking for repeats above it would not pay.
inline bool is_nearly_dense(std::size_t classes, std::size_t patterns) {
  return static_cast<double>(classes) > 0.85 * static_cast<double>(patterns);
}

/// Finds a node's classes from its children's. It keeps its memory from node to node.
class ClassTable {
 public:
  explicit ClassTable(std::size_t patterns)
      : left(patterns + 1),
        right(patterns + 1),
        patterns_(patterns),
        slots_(std::bit_ceil(8 * patterns + 256)) {}

  /// Writes the class of each pattern, and returns how many there are. `a` and `b` give the
  /// children's classes, which are below `a_count` and `b_count`.
  template <class A, class B>
  std::uint32_t pair_up(const A* a, std::size_t a_count, const B* b, std::size_t b_count,
                        std::uint32_t* classes) {
    return a_count * b_count <= slots_.size() ? scan<true>(a, b, b_count, classes)
                                              : scan<false>(a, b, b_count, classes);
  }

  /// For each class, in the order of their first patterns, those of the children.
  std::vector<std::uint32_t> left;
  std::vector<std::uint32_t> right;

 private:
  /// A slot holds a class plus `base_`, and a smaller number if it is free, so that moving the
  /// base frees them all.
  template <bool kIsDirect, class A, class B>
  std::uint32_t scan(const A* a, const B* b, std::size_t b_count, std::uint32_t* classes) {
    if (base_ > UINT32_MAX - 2 * patterns_) {
      slots_.assign(slots_.size(), 0);
      base_ = 1;
    }
    const std::uint32_t base = base_;
    const std::size_t mask = slots_.size() - 1;
    std::uint32_t* slots = slots_.data();
    std::uint32_t* lefts = left.data();
    std::uint32_t* rights = right.data();
    std::uint32_t count = 0;
    for (std::size_t i = 0, end = patterns_; i < end; ++i) {
      const std::uint32_t x = a[i];
      const std::uint32_t y = b[i];
      std::size_t slot = x * b_count + y;
      if constexpr (!kIsDirect) {
        slot = (slot * 0x9E3779B97F4A7C15 >> 32U) & mask;
        while (slots[slot] >= base &&
               (lefts[slots[slot] - base] != x || rights[slots[slot] - base] != y)) {
          slot = (slot + 1) & mask;
        }
      }
      if (slots[slot] < base) {
        lefts[count] = x;
        rights[count] = y;
        slots[slot] = base + count++;
      }
      classes[i] = slots[slot] - base;
    }
    base_ += count;
    return count;
  }

  std::size_t patterns_;
  std::vector<std::uint32_t> slots_;
  std::uint32_t base_ = 1;
};

}  // namespace felsen::kernels
