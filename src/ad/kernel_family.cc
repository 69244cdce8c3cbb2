#include "src/ad/kernel_family.h"

#include "src/ad/forward.h"
#include "src/ad/lists.h"
#include "src/ad/ops/derivatives.h"
#include "src/ad/value_state.h"

namespace felsen::ad {
namespace {

/// The operands of a primitive are the operation's; then, in reverse, the seed; then, with
/// tangents, one for each of those that is real. Tangents follow the results likewise.
struct Signature {
  Attribute attribute;
  /// For the operation's operands and the seed.
  Mask is_real;
  /// Empty, except in reverse.
  Mask wanted;

  std::size_t operand_count() const { return is_real.size() - (wanted.empty() ? 0 : 1); }
};

Attribute signature_of(const Values& operands, const Attribute& attribute, const Mask& wanted) {
  Mask is_real;
  for (const Value& x : operands) is_real.push_back(x.dtype() == DType::kF64);
  return Attribute::of(Signature{attribute, std::move(is_real), wanted});
}

}  // namespace

KernelFamily::KernelFamily(Operation operation)
    : operation_(std::move(operation)),
      value_(make_rules(false, false)),
      jvp_(make_rules(false, true)),
      vjp_(make_rules(true, false)),
      vjp_jvp_(make_rules(true, true)) {}

Value KernelFamily::operator()(Values operands, const Attribute& attribute) const {
  Attribute signature = signature_of(operands, attribute, {});
  return value_(std::move(operands), std::move(signature));
}

Values KernelFamily::vjp(Values operands, Value seed, const Mask& wanted,
                         const Attribute& attribute) const {
  operands.push_back(std::move(seed));
  Attribute signature = signature_of(operands, attribute, wanted);
  Mask returned = wanted;
  if (operation_.vjp_yields_result) returned.push_back(true);
  return unpacked(vjp_.bind(std::move(operands), std::move(signature)), returned);
}

Values KernelFamily::define(bool is_reverse, const Attribute& attribute, Values operands) const {
  const auto& signature = attribute.as<Signature>();
  const auto f = [&](Values xs) {
    return Values{operation_.definition(signature.attribute, std::move(xs))};
  };
  if (!is_reverse) return f(std::move(operands));
  const Values seed = split_off(operands, signature.operand_count());
  const VjpResult forward = ad::vjp(f, std::move(operands));
  Values results = packed(forward.pullback(seed), signature.wanted);
  if (operation_.vjp_yields_result) results.push_back(forward.outputs[0]);
  return results;
}

void KernelFamily::launch(bool is_reverse, bool has_tangents, Launch& launch) const {
  const auto& signature = launch.attribute.as<Signature>();
  const std::size_t count = signature.operand_count();
  KernelPass pass{signature.attribute, launch.operands.first(count), has_tangents};

  std::size_t next_tangent = signature.is_real.size();
  for (std::size_t i = 0; i < signature.is_real.size(); ++i) {
    DualPointer<const double> input;
    if (signature.is_real[i]) {
      input = {launch.operands[i].doubles().data(),
               launch.operands[has_tangents ? next_tangent++ : i].doubles().data()};
    }
    (i < count ? pass.inputs.emplace_back() : pass.seed) = input;
  }

  std::size_t next_result = 0;
  const auto result = [&] {
    const std::size_t i = next_result++;
    double* value = launch.allocate(i).data();
    return DualPointer<double>{
        value, has_tangents ? launch.allocate(i + launch.results.size() / 2).data() : value};
  };
  for (std::size_t i = 0; is_reverse && i < count; ++i) {
    pass.cotangents.push_back(signature.wanted[i] ? result() : DualPointer<double>());
  }
  if (!is_reverse || operation_.vjp_yields_result) pass.result = result();
  operation_.kernel(pass);
}

Rules KernelFamily::make_rules(bool is_reverse, bool has_tangents) const {
  Rules rules{operation_.name + (is_reverse ? "_vjp" : "") + (has_tangents ? "_jvp" : "")};
  rules.infer = [=, this](const Attribute& attribute, Types operands) {
    const auto& signature = attribute.as<Signature>();
    operands.resize(signature.operand_count());
    const Type result = operation_.infer(signature.attribute, operands);
    Types types;
    for (int copy = 0; copy < (has_tangents ? 2 : 1); ++copy) {
      for (std::size_t i = 0; i < signature.wanted.size(); ++i) {
        if (signature.wanted[i]) types.push_back(operands[i]);
      }
      if (!is_reverse || operation_.vjp_yields_result) types.push_back(result);
    }
    return types;
  };
  rules.kernel = [=, this](Launch& call) { launch(is_reverse, has_tangents, call); };

  if (has_tangents) {
    return with_definition(std::move(rules), [=, this](const Attribute& attribute, Values all) {
      Duals given = unpack_duals(std::move(all), attribute.as<Signature>().is_real);
      Duals results = jvp([&](Values xs) { return define(is_reverse, attribute, std::move(xs)); },
                          std::move(given.primals), std::move(given.tangents));
      return joined(std::move(results.primals), std::move(results.tangents));
    });
  }
  rules.jvp = [=, this](Call call, Values tangents) {
    const Mask& is_real = call.attribute.as<Signature>().is_real;
    tangents = Zeros(call.operands, is_real).fill(std::move(tangents));
    Values results =
        (is_reverse ? vjp_jvp_ : jvp_)
            .bind(joined(std::move(call.operands), std::move(tangents)), call.attribute);
    const Mask all(results.size() / 2, true);
    return unpack_duals(std::move(results), all);
  };
  if (!is_reverse) {
    rules.vjp = [this](Call call, const Mask& active) {
      auto pullback = [this, active, operands = call.operands,
                       attribute = call.attribute.as<Signature>().attribute](Cotangents& sums) {
        Values terms = vjp(operands, std::move(sums.outputs[0]), active, attribute);
        for (std::size_t i = 0; i < active.size(); ++i) sums.add(i, std::move(terms[i]));
      };
      return Recorded{call.run(), std::move(pullback), {}};
    };
  }
  return with_definition(std::move(rules), [=, this](const Attribute& attribute, Values all) {
    return define(is_reverse, attribute, std::move(all));
  });
}

}  // namespace felsen::ad
