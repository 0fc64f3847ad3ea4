#pragma once

#include "core/storage/storage.h"

namespace ckptscope {

// This machine's file system, including anything mounted on it.
const Storage& LocalStorage();

// While it exists, a tiny read of a local file on this thread also fetches the bytes that follow,
// for the next reads. A system call costs more than the statistics of a small tensor.
class JoinedSmallReads {
 public:
  JoinedSmallReads();
  JoinedSmallReads(const JoinedSmallReads&) = delete;
  JoinedSmallReads& operator=(const JoinedSmallReads&) = delete;
  ~JoinedSmallReads();
};

}  // namespace ckptscope
