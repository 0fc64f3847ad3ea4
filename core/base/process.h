#pragma once

#include <string>
namespace ckptscope {

// Sets up signals and the allocator. Both programs call this first.
void PrepareProcess();

// Gives freed memory back to the system. Each thread has its own heap, so other threads could not
// reuse it.
void ReleaseFreedMemory();

// Empty if it is not set.
std::string EnvironmentVariable(const char* name);
// `otherwise` unless the variable is set to a number that is not negative.
double NumberInEnvironment(const char* name, double otherwise);

}  // namespace ckptscope
