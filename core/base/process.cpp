#include "core/base/process.h"

#include <csignal>
#include <cstdlib>

#include <absl/strings/numbers.h>

#include "core/base/platform.h"

namespace ckptscope {

void PrepareProcess() {
  // Exceeding the file size limit then fails the write, like a full disk, and does not kill us.
  std::signal(SIGXFSZ, SIG_IGN);
  TuneAllocator();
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
