#include "core/base/large_arrays.h"

#include <memory>

#include <sys/mman.h>

namespace ckptscope {

void AdviseHugePages(void* block, size_t bytes) {
  constexpr size_t kHugePage = 2 << 20;
  // Only whole huge pages within the block, so that its neighbours do not grow.
  if (bytes >= 2 * kHugePage && std::align(kHugePage, kHugePage, block, bytes) != nullptr)
    madvise(block, bytes / kHugePage * kHugePage, MADV_HUGEPAGE);
}

}  // namespace ckptscope
