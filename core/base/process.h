#pragma once

namespace ckptscope {

// Sets up signals and the allocator. Both programs call this first.
void PrepareProcess();

}  // namespace ckptscope
