#include "src/kernels/scratch.h"

#include <hwy/aligned_allocator.h>
#include <sys/mman.h>

#include <memory>
#include <new>
#include <vector>

namespace felsen::kernels {
namespace {

struct Block {
  hwy::AlignedFreeUniquePtr<double[]> memory;
  std::size_t capacity = 0;
};

/// A repeated call asks for the same sizes in the same order, and so allocates nothing.
thread_local std::vector<Block> blocks;
thread_local std::size_t blocks_in_use = 0;

/// A block of a large tree reads from hundreds of tables at once, more than the address cache
/// holds.
void prefer_huge_pages([[maybe_unused]] void* memory, [[maybe_unused]] std::size_t bytes) {
#ifdef MADV_HUGEPAGE
  constexpr std::size_t kHugePage = std::size_t{2} << 20U;
  if (std::align(kHugePage, kHugePage, memory, bytes)) {
    madvise(memory, bytes / kHugePage * kHugePage, MADV_HUGEPAGE);
  }
#endif
}

double* next_block(std::size_t count) {
  if (blocks_in_use == blocks.size()) blocks.emplace_back();
  Block& block = blocks[blocks_in_use];
  if (block.capacity <= count) {
    const std::size_t capacity = count + count / 8 + 1;
    block = {};
    block.memory = hwy::AllocateAligned<double>(capacity);
    if (!block.memory) throw std::bad_alloc();
    block.capacity = capacity;
    prefer_huge_pages(block.memory.get(), capacity * sizeof(double));
  }
  ++blocks_in_use;
  return block.memory.get();
}

}  // namespace

Scratch::Scratch(bool has_tangents) : has_tangents_(has_tangents), first_block_(blocks_in_use) {}

Scratch::~Scratch() { blocks_in_use = first_block_; }

Out Scratch::take(std::size_t count) const {
  double* value = next_block(count);
  return {value, has_tangents_ ? next_block(count) : value};
}

Out Scratch::take_zeros(std::size_t count) const {
  const Out array = take(count);
  clear(array, count);
  return array;
}

}  // namespace felsen::kernels
