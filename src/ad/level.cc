#include "src/ad/level.h"

#include <fmt/format.h>

#include <algorithm>

#include "felsen/ad/ops.h"
#include "src/ad/scope.h"

namespace felsen::ad {
namespace {

thread_local Level* innermost = nullptr;

Values evaluate(Call call) {
  const Primitive& primitive = *call.primitive;
  for (const Value& x : call.operands) {
    if (!x.is_concrete()) throw_escaped(x, primitive.rules().name);
  }
  const Types types = infer(primitive, call.attribute, call.operands);
  Values results(types.size());
  Launch launch{call.attribute, call.operands, types, results};
  execute(primitive, launch);
  call.operands.clear();
  for (Value& result : results) {
    const Shape shape = result.shape();
    result = relabeled(std::move(result), shape);
  }
  return results;
}

}  // namespace

Level::Level() : scope_(current_scope()), below_(innermost) { innermost = this; }

Level::~Level() { close(); }

void Level::close() {
  if (!std::exchange(is_open_, false)) return;
  for (Level** link = &innermost; *link; link = &(*link)->below_) {
    if (*link == this) {
      *link = below_;
      return;
    }
  }
}

Values Level::dispatch(Call call) {
  struct Unhide {
    Level* level;
    ~Unhide() { innermost = level; }
  };
  const Unhide unhide{innermost};
  while (Level* level = innermost) {
    innermost = level->below_;
    if (!level->is_paused_) return level->process(std::move(call));
  }
  return evaluate(std::move(call));
}

bool Level::any_open() { return innermost != nullptr; }

Scope* Level::current_scope() { return innermost ? innermost->scope_ : nullptr; }

void Level::interrupt_inner_levels(Id last_record) {
  if (!is_open_) return;
  for (Level* level = innermost; level && level != this; level = level->below_) {
    if (level->id_ < last_record && level->interrupted_at_ == 0) {
      level->interrupted_at_ = next_id();
      level->is_paused_ = true;
    }
  }
}

void Level::close_inner_levels() {
  while (innermost && innermost != this && innermost->scope_ == scope_) {
    innermost->scope_ = nullptr;
    innermost->interrupted_at_ = next_id();
    innermost->close();
  }
}

void Level::require_visible(const Value& x, const char* user) const {
  const ValueState& state = ValueState::of(x);
  if (state.symbol && !Scope::encloses(*state.symbol->scope, scope_)) {
    if (!state.symbol->scope->is_open) throw_escaped(x, user);
    throw Error(fmt::format(
        "{}: the value {} is inside {}, which a tape or accumulator opened outside sees only whole",
        user, to_string(x.type()), state.symbol->scope->description));
  }
  if (interrupted_at_ != 0 && state.id > interrupted_at_ && state.id < next_id()) {
    throw Error(fmt::format(
        "{}: the value {} was computed after the enclosing scope ended, or an enclosing tape ran "
        "backwards; to differentiate a gradient, open its tape last",
        user, to_string(x.type())));
  }
}

FreshResults::FreshResults(const Call& call) {
  for (const Value& x : call.operands) seen_.push_back(id_of(x));
}

void FreshResults::enforce(Values& results) {
  for (Value& result : results) {
    if (std::ranges::find(seen_, id_of(result)) != seen_.end()) {
      result = identity(std::move(result));
    }
    seen_.push_back(id_of(result));
  }
}

Types infer(const Primitive& primitive, const Attribute& attribute,
            std::span<const Value> operands) {
  const Types types = types_of(operands);
  try {
    return primitive.rules().infer(attribute, types);
  } catch (const Error& error) {
    throw Error(fmt::format("{}{}: {}", primitive.rules().name, to_string(types), error.what()));
  }
}

void execute(const Primitive& primitive, Launch& launch) {
  const Rules& rules = primitive.rules();
  if (std::ranges::any_of(rules.linear_in, [&](int i) { return is_absent(launch.operands[i]); })) {
    std::ranges::transform(launch.types, launch.results.begin(), absent);
    return;
  }
  rules.kernel(launch);
  for (std::size_t i = 0; i < launch.results.size(); ++i) {
    const Value& result = launch.results[i];
    if (!result.defined() ||
        (result.type() != launch.types[i] && !compatible(result.type(), launch.types[i]))) {
      throw Error(fmt::format("{}: the kernel returned {} for a result {}", rules.name,
                              result.defined() ? to_string(result.type()) : "nothing",
                              to_string(launch.types[i])));
    }
  }
}

}  // namespace felsen::ad
