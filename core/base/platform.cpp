#include "core/base/platform.h"

#include <algorithm>
#include <memory>
#include <thread>

#include <fcntl.h>
#include <sys/socket.h>

#if defined(__linux__) && !defined(CKPTSCOPE_PORTABLE)
#define CKPTSCOPE_HAS_LINUX
#include <sched.h>
#include <sys/mman.h>
#ifdef __GLIBC__
#define CKPTSCOPE_HAS_GLIBC
#include <malloc.h>
#endif
#endif

extern "C" char** environ;  // NOLINT: POSIX has it, but puts it in no header.

namespace ckptscope {

int UsableCores() {
#ifdef CKPTSCOPE_HAS_LINUX
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof cores, &cores) == 0) return CPU_COUNT(&cores);
#endif
  return static_cast<int>(std::max(1U, std::thread::hardware_concurrency()));
}

timespec ModifiedTimeOf(const struct stat& info) {
#ifdef __APPLE__
  return info.st_mtimespec;
#else
  return info.st_mtim;
#endif
}

bool OpenSocketPair(std::array<int, 2>& ends) {
#ifdef CKPTSCOPE_HAS_LINUX
  return socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0;
#else
  if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()) != 0) return false;
  for (const int end : ends) fcntl(end, F_SETFD, FD_CLOEXEC);
  return true;
#endif
}

char* const* WholeEnvironment() { return environ; }

void TuneAllocator() {
#ifdef CKPTSCOPE_HAS_GLIBC
  // Keep chunk-sized buffers in the heap: faulting them in again doubles a cast's time. Anything
  // larger, such as an outdated list of tensors, is returned to the system.
  mallopt(M_MMAP_THRESHOLD, 4 << 20);
  mallopt(M_TRIM_THRESHOLD, 8 << 20);
#endif
}

void ReleaseFreedMemory() {
#ifdef CKPTSCOPE_HAS_GLIBC
  malloc_trim(0);
#endif
}

void AdviseHugePages([[maybe_unused]] void* block, [[maybe_unused]] size_t bytes) {
#ifdef CKPTSCOPE_HAS_LINUX
  constexpr size_t kHugePage = 2 << 20;
  // Only whole huge pages within the block, so that its neighbours do not grow.
  if (bytes >= 2 * kHugePage && std::align(kHugePage, kHugePage, block, bytes) != nullptr)
    madvise(block, bytes / kHugePage * kHugePage, MADV_HUGEPAGE);
#endif
}

void AdviseSequentialReads([[maybe_unused]] int descriptor) {
#ifdef CKPTSCOPE_HAS_LINUX
  posix_fadvise(descriptor, 0, 0, POSIX_FADV_SEQUENTIAL);
#endif
}

void StartWriteBack([[maybe_unused]] int descriptor, [[maybe_unused]] int64_t offset,
                    [[maybe_unused]] int64_t size) {
#ifdef CKPTSCOPE_HAS_LINUX
  sync_file_range(descriptor, offset, size, SYNC_FILE_RANGE_WRITE);
#endif
}

}  // namespace ckptscope
