#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <ctime>

#include <sys/stat.h>

namespace ckptscope {

// Every call that only some systems have. Each has a fallback that needs only POSIX, and the CMake
// option CKPTSCOPE_PORTABLE chooses those on Linux too.

// Where the system allows, it leaves out the cores that this process may not use.
int UsableCores();

timespec ModifiedTimeOf(const struct stat& info);

// Two connected sockets that no child process inherits. Returns false, with errno, on failure.
bool OpenSocketPair(std::array<int, 2>& ends);
// "NAME=value" for each variable, and then a null pointer.
char* const* WholeEnvironment();

// The rest only affect speed or memory, and their fallback is to do nothing.

void TuneAllocator();
// Gives freed memory back to the system. Each thread has its own heap, so other threads could not
// reuse it.
void ReleaseFreedMemory();
// Does nothing for a small block.
void AdviseHugePages(void* block, size_t bytes);

// Asks for a longer read-ahead.
void AdviseSequentialReads(int descriptor);
// Starts to write the bytes to the disk, and does not wait.
void StartWriteBack(int descriptor, int64_t offset, int64_t size);

}  // namespace ckptscope
