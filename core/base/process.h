#pragma once

namespace ckptscope {

// Sets up signals and the allocator. Both programs call this first.
void PrepareProcess();

// Gives freed memory back to the system. Each thread has its own heap, so other threads could not
// reuse it.
void ReleaseFreedMemory();

}  // namespace ckptscope
