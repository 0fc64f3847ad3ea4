#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>

#include <absl/functional/function_ref.h>

#include "core/base/status.h"

namespace ckptscope {

// The pool is our own. oneTBB 2021.8 is as fast, but a command then fails where the system refuses
// a thread, as in a container with a limit on processes. It also has no static library.

// The threads that work at once, the caller included. By default, the cores this process may use.
int ThreadCount();

// Must not be called while parallel work runs. Zero restores the default. If the system
// refuses that many threads, there are fewer.
void SetThreadCount(int count);

// Calls `body` for 0 to `count` - 1 on every core and returns when all are done. Items start in
// order. Calls may nest and may come from several threads; idle threads help the newest first, so
// what the user has just asked for overtakes background work. An exception on any thread is
// thrown again on the caller's.
void ParallelFor(size_t count, absl::FunctionRef<void(size_t)> body);

constexpr size_t kItemsInBatch = 4096;

// For items that are too quick to be handed out one at a time.
void ParallelForMany(size_t count, auto body, size_t batch_size = kItemsInBatch) {
  ParallelFor((count + batch_size - 1) / batch_size, [&](size_t batch) {
    const size_t end = std::min(count, (batch + 1) * batch_size);
    for (size_t i = batch * batch_size; i < end; ++i) body(i);
  });
}

// Runs two independent jobs at once.
inline void InParallel(absl::FunctionRef<void()> first, absl::FunctionRef<void()> second) {
  ParallelFor(2, [&](size_t job) { job == 0 ? first() : second(); });
}

// Adds one item's partial result to the whole.
using MergeStep = std::function<void()>;

// Runs `body` in parallel, and the steps that it returns one at a time in item order, so that
// floating-point results do not depend on the thread count. Few steps are pending at any time.
// Stops at the first error in item order, and returns it.
// If `most_pending` is not zero, no more items than that are started and not yet merged.
absl::Status ParallelReduce(size_t count, absl::FunctionRef<absl::StatusOr<MergeStep>(size_t)> body,
                            size_t most_pending = 0);

}  // namespace ckptscope
