// Which instruction sets the kernels are compiled for, and which one runs.
// Include it before any header of Highway.
#pragma once

#include <string>
#include <string_view>
#include <vector>

// Vectors of unknown size cannot be members of a struct, and the rest add nothing for doubles.
#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)

namespace felsen::kernels {

/// Those that this processor runs, best first.
std::vector<std::string> simd_targets();

/// The one in use: the best, unless the environment variable FELSEN_SIMD names another.
const std::string& simd_target();

/// Changes it, while no kernel runs. Throws `InputError` if the name is not among `simd_targets`.
void use_simd_target(std::string_view name);

}  // namespace felsen::kernels
