#include "src/ad/ops/extents.h"

#include <fmt/format.h>

#include "src/ad/value_state.h"

namespace felsen::ad {

struct ExtentsAccess {
  static Extents make(const Shape& shape, Value witness) { return {shape, std::move(witness)}; }
  static const Value& witness(const Extents& extents) { return extents.witness_; }
};

namespace {

/// An axis of an operand or, if that is negative, a constant.
struct Pick {
  int operand;
  std::int64_t number;
};

const Primitive kExtents({
    .name = "extents",
    .infer =
        [](const Attribute& attribute, const Types& operands) {
          Shape shape{0};
          for (const auto [operand, number] : attribute.as<std::vector<Pick>>()) {
            shape.push_back(operand < 0 ? number
                                        : operands[operand].shape[static_cast<int>(number)]);
          }
          return Types{{DType::kBool, shape}};
        },
    .kernel = [](Launch& launch) { launch.allocate<std::int64_t>(); },
});

const Primitive kLength({
    .name = "length",
    .infer = [](const Attribute&, const Types&) { return Types{{DType::kI64, {}}}; },
    .kernel =
        [](Launch& launch) { launch.allocate<std::int64_t>()[0] = launch.operands[0].shape()[0]; },
});

}  // namespace

Extents::Extents(const Shape& shape) : shape_(shape) {
  if (!shape.is_static()) {
    throw Error(fmt::format("the shape {} is not known; use Extents::of", to_string(shape)));
  }
}

Extents::Extents(const Shape& shape, Value witness) : shape_(shape), witness_(std::move(witness)) {}

Extents Extents::of(const Value& x) {
  return x.shape().is_static() ? Extents(x.shape()) : extents_from(axes_of(x));
}

std::vector<Axis> axes_of(const Value& x, int begin) {
  std::vector<Axis> axes;
  for (int axis = begin; axis < x.rank(); ++axis) axes.push_back({x, axis});
  return axes;
}

Extents extents_from(const std::vector<Axis>& axes) {
  Shape shape;
  Values operands;
  std::vector<Pick> picks;
  for (const auto& [of, number] : axes) {
    const std::int64_t extent = of.defined() ? of.shape()[static_cast<int>(number)] : number;
    shape.push_back(extent);
    if (extent == kUnknown && of.defined()) {
      picks.push_back({static_cast<int>(operands.size()), number});
      operands.push_back(of);
    } else {
      picks.push_back({-1, extent});
    }
  }
  if (operands.empty()) return shape;
  return ExtentsAccess::make(shape, kExtents(std::move(operands), Attribute::of(std::move(picks))));
}

Extents rows_like(const Value& leader, const Value& row) {
  std::vector<Axis> axes = axes_of(row);
  axes.insert(axes.begin(), {leader, 0});
  return extents_from(axes);
}

Extents unflattened(const Shape& leading, const Value& x) {
  std::vector<Axis> axes = axes_of(x, 1);
  for (int axis = 0; axis < leading.rank(); ++axis) {
    axes.insert(axes.begin() + axis, {Value(), leading[axis]});
  }
  return extents_from(axes);
}

Values bind_with_type(const Primitive& primitive, Values operands, DType dtype,
                      const Extents& extents) {
  if (const Value& witness = ExtentsAccess::witness(extents); witness.defined()) {
    operands.push_back(witness);
  }
  return primitive.bind(std::move(operands), Attribute::of(Type{dtype, extents.shape()}));
}

Value bind_reshaping(const Primitive& primitive, Value x, const Extents& extents) {
  if (x.shape() == extents.shape() && x.shape().is_static()) return x;
  const DType dtype = x.dtype();
  return std::move(bind_with_type(primitive, values(std::move(x)), dtype, extents)[0]);
}

Type bound_type(const Attribute& attribute, const Types& operands, std::size_t operand_count) {
  Type type = attribute.as<Type>();
  if (operands.size() > operand_count) type.shape = operands.back().shape.slice(1);
  return type;
}

int checked_axis(int axis, int rank, const char* user, const Value& x) {
  if (axis < -rank || axis >= rank) {
    throw Error(fmt::format("{}({}): there is no axis {}", user, to_string(x.type()), axis));
  }
  return axis < 0 ? axis + rank : axis;
}

Value length(const Value& x) {
  const std::int64_t extent = x.shape()[checked_axis(0, x.rank(), "length", x)];
  return extent == kUnknown ? kLength({x}) : Value(extent);
}

}  // namespace felsen::ad
