#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <stop_token>

#include <absl/status/status.h>

namespace ckptscope {

// How far a job has come, in units of its own choice. Any thread may update or read it.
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

// What a long call is handed so that it can be watched and stopped. The default does neither.
struct Work {
  std::stop_token stop;
  Progress* progress = nullptr;

  absl::Status CheckNotCancelled() const {
    return stop.stop_requested() ? absl::CancelledError("cancelled") : absl::OkStatus();
  }
  void Expect(int64_t units) const {
    if (progress != nullptr) progress->Expect(units);
  }
  void Advance(int64_t units) const {
    if (progress != nullptr) progress->Advance(units);
  }
};

}  // namespace ckptscope
