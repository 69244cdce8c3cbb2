#include "src/kernels/message.h"

#include <algorithm>
#include <new>
#include <numeric>
#include <utility>

namespace felsen::kernels {

void Message::adopt_plans(const Message& other) {
  stages_.resize(other.stages_.size());
  for (std::size_t i = 0; i < stages_.size(); ++i) {
    stages_[i].classes = other.stages_[i].classes;
    stages_[i].plan = other.stages_[i].plan;
  }
}

Table Message::Stage::table(const Layout& layout) const {
  const Out all = plain(numbers.get());
  return {all, all, classes->count * layout.row_size};
}

void Message::Stage::make_room(const Layout& layout) {
  const std::size_t size = table(layout).slab_stride * layout.slabs();
  if (size <= capacity && 4 * size > capacity) return;
  capacity = 0;
  numbers = hwy::AllocateAligned<double>(size);
  if (!numbers) throw std::bad_alloc();
  capacity = size;
}

MessageMaker::MessageMaker(const TipData& tips, std::size_t categories)
    : tips_(tips),
      kernels_(step_kernels(tips.states, categories, false)),
      patterns_(tips.codes[0].size()),
      tip_partials_((tips.row_count() + 1) * kernels_.layout.row_size),
      identities_(categories * tips.states * tips.states),
      each_row_(std::max(patterns_, tips.code_bound)),
      class_table_(patterns_) {
  lay_out_tips(kernels_.layout, plain(tips.partials.data()), tips.row_count(),
               plain(tip_partials_.data()));
  write_identities(kernels_.layout, identities_.data());
  std::iota(each_row_.begin(), each_row_.end(), 0);
  dense_ = std::make_shared<const Message::Classes>(
      Message::Classes{{each_row_.data(), each_row_.data() + patterns_}, patterns_});
}

void MessageMaker::plan(const Stage& left, const Stage& right, Stage& stage) {
  if (stage.plan && stage.plan->of_left == left.classes && stage.plan->of_right == right.classes) {
    return;
  }
  if (is_nearly_dense(std::max(left.classes->count, right.classes->count), patterns_)) {
    stage.plan = std::make_shared<const Message::Plan>(Message::Plan{left.classes, right.classes});
    stage.classes = dense_;
    return;
  }
  Message::Classes classes{std::vector<std::uint32_t>(patterns_)};
  classes.count =
      class_table_.pair_up(left.classes->rows.data(), left.classes->count,
                           right.classes->rows.data(), right.classes->count, classes.rows.data());
  stage.plan = std::make_shared<const Message::Plan>(
      Message::Plan{left.classes,
                    right.classes,
                    {class_table_.left.data(), class_table_.left.data() + classes.count},
                    {class_table_.right.data(), class_table_.right.data() + classes.count}});

  // Classes are numbered by their first patterns, so the same tips give the same list. Keeping the
  // old one keeps the plans that build on it.
  if (!stage.classes || stage.classes->rows != classes.rows) {
    stage.classes = std::make_shared<const Message::Classes>(std::move(classes));
  }
}

void MessageMaker::join(const Stage& left, const Stage* right, const double* matrices,
                        Stage& stage) {
  const Layout& layout = kernels_.layout;
  const Stage& second = right ? *right : left;
  plan(left, second, stage);
  stage.make_room(layout);
  const bool is_dense = stage.plan->left_rows.empty();
  const auto& left_rows = is_dense ? left.classes->rows : stage.plan->left_rows;
  const auto& right_rows = is_dense ? second.classes->rows : stage.plan->right_rows;
  run_step(kernels_,
           {.matrices = plain(matrices),
            .left = {left.table(layout), left_rows.data()},
            .right = {second.table(layout), right ? right_rows.data() : nullptr},
            .own = stage.table(layout),
            .row_count = stage.classes->count},
           left.scales, second.scales, stage.scales);
}

void MessageMaker::from_tip(std::int32_t taxon, const double* matrices, Message& message) {
  message.stages_.resize(1);
  Stage& stage = message.stages_[0];
  if (!stage.classes) {
    std::vector<std::uint32_t> codes(patterns_);
    if (taxon != kNoTaxon) std::ranges::copy(tips_.codes[taxon], codes.begin());
    const std::size_t count = std::ranges::max(codes) + 1;
    stage.classes =
        std::make_shared<const Message::Classes>(Message::Classes{std::move(codes), count});
  }
  const std::size_t first_row = taxon == kNoTaxon ? tips_.row_count() : tips_.first_rows[taxon];
  const Out own = plain(tip_partials_.data()) + first_row * kernels_.layout.row_size;
  const Table partials{own, own, 0};
  stage.make_room(kernels_.layout);
  run_step(kernels_,
           {plain(matrices),
            {},
            {partials, each_row()},
            {partials, nullptr},
            stage.table(kernels_.layout),
            stage.classes->count},
           {}, {}, stage.scales);
}

void MessageMaker::from_product(std::span<const Message* const> inputs, const double* matrices,
                                Message& message) {
  std::vector<Stage>& stages = message.stages_;
  stages.resize(std::max<std::size_t>(inputs.size() - 1, 1));
  const Stage* left = &inputs[0]->stages_.back();
  for (std::size_t i = 0; i < stages.size(); left = &stages[i++]) {
    join(*left, inputs.size() > 1 ? &inputs[i + 1]->stages_.back() : nullptr,
         i + 1 == stages.size() ? matrices : identities(), stages[i]);
  }
}

}  // namespace felsen::kernels
