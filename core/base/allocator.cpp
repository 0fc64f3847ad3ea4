#include "core/base/allocator.h"

#include <malloc.h>

namespace ckptscope {

// A chunk's buffers are kept: faulting them in anew doubles a cast's time. Anything larger, such as
// an outdated list of tensors, goes back to the system.
void TuneAllocator() {
#ifdef __GLIBC__
  mallopt(M_MMAP_THRESHOLD, 4 << 20);
  mallopt(M_TRIM_THRESHOLD, 8 << 20);
#endif
}

}  // namespace ckptscope
