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

// The threads behind all jobs, and the list of those at work. It must outlive its jobs.
class JobRunner : public QObject {
  Q_OBJECT

 public:
  JobRunner();
  ~JobRunner() override;

  // Oldest first.
  const std::vector<Job*>& running() const { return m_running; }
  bool isIdle() const { return m_running.empty(); }

  // Also those that are still winding up work that was stopped.
  int busyThreadCount() const { return m_threads.activeThreadCount(); }

  // With one, jobs finish in the order in which they start.
  void setMaxThreadCount(int count) { m_threads.setMaxThreadCount(count); }
  // Blocks until every result is ready to be delivered. The window never does this.
  void waitForThreads() { m_threads.waitForDone(); }
  // What the Cancel button does.
  void interruptAll();

 Q_SIGNALS:
  void jobStarted();
  // An exception stopped some work, which may be tried again.
  void failed(const absl::Status& why);

 private:
  friend class Job;

  std::vector<Job*> m_running;
  QThreadPool m_threads;
};

// One kind of work off the GUI thread, of which only the latest request counts.
class Job : public QObject {
  Q_OBJECT

 public:
  // `label` names the work in the status bar; quick, unlabelled jobs are never shown or
  // interrupted.
  explicit Job(JobRunner& runner, QString label = {});
  ~Job() override;

  // Drops the last request. `compute` runs on another thread and must own all that it uses.
  // `finish` gets its result on the GUI thread, unless the job has been stopped or destroyed.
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
  // Of the running request, in its own units.
  int64_t progressDone() const { return m_request ? m_request->progress.done() : 0; }
  // For a job whose requests are steps of something larger.
  void setFractionSource(std::function<double()> source) { m_fractionSource = std::move(source); }

 Q_SIGNALS:
  // The user stopped it, or it threw an exception.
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
