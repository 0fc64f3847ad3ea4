#include "core/base/job_scope.h"

#include <utility>

namespace ckptscope {
namespace {

thread_local JobState* current_job = nullptr;

}  // namespace

absl::Status JobState::Fail(absl::Status why) {
  const std::scoped_lock lock(mutex_);
  failure_.Update(why);
  has_failed_ = !failure_.ok();
  return why;
}

absl::Status JobState::failure() const {
  if (!has_failed_) return absl::OkStatus();
  const std::scoped_lock lock(mutex_);
  return failure_;
}

absl::Status JobState::TakeFailure() {
  const std::scoped_lock lock(mutex_);
  has_failed_ = false;
  return std::exchange(failure_, absl::OkStatus());
}

JobScope::JobScope(JobState* job, const std::stop_token& stop)
    : outer_(current_job),
      own_(job != nullptr ? nullptr : std::make_unique<JobState>()),
      job_(job != nullptr ? job : own_.get()),
      on_stop_(stop, [this] { job_->stop_.request_stop(); }) {
  current_job = job_;
}

JobScope::~JobScope() { current_job = outer_; }

JobState* JobScope::Current() { return current_job; }

absl::Status FailureOfJob() {
  return current_job != nullptr ? current_job->failure() : absl::OkStatus();
}

absl::Status TakeFailureOfJob() {
  return current_job != nullptr ? current_job->TakeFailure() : absl::OkStatus();
}

}  // namespace ckptscope
