#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <stop_token>

#include <absl/status/status.h>

#include "core/base/job_scope.h"

namespace ckptscope {

// A job's progress, in units that the job chooses. Thread-safe.
class Progress {
 public:
  void Expect(int64_t units) { total_.fetch_add(units, std::memory_order_relaxed); }
  void Advance(int64_t units) { done_.fetch_add(units, std::memory_order_relaxed); }

  int64_t done() const { return done_.load(std::memory_order_relaxed); }
  int64_t total() const { return total_.load(std::memory_order_relaxed); }
  double Fraction() const {
    const int64_t all = total();
    return all > 0 ? std::min(1.0, static_cast<double>(done()) / static_cast<double>(all)) : 0.0;
  }

 private:
  std::atomic<int64_t> done_ = 0;
  std::atomic<int64_t> total_ = 0;
};

// Passed to a long call for progress reporting and cancellation. The default does neither.
struct Work {
  std::stop_token stop;
  Progress* progress = nullptr;

  // A failed storage ends the job too.
  absl::Status CheckNotCancelled() const {
    return stop.stop_requested() ? absl::CancelledError("cancelled") : FailureOfJob();
  }
  void Expect(int64_t units) const {
    if (progress != nullptr) progress->Expect(units);
  }
  void Advance(int64_t units) const {
    if (progress != nullptr) progress->Advance(units);
  }
};

}  // namespace ckptscope
