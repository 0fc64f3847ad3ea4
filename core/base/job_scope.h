#pragma once

#include <any>
#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <stop_token>

#include <absl/status/status.h>

namespace ckptscope {

// What all the threads of one command, job or call share. Reading a remote file can wait and fail
// far below any Work, even inside a library, so the job is known to its threads instead.
class JobState {
 public:
  std::stop_token stop() const { return stop_.get_token(); }

  // Records that a storage failed, and returns `why`. Results of the job then cannot be trusted,
  // since a file that could not be read may have been taken for absent or damaged.
  absl::Status Fail(absl::Status why);
  // The first failure.
  absl::Status failure() const;
  absl::Status TakeFailure();

  // The storages keep here what they have learnt during the job.
  template <typename Notes>
  Notes& notes() {
    const std::scoped_lock lock(mutex_);
    if (!notes_.has_value()) notes_ = std::make_shared<Notes>();
    return *std::any_cast<std::shared_ptr<Notes>>(notes_);
  }

 private:
  friend class JobScope;

  std::stop_source stop_;
  mutable std::mutex mutex_;
  std::atomic<bool> has_failed_ = false;
  absl::Status failure_;
  std::any notes_;
};

// While it exists, this thread works for a job: the one that it already works for, or a new one.
// The thread pool carries the job over to its helpers.
class JobScope {
 public:
  // `stop` also stops the job.
  explicit JobScope(const std::stop_token& stop = {}) : JobScope(Current(), stop) {}
  // Joins another thread's job, if that is not null.
  explicit JobScope(JobState* job, const std::stop_token& stop = {});
  JobScope(const JobScope&) = delete;
  JobScope& operator=(const JobScope&) = delete;
  ~JobScope();

  // Null outside any job.
  static JobState* Current();
  JobState* operator->() const { return job_; }

  // Returns `result`, unless a storage has failed on the way to it.
  template <typename Result>
  Result Checked(Result result) const {
    const absl::Status failure = job_->failure();
    return failure.ok() ? std::move(result) : Result(failure);
  }

 private:
  JobState* outer_;
  std::unique_ptr<JobState> own_;
  JobState* job_;
  std::stop_callback<std::function<void()>> on_stop_;
};

// The failure of this thread's job, if it has one.
absl::Status FailureOfJob();

// Returns the failure of this thread's job, for a caller that reports it itself.
absl::Status TakeFailureOfJob();

}  // namespace ckptscope
