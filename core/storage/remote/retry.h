#pragma once

#include <chrono>
#include <optional>
#include <stop_token>

#include <absl/functional/function_ref.h>

#include "core/base/status.h"
#include "core/storage/address.h"

namespace ckptscope {

struct Attempt {
  absl::Status status;                       // Only kUnavailable is tried again.
  std::optional<std::chrono::seconds> wait;  // If the server names one.
  bool made_progress = false;                // It then does not count as a try.
};

// Repeats `attempt` while it meets passing faults, with a longer wait each time.
absl::Status WithRetries(const std::stop_token& stop, absl::FunctionRef<Attempt()> attempt);

// How long a connection may go without a byte.
std::chrono::steady_clock::duration StallLimit();

// The error for a file that is no longer the version that was opened.
absl::Status HasChanged(const Address& file);

// Adds to DownloadedBytes.
void CountDownload(int64_t bytes);

}  // namespace ckptscope
