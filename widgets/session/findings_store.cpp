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
    m_deadShares.clear();
  }
  checkIfReady();
}

void FindingsStore::checkIfReady() {
  if (!isStopped()) return;
  const auto check = [model = m_model, known = m_statistics.byStoredTensor()](const Work& work) {
    std::map<VariableId, double> shares;
    const auto keep = [&](VariableId weight, double share) { shares[weight] = share; };
    auto findings = CheckModel(*model, {.known = known, .on_dead_share = keep}, work);
    return std::pair(std::move(findings), std::move(shares));
  };
  m_job.start(check, [this](auto result) {
    if (result.first.ok()) m_findings = *std::move(result.first);
    m_deadShares = std::move(result.second);
    Q_EMIT changed();
  });
}

}  // namespace ckptscope::ui
