#include "core/base/process.h"

#include <csignal>
#include <cstdlib>

#include <absl/strings/numbers.h>
#include <malloc.h>

namespace ckptscope {

void PrepareProcess() {
  // Exceeding the file size limit then fails the write, like a full disk, and does not kill us.
  std::signal(SIGXFSZ, SIG_IGN);
#ifdef __GLIBC__
  // Keep chunk-sized buffers in the heap: faulting them in again doubles a cast's time. Anything
  // larger, such as an outdated list of tensors, is returned to the system.
  mallopt(M_MMAP_THRESHOLD, 4 << 20);
  mallopt(M_TRIM_THRESHOLD, 8 << 20);
#endif
}

void ReleaseFreedMemory() {
#ifdef __GLIBC__
  malloc_trim(0);
#endif
}

std::string EnvironmentVariable(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): we never set one.
  return value != nullptr ? value : "";
}

double NumberInEnvironment(const char* name, double otherwise) {
  constexpr double kLargest = 1e9;
  double number = 0;
  return absl::SimpleAtod(EnvironmentVariable(name), &number) && number >= 0
             ? std::min(number, kLargest)
             : otherwise;
}

}  // namespace ckptscope
