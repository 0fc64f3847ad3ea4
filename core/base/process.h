#pragma once

#include <string>

namespace ckptscope {

// Sets up signals and the allocator. Both programs call this first.
void PrepareProcess();

// Empty if it is not set.
std::string EnvironmentVariable(const char* name);
// `otherwise` unless the variable is set to a number that is not negative.
double NumberInEnvironment(const char* name, double otherwise);

}  // namespace ckptscope
