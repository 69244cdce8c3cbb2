#include "src/kernels/targets.h"

#include <hwy/targets.h>

#include <cstdint>
#include <cstdlib>

#include "src/support/fail.h"
#include "src/support/strings.h"

namespace felsen::kernels {
namespace {

const std::vector<std::int64_t>& usable_targets() {
  static const std::vector<std::int64_t> targets = hwy::SupportedAndGeneratedTargets();
  return targets;
}

std::string restrict_to(std::string_view name) {
  for (const std::int64_t target : usable_targets()) {
    if (!equal_ignoring_case(name, hwy::TargetName(target))) continue;
    hwy::SetSupportedTargetsForTest(target);
    return hwy::TargetName(target);
  }
  fail("FELSEN_SIMD is {}, but this processor has only {}", shown(name), join(simd_targets()));
}

std::string& current_target() {
  static std::string name = [] {
    const char* wanted = std::getenv("FELSEN_SIMD");
    return wanted && *wanted != '\0' ? restrict_to(wanted) : simd_targets().front();
  }();
  return name;
}

}  // namespace

std::vector<std::string> simd_targets() {
  std::vector<std::string> names;
  for (const std::int64_t target : usable_targets()) names.emplace_back(hwy::TargetName(target));
  return names;
}

const std::string& simd_target() { return current_target(); }

void use_simd_target(std::string_view name) {
  std::string& current = current_target();
  current = restrict_to(name);
}

}  // namespace felsen::kernels
