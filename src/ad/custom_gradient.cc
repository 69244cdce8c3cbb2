#include "felsen/ad/custom_gradient.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "src/ad/batching.h"
#include "src/ad/call.h"
#include "src/ad/forward.h"
#include "src/ad/lists.h"
#include "src/ad/ops/derivatives.h"
#include "src/ad/reverse.h"

namespace felsen::ad {

/// A linear map between derivatives, traced as a child of the forward function.
struct LinearRule {
  /// From the derivatives of the real sources, and the residuals, to those of the marked targets.
  GraphPtr graph;
  Mask sources;
  Mask targets;
  std::vector<Residual> residuals;
};

struct WithGradient::Rules {
  LinearRule backward;
  std::optional<LinearRule> forward;
  /// What the rules captured from the forward pass.
  Values extra_results;
};

namespace {

/// Marks the scope of a forward function, which is the only place for `with_gradient`.
class ForwardScope : public Scope {
 public:
  using Scope::Scope;
};

/// The operands are the arguments, then the captures.
struct Custom {
  GraphPtr outputs_only;
  GraphPtr extras_only;
  /// The outputs, then the extra results.
  GraphPtr whole;
  LinearRule backward;
  std::optional<LinearRule> forward;

  static const Custom& of(const Attribute& attribute) {
    return std::any_cast<const Custom&>(attribute.as<Subgraphs>().details);
  }
  std::size_t argument_count() const { return backward.targets.size(); }
  std::size_t output_count() const { return backward.sources.size(); }

