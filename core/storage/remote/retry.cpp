#include "core/storage/remote/retry.h"

#include <atomic>
#include <condition_variable>
#include <random>

#include <fmt/format.h>

#include "core/base/process.h"
#include "core/base/text.h"
#include "core/storage/storage.h"

namespace ckptscope {
namespace {

std::atomic<int64_t> downloaded_bytes = 0;

}  // namespace

absl::Status WithRetries(const std::stop_token& stop, absl::FunctionRef<Attempt()> attempt) {
  using Seconds = std::chrono::duration<double>;
  constexpr Seconds kFirstWait(0.2);
  constexpr Seconds kLongestWait(300);
  const double most_tries = NumberInEnvironment("CKPT_REMOTE_TRIES", 6);
  std::random_device random;
  std::mutex mutex;
  std::unique_lock lock(mutex);
  for (int tries = 1; !stop.stop_requested(); ++tries) {
    const Attempt last = attempt();
    if (!absl::IsUnavailable(last.status)) return last.status;
    if (last.made_progress) tries = 0;
    if (tries >= most_tries)
      return absl::UnavailableError(
          fmt::format("{} (tried {})", MessageOf(last.status), Counted(tries, "time")));
    const Seconds wait = last.wait ? *last.wait
                                   : kFirstWait * std::exp2(tries - 1) *
                                         std::uniform_real_distribution(0.75, 1.25)(random);
    std::condition_variable_any().wait_for(lock, stop, std::min(wait, kLongestWait),
                                           [] { return false; });
  }
  return absl::CancelledError("cancelled");
}

std::chrono::steady_clock::duration StallLimit() {
  return std::chrono::duration_cast<std::chrono::steady_clock::duration>(
      std::chrono::duration<double>(NumberInEnvironment("CKPT_REMOTE_TIMEOUT", 30)));
}

absl::Status HasChanged(const Address& file) {
  return absl::AbortedError(file.text() + " has changed since it was opened; open it again");
}

void CountDownload(int64_t bytes) { downloaded_bytes += bytes; }

int64_t DownloadedBytes() { return downloaded_bytes; }

}  // namespace ckptscope
