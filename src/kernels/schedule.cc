#include "src/kernels/schedule.h"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>
#include <ranges>
#include <utility>

#include "src/kernels/class_table.h"

namespace felsen::kernels {
namespace {

/// Smaller shards would serve more threads, but find fewer repeats.
constexpr std::size_t kLargestShard = 6000;

/// Among close kin, patterns repeat all the way to the root, and one subtree would hold most of the
/// work. A few more dense nodes part it into some that suit the cache and the threads.
bool parts_large_subtree(std::size_t classes, std::size_t rows_below, std::size_t patterns) {
  return 5 * classes > 3 * patterns && rows_below > 4 * patterns;
}

class Planner {
 public:
  Planner(const TipData& tips, std::size_t range, Shard& shard)
      : tips_(tips),
        present_(tips.present[range]),
        shard_(shard),
        table_(shard.patterns),
        code_count_(tips.code_bound),
        classes_(shard.nodes.size()),
        subtree_rows_(shard.nodes.size()),
        row_of_code_(code_count_) {
    shard.rows.reserve(kLargestBlock + 16 * shard.patterns);
    shard.rows.resize(kLargestBlock);
    std::iota(shard.rows.begin(), shard.rows.end(), 0);
  }

  void plan() {
    for (std::int32_t i = 0; i < std::ssize(shard_.nodes); ++i) {
      PlannedNode& node = shard_.nodes[i];
      node.is_tip() ? plan_tip(node) : plan_join(node, classes_[i]);
      subtree_rows_[i] = node.row_count + (node.is_tip() ? 0 : rows_below(node));
      std::vector<std::int32_t>& region = (node.is_dense ? shard_.dense : shard_.repeats).nodes;
      node.place = region.size();
      region.push_back(i);
    }
  }

 private:
  using Classes = std::vector<std::uint32_t>;

  const std::uint16_t* codes_of(const PlannedNode& tip) {
    if (tip.taxon() != kNoTaxon) return tips_.codes[tip.taxon()].data() + shard_.first_pattern;
    no_data_.resize(shard_.patterns);
    return no_data_.data();
  }

  std::uint32_t first_row_of(const PlannedNode& tip) const {
    return tip.taxon() == kNoTaxon ? tips_.row_count() : tips_.first_rows[tip.taxon()];
  }

  void plan_tip(PlannedNode& tip) {
    tip.left_rows = shard_.rows.size();
    if (tip.taxon() == kNoTaxon) {
      shard_.rows.push_back(first_row_of(tip));
    } else {
      for (const std::uint16_t code : present_[tip.taxon()]) {
        shard_.rows.push_back(first_row_of(tip) + code);
      }
    }
    tip.row_count = shard_.rows.size() - tip.left_rows;
  }

  /// Calls `use` with a child's class in each pattern, and a bound on them. A tip has its codes.
  template <class Use>
  auto with_classes(std::int32_t child, const Use& use) {
    const PlannedNode& node = shard_.nodes[child];
    if (node.is_tip()) return use(codes_of(node), code_count_);
    return use(classes_[child].data(), std::size_t{node.row_count});
  }

  /// Lists the child's rows for these of its classes, and returns where the list starts.
  template <class T>
  std::size_t list_rows(std::int32_t child, const T* classes, std::size_t count) {
    const PlannedNode& node = shard_.nodes[child];
    const std::size_t start = shard_.rows.size();
    shard_.rows.insert(shard_.rows.end(), classes, classes + count);
    if (node.is_tip()) {
      for (std::uint32_t row = 0; row < node.row_count; ++row) {
        row_of_code_[shard_.rows[node.left_rows + row] - first_row_of(node)] = row;
      }
      for (std::uint32_t& row : std::span(shard_.rows).subspan(start)) row = row_of_code_[row];
    }
    return start;
  }

  std::size_t list_rows_by_pattern(std::int32_t child) {
    if (shard_.nodes[child].is_dense) return 0;
    return with_classes(child, [&](const auto* classes, std::size_t /*bound*/) {
      return list_rows(child, classes, shard_.patterns);
    });
  }

  std::size_t rows_below(const PlannedNode& node) const {
    return subtree_rows_[node.left] + subtree_rows_[node.right];
  }

  void plan_join(PlannedNode& node, Classes& classes) {
    node.is_dense = node.branch == kRootBranch || shard_.nodes[node.left].is_dense ||
                    shard_.nodes[node.right].is_dense;
    if (!node.is_dense) {
      classes = take_spare();
      node.row_count = with_classes(node.left, [&](const auto* a, std::size_t a_count) {
        return with_classes(node.right, [&](const auto* b, std::size_t b_count) {
          return table_.pair_up(a, a_count, b, b_count, classes.data());
        });
      });
      node.is_dense = is_nearly_dense(node.row_count, shard_.patterns) ||
                      parts_large_subtree(node.row_count, rows_below(node), shard_.patterns);
    }
    if (node.is_dense) {
      node.row_count = 1;
      node.left_rows = list_rows_by_pattern(node.left);
      node.right_rows = list_rows_by_pattern(node.right);
      release(classes);
      for (const std::int32_t child : {node.left, node.right}) {
        shard_.nodes[child].is_top = !shard_.nodes[child].is_dense;
      }
    } else {
      node.left_rows = list_rows(node.left, table_.left.data(), node.row_count);
      node.right_rows = list_rows(node.right, table_.right.data(), node.row_count);
    }
    release(classes_[node.left]);
    release(classes_[node.right]);
  }

