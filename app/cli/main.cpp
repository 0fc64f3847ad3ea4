#include <iostream>

#include <malloc.h>
#include <unistd.h>

#include "app/cli/command_line.h"
#include "app/cli/interruption.h"

int main(int argc, char** argv) {
#ifdef __GLIBC__
  // Or each chunk's buffers go back to the system and fault in again, which doubles a cast's time.
  mallopt(M_MMAP_THRESHOLD, 16 << 20);
  mallopt(M_TRIM_THRESHOLD, 32 << 20);
#endif
  std::ios::sync_with_stdio(false);
  ckptscope::cli::Console console(std::cout, std::cerr, isatty(STDERR_FILENO) != 0);
  const ckptscope::cli::Exit exit =
      ckptscope::cli::RunCommandLine({argv + 1, argv + argc}, console);
  ckptscope::cli::Interruption::DieIfInterrupted();
  return static_cast<int>(exit);
}
