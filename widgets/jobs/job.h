#pragma once

#include <functional>
#include <memory>
#include <stop_token>
#include <vector>

#include <absl/status/status.h>

#include <QObject>
#include <QString>
#include <QThreadPool>

#include "core/base/work.h"

namespace ckptscope::ui {

class Job;

// Owns the threads for all jobs, and lists the running jobs. The runner must outlive its jobs.
class JobRunner : public QObject {
  Q_OBJECT

 public:
  JobRunner();
  ~JobRunner() override;

  // Oldest first.
  const std::vector<Job*>& running() const { return m_running; }
  bool isIdle() const { return m_running.empty(); }

  // Includes threads that are still finishing a stopped job.
  int busyThreadCount() const { return m_threads.activeThreadCount(); }

  // With one thread, jobs finish in the order in which they start.
  void setMaxThreadCount(int count) { m_threads.setMaxThreadCount(count); }
  // Blocks until every result is ready to be delivered. The window never does this.
  void waitForThreads() { m_threads.waitForDone(); }
  // Drops the reference on another thread, in case it is the last to something large.
  void release(std::shared_ptr<const void> object);
  // Stops all labelled jobs, as the Cancel button does.
  void interruptAll();

 Q_SIGNALS:
  void jobStarted();
  // A job threw an exception, or its storage failed. The job can be started again.
  void failed(const absl::Status& why);

 private:
  friend class Job;

  std::vector<Job*> m_running;
  QThreadPool m_threads;
};

// Runs one kind of work off the GUI thread. Only the latest request delivers a result.
class Job : public QObject {
  Q_OBJECT

 public:
  // `label` names the work in the status bar; quick, unlabelled jobs are never shown or
  // interrupted.
  explicit Job(JobRunner& runner, QString label = {});
  ~Job() override;

  // Cancels the previous request. `compute` runs on another thread and must own everything that it
  // uses. `finish` gets the result on the GUI thread, unless the job has been stopped or destroyed.
  template <typename Compute, typename Finish>
  void start(Compute compute, Finish finish) {
    launch(
        [compute = std::move(compute), finish = std::move(finish)](const Work& work) -> Delivery {
          return [finish, result = compute(work)]() mutable { finish(std::move(result)); };
        });
  }

  void stop();
  bool isRunning() const { return m_request != nullptr; }

  const QString& label() const { return m_label; }
  double fraction() const;
  // The progress of the running request, in the request's own units.
  int64_t progressDone() const { return m_request ? m_request->progress.done() : 0; }
  // Overrides fraction(), for a job whose requests are parts of a larger task.
  void setFractionSource(std::function<double()> source) { m_fractionSource = std::move(source); }

 Q_SIGNALS:
  // The user stopped the job, or it failed.
  void interrupted();

 private:
  using Delivery = std::function<void()>;
  struct Request {
    std::stop_source stop;
    Progress progress;
  };

  void launch(std::function<Delivery(const Work&)> compute);

  JobRunner& m_runner;
  QString m_label;
  std::shared_ptr<Request> m_request;
  std::function<double()> m_fractionSource;
};

}  // namespace ckptscope::ui
