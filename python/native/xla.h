// A handler for XLA's foreign function interface, so that compiled JAX calls no Python.
#pragma once

#include <cstdint>
#include <memory>

#include "python/native/flat_function.h"

namespace felsen::python {

/// Its operands are the topologies as int32, the points and any directions, as float32 or float64.
/// Its attributes are `order` and `function`.
void* xla_handler();

/// The number by which that finds the function, for as long as the function lives.
std::int64_t register_for_xla(const std::shared_ptr<const FlatFunction>& function);

}  // namespace felsen::python