  Mask among_captures(Mask mask) const {
    std::fill_n(mask.begin(), argument_count(), false);
    return mask;
  }
  Callable body() const {
    return [graph = outputs_only](Values xs) { return call_graph(graph, std::move(xs)); };
  }
};

extern const Primitive kCustom;
extern const Primitive kCustomWithResiduals;

LinearRule trace_rule(Scope& scope, const char* name, const Callable& rule, const Values& sources,
                      const Values& targets, Values& extra_results) {
  const std::string description = fmt::format("the {} rule of {}", name, scope.description());
  LinearRule traced;
  for (const Value& x : sources) traced.sources.push_back(is_differentiable(x.type()));
  const auto checked = [&](Values given) {
    Values results = rule(unpacked(std::move(given), traced.sources));
    if (results.size() != targets.size()) {
      throw Error(fmt::format("custom_gradient: {} returned {} values for {}", description,
                              results.size(), to_string(types_of(targets))));
    }
    for (std::size_t i = 0; i < results.size(); ++i) {
      const Type& type = targets[i].type();
      traced.targets.push_back(results[i].defined() && is_differentiable(type));
      if (traced.targets.back() && !compatible(results[i].type(), type)) {
        throw Error(fmt::format("custom_gradient: {} returned {} for value {}, which is {}",
                                description, to_string(results[i].type()), i, to_string(type)));
      }
    }
    return packed(std::move(results), traced.targets);
  };
  const Traced child = trace(description, types_of(packed(sources, traced.sources)), checked,
                             Scope::Kind::kBackward);
  traced.graph = child.graph;
  traced.residuals = scope.export_residuals(child.captures, extra_results);
  return traced;
}

/// Computes the outputs, and what `rule` needs of the forward pass.
std::pair<Values, Values> run_with_residuals(Call call, const LinearRule& rule) {
  Values residuals = operand_residuals(rule.residuals, call.operands);
  Values outputs = kCustomWithResiduals.bind(std::move(call.operands), call.attribute);
  const std::size_t output_count = Custom::of(call.attribute).output_count();
  add_result_residuals(rule.residuals, split_off(outputs, output_count), residuals);
  return {std::move(outputs), std::move(residuals)};
}

/// From the derivatives of the real sources to one per target.
Values apply(const LinearRule& rule, Values derivatives, const Values& residuals) {
  return unpacked(call_graph(rule.graph, joined(std::move(derivatives), residuals)), rule.targets);
}

Duals jvp_in_arguments(Call call, Values tangents) {
  const Attribute attribute = call.attribute;
  const Custom& custom = Custom::of(attribute);
  if (!any(defined_in(tangents))) return {call.run(), Values(custom.output_count())};
  if (custom.forward) {
    tangents = Zeros(call.operands, custom.forward->sources).fill(std::move(tangents));
    auto [outputs, residuals] = run_with_residuals(std::move(call), *custom.forward);
    return {std::move(outputs), apply(*custom.forward, std::move(tangents), residuals)};
  }
  // The backward rule is linear, so its own pullback, anywhere, is its transpose.
  const LinearRule& rule = custom.backward;
  auto [outputs, residuals] = run_with_residuals(std::move(call), rule);
  Values origin = Zeros(outputs, rule.sources).fill(Values(outputs.size()));
  const Mask all(origin.size(), true);
  const Recorded linear =
      record([&, &saved = residuals](Values xs) { return apply(rule, std::move(xs), saved); },
             std::move(origin), all);
  Cotangents transposed{std::move(tangents), Values(all.size())};
  linear.pullback(transposed);
  return {std::move(outputs), unpacked(std::move(transposed.inputs), rule.sources)};
}

Duals custom_jvp(Call call, Values tangents) {
  const Custom& custom = Custom::of(call.attribute);
  Values of_captures =
      joined(Values(custom.argument_count()), split_off(tangents, custom.argument_count()));
  Values through_body;
  if (any(defined_in(of_captures))) {
    through_body = push_forward(custom.body(), call.operands, std::move(of_captures)).tangents;
  }
  Duals duals = jvp_in_arguments(std::move(call), std::move(tangents));
  for (std::size_t i = 0; i < through_body.size(); ++i) {
    accumulate(duals.tangents[i], std::move(through_body[i]));
  }
  return duals;
}

Recorded custom_vjp(Call call, const Mask& active) {
  const Attribute attribute = call.attribute;
  const Custom& custom = Custom::of(attribute);
  Recorded through_body;
  if (any(custom.among_captures(active))) {
    through_body = record(custom.body(), call.operands, custom.among_captures(active));
  }
  if (!any(resized(active, custom.argument_count()))) {
    return {call.run(), std::move(through_body.pullback), std::move(through_body.connected)};
  }
  auto [outputs, residuals] = run_with_residuals(std::move(call), custom.backward);
  auto pullback = [attribute, active, saved = std::move(residuals),
                   zeros = Zeros(outputs, custom.backward.sources),
                   of_captures = std::move(through_body.pullback)](Cotangents& cotangents) {
    Values sums = apply(Custom::of(attribute).backward, zeros.fill(cotangents.outputs), saved);
    for (std::size_t i = 0; i < sums.size(); ++i) {
      if (active[i]) cotangents.add(i, std::move(sums[i]));
    }
    if (of_captures) of_captures(cotangents);
  };
  return {std::move(outputs), std::move(pullback), {}};
}

/// The rule for a whole batch, given the operands and extra results of the batched forward pass.
Callable batched_rule(const LinearRule& rule, const Batch& operands, const Batch& extra_results,
                      std::int64_t size) {
  return [&, size](Values derivatives) {
    Batch given = all_batched(packed(std::move(derivatives), rule.sources));
    for (const Residual& residual : rule.residuals) {
      const Batch& source = residual.is_operand ? operands : extra_results;
      given.values.push_back(source.values[residual.index]);
      given.batched.push_back(source.batched[residual.index]);
    }
    Batch results = batched_graph(*rule.graph, given.batched, size).replay(given.values);
    return unpacked(broadcast_batch(std::move(results), size), rule.targets);
  };
}

Batch custom_batch(Call call, const Mask& batched, std::int64_t size) {
  const Custom& custom = Custom::of(call.attribute);
  if (!std::ranges::all_of(custom.whole->result_types(), is_static_tensor)) {
    return run_by_rows(call, batched);
  }
  // Each row has a cotangent of its own for every argument, so all of them are batched.
  Mask wanted = batched;
  std::fill_n(wanted.begin(), custom.argument_count(), true);
  Values arguments = broadcast_batch({std::move(call.operands), batched}, wanted, size);
  const Values captures = split_off(arguments, custom.argument_count());
  const auto body = [&](Values given) {
    const Batch operands{joined(std::move(given), captures), wanted};
    Batch outputs = batched_graph(*custom.whole, wanted, size).replay(operands.values);
    const auto first_extra = outputs.batched.begin() + std::ssize(custom.backward.sources);
    const Batch extras{split_off(outputs.values, custom.output_count()),
                       Mask(first_extra, outputs.batched.end())};
    return with_gradient(
        broadcast_batch(std::move(outputs), size),
        batched_rule(custom.backward, operands, extras, size),
        custom.forward ? batched_rule(*custom.forward, operands, extras, size) : Callable());
  };
  return all_batched(custom_gradient(body)(std::move(arguments)));
}

Rules running(std::string name, GraphPtr Custom::* graph) {
  return {
      .name = std::move(name),
      .infer =
          [graph](const Attribute& attribute, const Types& operands) {
            require_arguments(*(Custom::of(attribute).*graph), operands);
            return (Custom::of(attribute).*graph)->result_types();
          },
      .kernel =
          [graph](Launch& launch) { run_into(launch, *(Custom::of(launch.attribute).*graph)); },
  };
}

const Primitive kCustom([] {
  Rules rules = running("custom_gradient", &Custom::outputs_only);
  rules.jvp = custom_jvp;
  rules.vjp = custom_vjp;
  rules.batch = custom_batch;
  return rules;
}());

/// At higher orders the outputs keep their rules, and the residuals are differentiated as written.
Values outputs_and_residuals(const Attribute& attribute, Values operands) {
  Values extras = call_graph(Custom::of(attribute).extras_only, operands);
  return joined(kCustom.bind(std::move(operands), attribute), std::move(extras));
}

const Primitive kCustomWithResiduals([] {
  Rules rules = running("custom_gradient_with_residuals", &Custom::whole);
  rules.batch = [](Call call, const Mask& batched, std::int64_t size) {
    const auto both = [&](Values xs) {
      return outputs_and_residuals(call.attribute, std::move(xs));
    };
    return run_batched(both, {std::move(call.operands), batched}, size);
  };
  return with_definition(std::move(rules), outputs_and_residuals);
}());

Attribute make_attribute(const GraphPtr& whole, const WithGradient::Rules& rules) {
  const std::size_t output_count = rules.backward.sources.size();
  Subgraphs subgraphs{{{"forward", whole}, {"backward", rules.backward.graph}},
                      Custom{whole->with_results(0, output_count),
                             whole->with_results(output_count, whole->result_types().size()), whole,
                             rules.backward, rules.forward}};
  if (rules.forward) subgraphs.named.emplace_back("tangent", rules.forward->graph);
  return Attribute::of(std::move(subgraphs));
}

}  // namespace

WithGradient with_gradient(Values outputs, const Callable& backward, const Callable& forward) {
  Scope* scope = Level::current_scope();
  if (!scope) return {std::move(outputs), nullptr};
  if (!dynamic_cast<ForwardScope*>(scope)) {
    throw Error(fmt::format("with_gradient: called in {}, and not by a custom gradient's function",
                            scope->description()));
  }
  auto rules = std::make_shared<WithGradient::Rules>();
  const Values& arguments = scope->parameters();
  rules->backward =
      trace_rule(*scope, "backward", backward, outputs, arguments, rules->extra_results);
  if (forward) {
    rules->forward =
        trace_rule(*scope, "forward", forward, arguments, outputs, rules->extra_results);
  }
  return {std::move(outputs), std::move(rules)};
}

Callable custom_gradient(std::function<WithGradient(Values)> body, SourceLocation place) {
  return [body = std::move(body), place](Values arguments) {
    if (!Level::any_open()) return body(std::move(arguments)).outputs;
    ForwardScope scope(describe("the custom gradient", place), types_of(arguments));
    const WithGradient result = body(scope.parameters());
    if (!result.rules) {
      throw Error(fmt::format("{} must return with_gradient(...)", scope.description()));
    }
    Traced whole = scope.finish(joined(result.outputs, result.rules->extra_results));
    return kCustom.bind(joined(std::move(arguments), std::move(whole.captures)),
                        make_attribute(whole.graph, *result.rules));
  };
}

}  // namespace felsen::ad
