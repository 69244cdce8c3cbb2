#include "felsen/ad/tape.h"

#include <fmt/format.h>

#include "felsen/ad/ops.h"
#include "src/ad/forward.h"
#include "src/ad/ops/derivatives.h"
#include "src/ad/reverse.h"

namespace felsen::ad {
namespace {

void require_real(const Value& x, const char* user) {
  if (x.dtype() != DType::kF64) {
    throw Error(
        fmt::format("{}: {} is not real, and has no derivative", user, to_string(x.type())));
  }
}

}  // namespace

GradientTape::GradientTape(Use use) : level_(std::make_unique<TapeLevel>(use == kPersistent)) {}

GradientTape::~GradientTape() = default;

void GradientTape::watch(const Value& x) {
  require_real(x, "watch");
  level_->require_visible(x, "watch");
  level_->watch(x);
}

void GradientTape::watch(const Values& xs) {
  for (const Value& x : xs) watch(x);
}

Values GradientTape::gradients(const Values& targets, const Values& sources,
                               Values output_gradients) {
  if (output_gradients.empty()) output_gradients.resize(targets.size());
  require_derivatives("gradient", targets, output_gradients);
  std::vector<std::pair<TapeLevel::Slot, Value>> seeds;
  for (std::size_t i = 0; i < targets.size(); ++i) {
    require_real(targets[i], "gradient");
    level_->require_visible(targets[i], "gradient");
    Value& seed = output_gradients[i];
    seeds.emplace_back(level_->find(targets[i]),
                       seed.defined() ? std::move(seed) : ones(Extents::of(targets[i])));
  }
  std::vector<TapeLevel::Slot> slots;
  for (const Value& source : sources) {
    slots.push_back(level_->find(source));
    if (!slots.back()) {
      throw Error(fmt::format("gradient: source {}, {}, is not watched", slots.size() - 1,
                              to_string(source.type())));
    }
  }
  const Zeros zeros(sources, Mask(sources.size(), true));
  return zeros.fill(level_->backward(std::move(seeds), slots));
}

Value GradientTape::gradient(const Value& target, const Value& source) {
  return gradients({target}, {source})[0];
}

ForwardAccumulator::ForwardAccumulator(const Values& primals, const Values& tangents)
    : level_(std::make_unique<ForwardLevel>()) {
  require_derivatives("ForwardAccumulator", primals, tangents);
  for (std::size_t i = 0; i < primals.size(); ++i) {
    if (!tangents[i].defined()) continue;
    if (level_->tangent_of(primals[i]).defined()) {
      throw Error(fmt::format("ForwardAccumulator: primal {} is given twice", i));
    }
    level_->watch(primals[i], tangents[i]);
  }
}

ForwardAccumulator::~ForwardAccumulator() = default;

Value ForwardAccumulator::jvp(const Value& y) const {
  require_real(y, "jvp");
  level_->require_visible(y, "jvp");
  const Value tangent = level_->tangent_of(y);
  return tangent.defined() ? tangent : zero_derivative(y);
}

}  // namespace felsen::ad
