#include "src/ad/scope.h"

#include <fmt/format.h>

#include <algorithm>

#include "src/ad/ops/derivatives.h"

namespace felsen::ad {
namespace {

constexpr int kMaxDepth = 200;

std::size_t position_of(const Values& list, const Value& x) {
  return std::ranges::find(list, id_of(x), id_of) - list.begin();
}

/// Rebuilds `traced` to take `captures`, which include its own.
void extend_captures(Traced& traced, const Values& captures) {
  Program program = traced.graph->program();
  const std::vector<std::size_t> old = program.parameters;
  const std::size_t explicit_count = old.size() - program.capture_count;
  program.parameters.resize(explicit_count);
  for (const Value& x : captures) {
    const std::size_t own = position_of(traced.captures, x);
    if (own < traced.captures.size()) {
      program.parameters.push_back(old[explicit_count + own]);
    } else {
      program.parameters.push_back(program.slots.size());
      program.slots.push_back(x.type());
    }
  }
  program.capture_count = captures.size();
  traced = {std::make_shared<const Graph>(std::move(program)), captures};
}

}  // namespace

Scope::Scope(std::string description, const Types& parameter_types, Kind kind)
    : parent_(std::exchange(scope_, this)),
      depth_(parent_ ? parent_->depth_ + 1 : 1),
      kind_(kind),
      info_(std::make_shared<ScopeInfo>(ScopeInfo{std::move(description)})) {
  if (depth_ > kMaxDepth) {
    throw Error(fmt::format("{} is nested {} scopes deep: a traced function cannot call itself",
                            info_->description, depth_));
  }
  for (const Type& type : parameter_types) {
    program_.parameters.push_back(add_slot(type));
    parameters_.push_back(symbol(program_.parameters.back()));
  }
}

Scope::~Scope() {
  info_->is_open = false;
  close_inner_levels();
}

bool Scope::encloses(const ScopeInfo& outer, const Scope* inner) {
  while (inner && inner->info_.get() != &outer) inner = inner->parent_;
  return inner != nullptr;
}

std::size_t Scope::add_slot(const Type& type) {
  program_.slots.push_back(type);
  return program_.slots.size() - 1;
}

Value Scope::symbol(std::size_t slot, Value literal) {
  Value x = ValueState::make(program_.slots[slot]);
  ValueState::of(x).symbol = std::make_unique<Symbol>(Symbol{info_, slot, std::move(literal)});
  return x;
}

Value Scope::embed(Value constant) {
  const std::size_t slot = add_slot(constant.type());
  program_.constants.emplace_back(slot, constant);
  return symbol(slot, std::move(constant));
}

// The capture rule. The operation that holds this graph is bound in the parent with the captures
// as operands, where the rule applies again, so depth needs no code of its own.
std::size_t Scope::resolve(const Value& x, const std::string& user) {
  const Symbol* origin = ValueState::of(x).symbol.get();
  if (origin && origin->scope == info_) return origin->slot;
  if (const auto known = foreign_slots_.find(id_of(x)); known != foreign_slots_.end()) {
    return known->second;
  }
  if (origin && (kind_ == Kind::kDerived || !encloses(*origin->scope, parent_))) {
    throw_escaped(x, user);
  }
  const std::size_t slot = add_slot(x.type());
  if (kind_ == Kind::kDerived) {
    program_.constants.emplace_back(slot, x);
  } else if (kind_ == Kind::kBackward && origin && origin->literal.defined() &&
             origin->scope == parent_->info_) {
    program_.constants.emplace_back(slot, origin->literal);
  } else {
    program_.parameters.push_back(slot);
    captures_.push_back(x);
  }
  foreign_slots_.emplace(id_of(x), slot);
  return slot;
}

Values Scope::process(Call call) {
  Node node{call.primitive, std::move(call.attribute), {}, 0, 0};
  for (const Value& x : call.operands) {
    node.operands.push_back({resolve(x, call.primitive->rules().name)});
  }
  // An identity only matters to the levels above, which have seen it by now.
  if (call.primitive == &kIdentity) return {symbol(node.operands.at(0).slot)};

  const Types types = infer(*node.primitive, node.attribute, call.operands);
  node.first_result = program_.slots.size();
  node.result_count = types.size();
  program_.nodes.push_back(std::move(node));
  Values results;
  for (const Type& type : types) results.push_back(symbol(add_slot(type)));
  return results;
}

std::vector<Residual> Scope::export_residuals(const Values& captures, Values& extra_results) {
  std::vector<Residual> residuals;
  for (const Value& x : captures) {
    const std::size_t slot = resolve(x, description());
    const auto parameter = std::ranges::find(program_.parameters, slot);
    if (parameter != program_.parameters.end()) {
      residuals.push_back(
          {true, static_cast<std::size_t>(parameter - program_.parameters.begin())});
    } else {
      residuals.push_back({false, position_of(extra_results, x)});
      if (residuals.back().index == extra_results.size()) extra_results.push_back(x);
    }
  }
  return residuals;
}

Traced Scope::finish(const Values& results) {
  for (const Value& x : results) {
    if (!x.defined()) throw Error(fmt::format("{} returned an empty Value", description()));
    program_.results.push_back({resolve(x, description())});
  }
  program_.capture_count = captures_.size();
  info_->is_open = false;
  close_inner_levels();
  close();
  return {std::make_shared<const Graph>(std::move(program_)), std::move(captures_)};
}

Value literal(Value constant) {
  Scope* scope = Level::current_scope();
  if (scope) return scope->embed(std::move(constant));
  return constant;
}

std::string describe(const std::string& what, const SourceLocation& place) {
  return fmt::format("{} at {}:{}", what, place.file_name(), place.line());
}

Traced trace(std::string description, const Types& parameter_types, const Callable& body,
             Scope::Kind kind) {
  Scope scope(std::move(description), parameter_types, kind);
  return scope.finish(body(scope.parameters()));
}

void share_captures(Traced& a, Traced& b) {
  Values all = a.captures;
  for (const Value& x : b.captures) {
    if (position_of(all, x) == all.size()) all.push_back(x);
  }
  extend_captures(a, all);
  extend_captures(b, all);
}

Values operand_residuals(const std::vector<Residual>& residuals, const Values& operands) {
  Values found;
  for (const Residual& residual : residuals) {
    found.push_back(residual.is_operand ? operands[residual.index] : Value());
  }
  return found;
}

void add_result_residuals(const std::vector<Residual>& residuals, const Values& extra_results,
                          Values& found) {
  for (std::size_t i = 0; i < residuals.size(); ++i) {
    if (!residuals[i].is_operand) found[i] = extra_results[residuals[i].index];
  }
}

}  // namespace felsen::ad
