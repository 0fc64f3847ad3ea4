#include "widgets/jobs/job.h"

#include <algorithm>

#include <QElapsedTimer>

#include "core/base/platform.h"
#include "core/base/status.h"

namespace ckptscope::ui {

JobRunner::JobRunner() {
  // These threads only coordinate: the core runs heavy work on its own threads. There are enough of
  // them that a quick job never queues behind long jobs.
  m_threads.setMaxThreadCount(24);
}

JobRunner::~JobRunner() { m_threads.waitForDone(); }

void JobRunner::interruptAll() {
  for (Job* job : std::vector(m_running)) {
    // A slot connected to an earlier job may already have stopped this job.
    if (std::ranges::count(m_running, job) == 0 || job->label().isEmpty()) continue;
    job->stop();
    Q_EMIT job->interrupted();
  }
}

void JobRunner::release(std::shared_ptr<const void> object) {
  // Qt may copy the function, so the copies share the one reference.
  m_threads.start([last = std::make_shared<std::shared_ptr<const void>>(std::move(object))] {
    *last = nullptr;
  });
}

Job::Job(JobRunner& runner, QString label) : m_runner(runner), m_label(std::move(label)) {}

Job::~Job() { stop(); }

void Job::stop() {
  if (!m_request) return;
  m_request->stop.request_stop();
  m_request.reset();
  std::erase(m_runner.m_running, this);
}

double Job::fraction() const {
  if (m_fractionSource) return m_fractionSource();
  return m_request ? m_request->progress.Fraction() : 0;
}

void Job::launch(std::function<Delivery(const Work&)> compute) {
  stop();
  m_request = std::make_shared<Request>();
  m_runner.m_running.push_back(this);
  m_runner.m_threads.start(
      [this, runner = &m_runner, request = m_request, compute = std::move(compute)] {
        if (request->stop.stop_requested()) return;
        QElapsedTimer clock;
        clock.start();
        const JobScope scope(request->stop.get_token());
        Delivery deliver;
        try {
          deliver = compute({request->stop.get_token(), &request->progress});
        } catch (...) {
          scope->Fail(CaughtException()).IgnoreError();
        }
        // After a storage has failed, the result might show that as damage.
        if (const absl::Status why = scope->failure(); !why.ok()) {
          deliver = [this, runner, why] {
            Q_EMIT interrupted();
            Q_EMIT runner->failed(why);
          };
        }
        // `this` is used only on the GUI thread. The destructor stops the request, so the job is
        // alive if the request was not stopped.
        QMetaObject::invokeMethod(runner, [this, request, deliver = std::move(deliver)] {
          if (request->stop.stop_requested()) return;
          stop();
          deliver();
        });
        // A long job on a large model leaves tens of megabytes behind.
        if (clock.hasExpired(200)) ReleaseFreedMemory();
      });
  Q_EMIT m_runner.jobStarted();
}

}  // namespace ckptscope::ui
