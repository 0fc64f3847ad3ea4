#include <cstdlib>
#include <iostream>

#include <unistd.h>

#include "app/cli/command_line.h"
#include "app/cli/interruption.h"
#include "core/analysis/statistics/kernels.h"
#include "core/base/process.h"

int main(int argc, char** argv) {
  ckptscope::PrepareProcess();
  if (ckptscope::NumberInEnvironment("CKPT_NO_AVX512", 0) > 0) ckptscope::LimitVectorsToAvx2();
  std::ios::sync_with_stdio(false);
  ckptscope::cli::Console console(std::cout, std::cerr, isatty(STDERR_FILENO) != 0);
  const ckptscope::cli::Exit exit =
      ckptscope::cli::RunCommandLine({argv + 1, argv + argc}, console);
  ckptscope::cli::Interruption::DieIfInterrupted();
  // Unlike returning, this does not free what the console keeps.
  std::exit(static_cast<int>(exit));  // NOLINT(concurrency-mt-unsafe): all work has ended.
}
