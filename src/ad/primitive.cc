#include "felsen/ad/primitive.h"

#include <fmt/format.h>

#include <map>
#include <mutex>

#include "src/ad/level.h"
#include "src/ad/ops/derivatives.h"

namespace felsen::ad {
namespace {

struct Registry {
  std::mutex mutex;
  std::map<std::string, const Primitive*> by_name;
};

Registry& registry() {
  static Registry instance;
  return instance;
}

}  // namespace

Values Call::run() { return primitive->bind(std::move(operands), attribute); }

Value Call::with(Values others) const { return (*primitive)(std::move(others), attribute); }

template <class T>
std::span<T> Launch::allocate(std::size_t result) {
  const Type& type = types[result];
  if (!type.shape.is_static() || is_differentiable(type) != std::is_same_v<T, double>) {
    throw Error(fmt::format("a kernel cannot allocate {} in this way", to_string(type)));
  }
  results[result] = uninitialized(type);
  return {elements<T>(results[result]), static_cast<std::size_t>(type.shape.size())};
}
template std::span<double> Launch::allocate(std::size_t);
template std::span<std::int64_t> Launch::allocate(std::size_t);

void Cotangents::add(std::size_t operand, Value cotangent) {
  accumulate(inputs.at(operand), std::move(cotangent));
}

Primitive::Primitive(Rules rules) : rules_(std::move(rules)) {
  if (rules_.name.empty() || !rules_.infer || !rules_.kernel) {
    throw Error(fmt::format("the primitive '{}' needs a name, infer and kernel", rules_.name));
  }
  if (!rules_.jvp != !rules_.vjp) {
    throw Error(fmt::format("the primitive '{}' needs both jvp and vjp, or neither", rules_.name));
  }
  const std::scoped_lock lock(registry().mutex);
  if (!registry().by_name.emplace(rules_.name, this).second) {
    throw Error(fmt::format("there is already a primitive named '{}'", rules_.name));
  }
}

Primitive::~Primitive() {
  const std::scoped_lock lock(registry().mutex);
  registry().by_name.erase(rules_.name);
}

Values Primitive::bind(Values operands, Attribute attribute) const {
  for (std::size_t i = 0; i < operands.size(); ++i) {
    if (!operands[i].defined()) {
      throw Error(fmt::format("{}: operand {} is an empty Value", rules_.name, i));
    }
  }
  return Level::dispatch({this, std::move(operands), std::move(attribute)});
}

Value Primitive::operator()(Values operands, Attribute attribute) const {
  return std::move(bind(std::move(operands), std::move(attribute)).at(0));
}

std::vector<const Primitive*> registered_primitives() {
  const std::scoped_lock lock(registry().mutex);
  std::vector<const Primitive*> all;
  for (const auto& [name, primitive] : registry().by_name) all.push_back(primitive);
  return all;
}

}  // namespace felsen::ad
