#pragma once

namespace ckptscope {

// Suits the allocator to streaming. For a program to call once, at its start.
void TuneAllocator();

}  // namespace ckptscope
