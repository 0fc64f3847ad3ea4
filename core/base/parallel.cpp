#include "core/base/parallel.h"

#include <algorithm>
#include <condition_variable>
#include <exception>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <ranges>
#include <system_error>
#include <thread>
#include <vector>

#include "core/base/job_scope.h"
#include "core/base/per_process.h"
#include "core/base/platform.h"

namespace ckptscope {
namespace {

// One call of ParallelFor. The counters are guarded by the pool's mutex.
struct Loop {
  absl::FunctionRef<void(size_t)> body;
  size_t count;
  const Loop* parent;
  JobState* job = JobScope::Current();
  size_t started = 0;
  size_t finished = 0;
  std::exception_ptr exception;  // The first.

  bool IsWithin(const Loop* other) const {
    const Loop* loop = this;
    while (loop != nullptr && loop != other) loop = loop->parent;
    return loop == other;
  }
};

thread_local const Loop* running_loop = nullptr;

class ThreadPool {
 public:
  explicit ThreadPool(int thread_count) {
    helpers_.reserve(thread_count);
    try {
      for (int i = 1; i < thread_count; ++i) helpers_.emplace_back([this] { Help(); });
    } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch)
      // The system gives no more threads, so those that it gave do the work.
    }
  }
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  ~ThreadPool() {
    const std::scoped_lock lock(mutex_);
    closing_ = true;
    changed_.notify_all();
  }

  int thread_count() const { return static_cast<int>(helpers_.size()) + 1; }

  void Run(Loop& loop) {
    std::unique_lock lock(mutex_);
    open_loops_.push_back(&loop);
    changed_.notify_all();
    // The caller helps only within its own loop; unrelated work could keep it for minutes.
    while (loop.finished < loop.count) RunOneOrWait(lock, &loop);
  }

 private:
  void Help() {
    std::unique_lock lock(mutex_);
    while (!closing_) RunOneOrWait(lock, nullptr);
  }

  void RunOneOrWait(std::unique_lock<std::mutex>& lock, const Loop* within) {
    const auto newest = std::ranges::find_if(
        std::views::reverse(open_loops_), [&](const Loop* loop) { return loop->IsWithin(within); });
    if (newest == open_loops_.rend()) {
      changed_.wait(lock);
      return;
    }
    Loop& loop = **newest;
    const size_t item = loop.started++;
    if (loop.started == loop.count) std::erase(open_loops_, &loop);

    lock.unlock();
    const Loop* outer = std::exchange(running_loop, &loop);
    std::exception_ptr exception;
    try {
      std::optional<JobScope> scope;
      if (loop.job != JobScope::Current()) scope.emplace(loop.job);
      loop.body(item);
    } catch (...) {
      exception = std::current_exception();
    }
    running_loop = outer;
    lock.lock();
    if (!loop.exception) loop.exception = exception;

    if (++loop.finished == loop.count) changed_.notify_all();
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<Loop*> open_loops_;  // Those with items yet to start, oldest first.
  bool closing_ = false;
  std::vector<std::jthread> helpers_;  // Last, so that they are joined first.
};

int chosen_thread_count = 0;

std::unique_ptr<ThreadPool> NewPool() {
  return std::make_unique<ThreadPool>(chosen_thread_count > 0 ? chosen_thread_count
                                                              : UsableCores());
}

std::unique_ptr<ThreadPool>& Pool() {
  struct Holder {
    std::unique_ptr<ThreadPool> pool = NewPool();
  };
  return PerProcess<Holder>().pool;
}

}  // namespace

int ThreadCount() { return Pool()->thread_count(); }

void SetThreadCount(int count) {
  chosen_thread_count = count;
  Pool() = NewPool();
}

void ParallelFor(size_t count, absl::FunctionRef<void(size_t)> body) {
  if (count == 1) body(0);
  if (count <= 1) return;
  Loop loop{.body = body, .count = count, .parent = running_loop};
  Pool()->Run(loop);
  if (loop.exception) std::rethrow_exception(loop.exception);
}

absl::Status ParallelReduce(size_t count, absl::FunctionRef<absl::StatusOr<MergeStep>(size_t)> body,
                            size_t most_pending) {
  if (count == 1) {
    CKPT_ASSIGN_OR_RETURN(const MergeStep merge, body(0));
    merge();
    return absl::OkStatus();
  }
  // Items are handed out in rounds, so that an error or a cancel ends even an endless job at once.
  constexpr size_t kRound = 4096;
  if (most_pending == 0) most_pending = 4 * static_cast<size_t>(ThreadCount());

  std::mutex mutex;
  std::condition_variable merged_more;
  std::map<size_t, absl::StatusOr<MergeStep>> pending;
  size_t merged = 0;
  absl::Status status;

  const auto run = [&](size_t item) {
    std::unique_lock lock(mutex);
    merged_more.wait(lock, [&] { return item < merged + most_pending || !status.ok(); });
    if (!status.ok()) return;
    lock.unlock();
    absl::StatusOr<MergeStep> step = body(item);
    lock.lock();
    pending.emplace(item, std::move(step));
    while (status.ok() && !pending.empty() && pending.begin()->first == merged) {
      const auto next = pending.extract(pending.begin());
      status = next.mapped().status();
      if (status.ok()) (*next.mapped())();
      ++merged;
    }
    merged_more.notify_all();
  };
  for (size_t first = 0; first < count && status.ok(); first += kRound) {
    ParallelFor(std::min(kRound, count - first), [&](size_t i) {
      try {
        run(first + i);
      } catch (...) {
        // Or later items would wait for this one for ever.
        const std::scoped_lock lock(mutex);
        status = absl::AbortedError({});
        merged_more.notify_all();
        throw;
      }
    });
  }
  return status;
}

}  // namespace ckptscope
