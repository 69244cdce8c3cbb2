#include "src/ad/storage.h"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <new>
#include <unordered_map>
#include <vector>

namespace felsen::ad {
namespace {

constexpr std::size_t kSmallestPooled = 1024;
constexpr std::size_t kMostPooledBytes = std::size_t{256} << 20;
constexpr std::align_val_t kCacheLine{64};

/// Values in static storage may be destroyed after their thread's pool.
thread_local bool pool_is_gone = false;

class Pool {
 public:
  Pool() = default;
  Pool(const Pool&) = delete;
  Pool& operator=(const Pool&) = delete;
  ~Pool() {
    pool_is_gone = true;
    clear();
  }

  void* take(std::size_t bytes) {
    std::vector<void*>& list = free_[bytes];
    if (list.empty()) return nullptr;
    void* buffer = list.back();
    list.pop_back();
    held_ -= bytes;
    return buffer;
  }

  void give(void* buffer, std::size_t bytes) {
    if (held_ + bytes > kMostPooledBytes) clear();
    free_[bytes].push_back(buffer);
    held_ += bytes;
  }

 private:
  void clear() {
    for (const auto& [bytes, list] : free_) {
      for (void* buffer : list) ::operator delete(buffer, kCacheLine);
    }
    free_.clear();
    held_ = 0;
  }

  std::unordered_map<std::size_t, std::vector<void*>> free_;
  std::size_t held_ = 0;
};

Pool* pool_for(std::size_t bytes) {
  if (pool_is_gone || bytes > kMostPooledBytes) return nullptr;
  thread_local Pool pool;
  return &pool;
}

/// Rounds up by at most an eighth, so that similar sizes share buffers.
std::size_t size_class(std::size_t bytes) {
  const std::size_t step = std::bit_floor(bytes) / 8;
  return (bytes + step - 1) / step * step;
}

}  // namespace

std::shared_ptr<void> allocate_buffer(std::size_t bytes) {
  if (bytes < kSmallestPooled) {
    return {::operator new(bytes), [](void* buffer) { ::operator delete(buffer); }};
  }
  bytes = size_class(bytes);
  Pool* pool = pool_for(bytes);
  void* reused = pool ? pool->take(bytes) : nullptr;
  return {reused ? reused : ::operator new(bytes, kCacheLine), [bytes](void* buffer) {
            if (Pool* owner = pool_for(bytes)) {
              owner->give(buffer, bytes);
            } else {
              ::operator delete(buffer, kCacheLine);
            }
          }};
}

std::shared_ptr<void> shared_zeros(std::size_t bytes) {
  thread_local std::shared_ptr<void> zeros;
  thread_local std::size_t capacity = 0;
  if (bytes > capacity) {
    // calloc maps pages that take no memory until they are written, which these never are.
    const std::size_t wanted = std::max(bytes, 2 * capacity);
    void* memory = std::calloc(wanted, 1);
    if (!memory) throw std::bad_alloc();
    zeros.reset(memory, std::free);
    capacity = wanted;
  }
  return zeros;
}

std::size_t& bytes_written() {
  thread_local std::size_t count = 0;
  return count;
}

}  // namespace felsen::ad
