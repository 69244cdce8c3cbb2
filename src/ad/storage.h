// Memory for tensors.
#pragma once

#include <cstddef>
#include <memory>

namespace felsen::ad {

/// Every element type takes eight bytes, so moving data needs no dispatch on it.
inline constexpr std::size_t kElementBytes = 8;

/// Uninitialised, and aligned to a cache line if large. Large buffers return to a per-thread pool,
/// since faulting in fresh pages costs more than most operations on them.
std::shared_ptr<void> allocate_buffer(std::size_t bytes);

/// Zeros that must not be written, in constant amortised time.
std::shared_ptr<void> shared_zeros(std::size_t bytes);

/// The bytes of tensors that this thread has written, copies included.
std::size_t& bytes_written();

}  // namespace felsen::ad
