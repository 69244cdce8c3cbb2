// The arithmetic of one node of a tree.
//
// A node's *message* is the transition matrix above it times its partial likelihoods, which are the
// product of its two children's messages. A table of messages is laid out as [slab][row][number]: a
// *slab* is the rate categories that share vectors, and a *row* is a class of patterns. A row has
// states 0 and 1 of each of the slab's categories, then states 2 and 3, and so on.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <ranges>

#include "src/kernels/scratch.h"

namespace felsen::kernels {

struct Layout {
  std::size_t states;
  std::size_t categories;
  std::size_t categories_per_slab;
  /// The numbers of one row in one slab, with padding.
  std::size_t row_size;

  std::size_t slabs() const { return categories / categories_per_slab; }
  /// Where a category's states begin, in row 0 of a table whose slabs are this far apart.
  std::size_t offset_of(std::size_t category, std::size_t slab_stride) const {
    return category / categories_per_slab * slab_stride + category % categories_per_slab * 2;
  }
  /// How far a state lies from the first of its category.
  std::size_t place_of(std::size_t state) const {
    return state / 2 * 2 * categories_per_slab + state % 2;
  }
  /// The numbers of the category that begins there.
  auto states_at(const double* first) const {
    return std::views::transform(std::views::iota(std::size_t{0}, states),
                                 [this, first](std::size_t i) { return first[place_of(i)]; });
  }
};

struct Table {
  Out messages;
  /// The derivative of the result in each number of `messages`.
  Out adjoints;
  std::size_t slab_stride;
};

struct Child {
  Table table;
  /// For each of the node's rows, the child's. Null for the second child of a tip, whose first is
  /// its table of partial likelihoods.
  const std::uint32_t* rows;
  /// The rows of its adjoints that a reverse step is the first to use, and must clear. It does so a
  /// little ahead, while they are on their way into the cache: rows are first used in their order,
  /// so `n` of the node's rows reach at most `n` of these.
  std::uint32_t first_new_row = 0;
  std::uint32_t end_of_new_rows = 0;

  /// The end of those that so many of the node's rows may reach.
  std::size_t reach_of(std::size_t count) const {
    return std::min<std::size_t>(first_new_row + count, end_of_new_rows);
  }
};

struct Step {
  /// `[category][from][to]`
  In matrices;
  Out matrix_adjoints;
  Child left;
  Child right;
  Table own;
  std::size_t row_count;
  /// Its matrices are identities that belong to no branch.
  bool only_joins = false;
  /// As many numbers as its own table has, which a reverse step may prefetch for later ones.
  In upcoming;
};

struct StepKernels {
  Layout layout;
  /// Writes the node's messages, and returns the smallest of their numbers.
  double (*forward)(const Layout&, const Step&, Out workspace);
  /// From the node's adjoints, adds to those of its matrices and of its children.
  void (*backward)(const Layout&, const Step&, Out workspace);
  std::size_t workspace_size;
  /// The fewest rows for which a step's fixed costs are small.
  std::size_t smallest_block;
};

// The operands of the steps that are no branch's. What they write to must start as zeros.

/// The tips' partials `[row][state]` as one slab that serves for all, and then a row of ones.
void lay_out_tips(const Layout& layout, In partials, std::size_t rows, Out table);
/// The transpose, without that row: adds to the partials' adjoints from the table's.
void add_tip_adjoints(const Layout& layout, In table, std::size_t rows, Out partials);
/// For a node that only joins two others.
void write_identities(const Layout& layout, double* matrices);
/// The root is a step like any other: each row of its matrices holds `root`, `[category][state]`.
void write_root_matrices(const Layout& layout, In root, Out matrices);

/// The fastest kernels on the instruction set in use.
StepKernels step_kernels(std::size_t states, std::size_t categories, bool has_tangents);

}  // namespace felsen::kernels
