#include "widgets/session/findings_store.h"

namespace ckptscope::ui {

FindingsStore::FindingsStore(JobRunner& runner, const StatisticsStore& statistics)
    : m_statistics(statistics), m_job(runner, tr("Checking")) {
  connect(&statistics, &StatisticsStore::stateChanged, this, &FindingsStore::checkIfReady);
  connect(&m_job, &Job::interrupted, this, &FindingsStore::changed);
}

void FindingsStore::setModel(std::shared_ptr<const Model> model) {
  if (model != m_model) {
    m_job.stop();
    m_model = std::move(model);
    m_findings.reset();
  }
  checkIfReady();
}

void FindingsStore::checkIfReady() {
  if (!isStopped()) return;
  m_job.start([model = m_model, known = m_statistics.byStoredTensor()](
                  const Work& work) { return CheckModel(*model, {.known = known}, work); },
              [this](absl::StatusOr<std::vector<Finding>> findings) {
                if (findings.ok()) m_findings = *std::move(findings);
                Q_EMIT changed();
              });
}

}  // namespace ckptscope::ui
