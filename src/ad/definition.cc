#include <algorithm>

#include "felsen/ad/primitive.h"
#include "src/ad/forward.h"
#include "src/ad/reverse.h"
#include "src/ad/scope.h"

namespace felsen::ad {

Rules with_definition(Rules rules,
                      const std::function<Values(const Attribute&, Values)>& definition) {
  const auto bound = [definition](const Attribute& attribute) -> Callable {
    return [=](Values operands) { return definition(attribute, std::move(operands)); };
  };
  if (!rules.infer) {
    rules.infer = [bound, name = rules.name](const Attribute& attribute, const Types& operands) {
      return trace("the definition of " + name, operands, bound(attribute)).graph->result_types();
    };
  }
  if (!rules.kernel) {
    rules.kernel = [definition](Launch& launch) {
      Values operands;
      std::ranges::move(launch.operands, std::back_inserter(operands));
      Values results = definition(launch.attribute, std::move(operands));
      results.resize(launch.results.size());
      std::ranges::move(results, launch.results.begin());
    };
  }
  if (!rules.jvp) {
    rules.jvp = [bound](Call call, Values tangents) {
      return push_forward(bound(call.attribute), std::move(call.operands), std::move(tangents));
    };
  }
  if (!rules.vjp) {
    rules.vjp = [bound](Call call, const Mask& active) {
      return record(bound(call.attribute), std::move(call.operands), active);
    };
  }
  return rules;
}

}  // namespace felsen::ad