  Classes take_spare() {
    if (spare_.empty()) return Classes(shard_.patterns);
    Classes classes = std::move(spare_.back());
    spare_.pop_back();
    return classes;
  }

  void release(Classes& classes) {
    if (!classes.empty()) spare_.push_back(std::exchange(classes, {}));
  }

  const TipData& tips_;
  const std::vector<std::vector<std::uint16_t>>& present_;
  Shard& shard_;
  ClassTable table_;
  std::size_t code_count_;
  /// By node, until its parent is planned.
  std::vector<Classes> classes_;
  /// By node, with its own.
  std::vector<std::size_t> subtree_rows_;
  std::vector<Classes> spare_;
  std::vector<std::uint32_t> row_of_code_;
  std::vector<std::uint16_t> no_data_;
};

/// Reused rows lie on two stacks. A node's are on the one that its children's are not on, so that
/// theirs can be popped from under it.
void place_rows(Region& region, std::vector<PlannedNode>& nodes) {
  std::vector<std::uint8_t> side(nodes.size());
  for (const std::int32_t i : std::views::reverse(region.nodes)) {
    if (!nodes[i].is_tip()) side[nodes[i].left] = side[nodes[i].right] = 1 - side[i];
  }
  std::array<std::size_t, 2> height{};
  std::array<std::size_t, 2> highest{};
  for (const std::int32_t i : region.nodes) {
    PlannedNode& node = nodes[i];
    node.kept_at = region.kept_rows;
    if (!node.is_top) {
      region.kept_rows += node.row_count;
      node.reused_at = std::exchange(height[side[i]], height[side[i]] + node.row_count);
      highest[side[i]] = std::max(highest[side[i]], height[side[i]]);
    }
    if (node.is_tip()) continue;
    for (const std::int32_t child : {node.left, node.right}) {
      if (!nodes[child].is_top) height[side[child]] -= nodes[child].row_count;
    }
  }
  for (const std::int32_t i : region.nodes) nodes[i].reused_at += side[i] * highest[0];
  region.reused_rows = highest[0] + highest[1];
}

void find_subtrees(Shard& shard) {
  const std::vector<std::int32_t>& order = shard.repeats.nodes;
  for (const std::int32_t i : order) {
    PlannedNode& node = shard.nodes[i];
    node.kept_in_subtree_at =
        node.kept_at - shard.nodes[order[shard.subtree_starts.back()]].kept_at;
    if (!node.is_top) continue;
    node.reused_at = std::exchange(shard.top_rows, shard.top_rows + node.row_count);
    shard.subtree_rows = std::max(shard.subtree_rows, node.kept_in_subtree_at);
    shard.subtree_starts.push_back(node.place + 1);
  }
}

bool has_shared_branch(const std::vector<BinaryNode>& tree, std::size_t branches) {
  std::vector<std::uint8_t> is_used(branches);
  return std::ranges::any_of(tree, [&](const BinaryNode& node) {
    return node.branch >= 0 && std::exchange(is_used[node.branch], 1) == 1;
  });
}

std::vector<std::uint16_t> distinct_codes(std::span<const std::uint16_t> codes, std::size_t bound) {
  std::vector<std::uint8_t> is_present(bound);
  std::vector<std::uint16_t> distinct;
  for (const std::uint16_t code : codes) {
    if (std::exchange(is_present[code], 1) == 0) distinct.push_back(code);
  }
  return distinct;
}

}  // namespace

TipData::TipData(std::vector<std::span<const std::uint16_t>> tip_codes,
                 std::span<const double> table, std::span<const std::uint32_t> tip_first_rows,
                 std::size_t state_count)
    : codes(std::move(tip_codes)),
      partials(table),
      first_rows(tip_first_rows),
      states(state_count) {
  for (const auto all : codes) {
    code_bound = std::max<std::size_t>(code_bound, std::ranges::max(all) + 1);
  }
  const std::size_t patterns = codes.at(0).size();
  const std::size_t count = std::bit_ceil((patterns + kLargestShard - 1) / kLargestShard);
  for (std::size_t i = 0; i < count; ++i) {
    const std::size_t first = patterns * i / count;
    ranges.push_back({first, patterns * (i + 1) / count - first});
    present.emplace_back();
    for (const auto all : codes) {
      present.back().push_back(
          distinct_codes(all.subspan(first, ranges.back().patterns), code_bound));
    }
  }
}

Schedule::Schedule(const TipData& tips, std::span<const std::int64_t> topology,
                   const Threads& threads)
    : shards(tips.ranges.size()) {
  const std::vector<BinaryNode> tree = binary_tree(topology, tips.codes.size());
  threads.for_each(shards.size(), [&](std::size_t i) {
    Shard& shard = shards[i] = {tips.ranges[i]};
    shard.shares_branches = has_shared_branch(tree, topology.size() / 3);
    shard.nodes.reserve(tree.size());
    for (const BinaryNode& node : tree) shard.nodes.push_back({node});
    Planner(tips, i, shard).plan();
    place_rows(shard.repeats, shard.nodes);
    place_rows(shard.dense, shard.nodes);
    find_subtrees(shard);
  });
}

std::size_t Schedule::bytes() const {
  std::size_t total = 0;
  for (const Shard& shard : shards) {
    total +=
        shard.nodes.size() * sizeof(PlannedNode) + shard.rows.capacity() * sizeof(std::uint32_t);
  }
  return total;
}

}  // namespace felsen::kernels
