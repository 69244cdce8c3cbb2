#include "src/kernels/message_store.h"

#include <new>
#include <numeric>
#include <utility>

#include "src/kernels/root.h"

namespace felsen::kernels {

MessageStore::MessageStore(const TipData& tips, std::size_t categories, std::size_t nodes)
    : tips_(tips),
      kernels_(step_kernels(tips.states, categories, false)),
      patterns_(tips.codes[0].size()),
      tip_partials_((tips.row_count() + 1) * kernels_.layout.row_size),
      identity_(categories * tips.states * tips.states),
      nodes_(nodes),
      class_table_(patterns_) {
  lay_out_tips(kernels_.layout, tips.partials, tip_partials_.data());
  write_identities(kernels_.layout, identity_.data());
}

std::vector<MessageStore::Stage>& MessageStore::proposed_stages(int node, std::size_t count) {
  Node& own = nodes_[node];
  const std::vector<Stage>& accepted = own.slots[own.current];
  const bool is_first_change = !std::exchange(own.is_proposed, true);
  if (is_first_change) {
    proposed_.push_back(node);
    own.current ^= 1U;
  }
  std::vector<Stage>& stages = own.slots[own.current];
  stages.resize(count);
  for (std::size_t i = 0; is_first_change && i < std::min(count, accepted.size()); ++i) {
    stages[i].classes = accepted[i].classes;
    stages[i].plan = accepted[i].plan;
  }
  return stages;
}

void MessageStore::accept() {
  for (const int node : proposed_) nodes_[node].is_proposed = false;
  proposed_.clear();
}

void MessageStore::reject() {
  for (const int node : proposed_) nodes_[node].current ^= 1U;
  accept();
}

Table MessageStore::table_of(const Stage& stage) const {
  const Out messages = plain(stage.messages.get());
  return {messages, messages, stage.classes->count * kernels_.layout.row_size};
}

void MessageStore::make_room(Stage& stage) const {
  const std::size_t size = table_of(stage).slab_stride * kernels_.layout.slabs();
  if (size <= stage.capacity && 4 * size > stage.capacity) return;
  stage.capacity = 0;
  stage.messages = hwy::AllocateAligned<double>(size);
  if (!stage.messages) throw std::bad_alloc();
  stage.capacity = size;
}

void MessageStore::plan(Stage& stage, const Stage& left, const Stage& right, bool is_root) {
  if (stage.plan && stage.plan->of_left == left.classes && stage.plan->of_right == right.classes &&
      stage.plan->is_root == is_root) {
    return;
  }
  const auto with_rows = [](const Classes& classes, const auto& use) {
    return classes.codes.empty() ? use(classes.rows.data()) : use(classes.codes.data());
  };
  Plan plan{left.classes, right.classes, is_root};
  if (is_root) {
    with_rows(*left.classes,
              [&](const auto* rows) { plan.left_rows.assign(rows, rows + patterns_); });
    with_rows(*right.classes,
              [&](const auto* rows) { plan.right_rows.assign(rows, rows + patterns_); });
  } else {
    Classes classes{{}, std::vector<std::uint32_t>(patterns_)};
    classes.count = with_rows(*left.classes, [&](const auto* a) {
      return with_rows(*right.classes, [&](const auto* b) {
        return class_table_.pair_up(a, left.classes->count, b, right.classes->count,
                                    classes.rows.data());
      });
    });
    plan.left_rows.assign(class_table_.left.data(), class_table_.left.data() + classes.count);
    plan.right_rows.assign(class_table_.right.data(), class_table_.right.data() + classes.count);
    // Classes are numbered by their first patterns, so the same tips give the same list. Keeping
    // the old one keeps the parent's plan.
    if (!stage.classes || stage.classes->rows != classes.rows) {
      stage.classes = std::make_shared<const Classes>(std::move(classes));
    }
  }
  stage.plan = std::make_shared<const Plan>(std::move(plan));
}

void MessageStore::forward(const Step& step, Shifts& shifts) {
  const Layout& layout = kernels_.layout;
  const Scratch scratch(false);
  shifts.clear();
  if (kernels_.forward(layout, step, scratch.take(kernels_.workspace_size)) >= kSafeMessage) return;
  rescalings_.clear();
  rescale(layout, step.own, step.row_count, rescalings_);
  if (!rescalings_.empty()) shifts.start(step.row_count, layout.categories);
  for (const Rescaling& rescaling : rescalings_) shifts.add(rescaling);
}

void MessageStore::run(const Join& join, std::size_t first, std::size_t count, const Table& table,
                       const double* matrices) {
  const std::uint32_t* left_rows = join.own.plan->left_rows.data() + first;
  const std::uint32_t* right_rows = join.right ? join.own.plan->right_rows.data() + first : nullptr;
  forward({.matrices = plain(matrices),
           .left = {table_of(join.left), left_rows},
           .right = {table_of(join.right ? *join.right : join.left), right_rows},
           .own = table,
           .row_count = count},
          join.own.shifts);
  for (const auto& [child, rows] :
       {std::pair(&join.left, left_rows), std::pair(join.right, right_rows)}) {
    if (!child || child->shifts.empty()) continue;
    join.own.shifts.start(count, kernels_.layout.categories);
    join.own.shifts.inherit(child->shifts, rows);
  }
}

void MessageStore::run_whole(const Join& join, const double* matrices) {
  make_room(join.own);
  run(join, 0, join.own.classes->count, table_of(join.own), matrices);
}

MessageStore::Join MessageStore::prepare(int node, std::span<const int> children, bool is_root) {
  std::vector<Stage>& stages = proposed_stages(node, std::max<std::size_t>(children.size() - 1, 1));
  const Stage* left = &top_of(children[0]);
  for (std::size_t i = 0;; ++i) {
    const Stage* right = children.size() > 1 ? &top_of(children[i + 1]) : nullptr;
    const bool is_last = i + 1 == stages.size();
    plan(stages[i], *left, right ? *right : *left, is_root && is_last);
    const Join join{stages[i], *left, right};
    if (is_last) return join;
    run_whole(join, identity_.data());
    left = &stages[i];
  }
}

void MessageStore::update_tip(int node, std::size_t taxon, const double* matrices) {
  Stage& stage = proposed_stages(node, 1)[0];
  if (!stage.classes) {
    Plan plan;
    plan.left_rows.resize(std::ranges::max(tips_.codes[taxon]) + 1);
    std::iota(plan.left_rows.begin(), plan.left_rows.end(), tips_.first_rows[taxon]);
    stage.classes =
        std::make_shared<const Classes>(Classes{tips_.codes[taxon], {}, plan.left_rows.size()});
    stage.plan = std::make_shared<const Plan>(std::move(plan));
  }
  make_room(stage);
  const Table partials{plain(tip_partials_.data()), plain(tip_partials_.data()), 0};
  forward({.matrices = plain(matrices),
           .left = {partials, stage.plan->left_rows.data()},
           .right = {partials, nullptr},
           .own = table_of(stage),
           .row_count = stage.classes->count},
          stage.shifts);
}

void MessageStore::update(int node, std::span<const int> children, const double* matrices) {
  run_whole(prepare(node, children, false), matrices);
}

double MessageStore::finish(int node, std::span<const int> children, std::span<const double> root,
                            std::span<const double> invariant, std::span<const double> weights) {
  const Layout& layout = kernels_.layout;
  const Join join = prepare(node, children, true);
  const Scratch scratch(false);
  const Out matrices = scratch.take(identity_.size());
  write_root_matrices(layout, plain(root.data()), matrices);
  const Out block = scratch.take(kLargestBlock * layout.row_size * layout.slabs());
  const Table table{block, block, kLargestBlock * layout.row_size};
  const Out each = scratch.take(patterns_);
  for (std::size_t first = 0; first < patterns_; first += kLargestBlock) {
    const std::size_t count = std::min(kLargestBlock, patterns_ - first);
    run(join, first, count, table, matrices.value);
    finish_patterns(layout, table, join.own.shifts, {plain(invariant.data()), each}, first, count);
  }
  return std::transform_reduce(weights.begin(), weights.end(), each.value, 0.0);
}

}  // namespace felsen::kernels
