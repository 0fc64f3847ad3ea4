#pragma once

#include <map>
#include <optional>
#include <vector>

#include "core/findings/findings.h"
#include "widgets/session/statistics_store.h"

namespace ckptscope::ui {

// Holds the findings for the open save. The check starts when the statistics are complete, and
// reuses them.
class FindingsStore : public QObject {
  Q_OBJECT

 public:
  FindingsStore(JobRunner& runner, const StatisticsStore& statistics);

  void setModel(std::shared_ptr<const Model> model);

  // Empty until the check is done.
  const std::optional<std::vector<Finding>>& findings() const { return m_findings; }
  // The share of dead units in each matrix that the check has judged.
  const std::map<VariableId, double>& deadShares() const { return m_deadShares; }
  // True if the check could run but is not running, as after the user cancels it.
  bool isStopped() const {
    return m_model && m_statistics.isComplete() && !m_findings && !m_job.isRunning();
  }
  void checkIfReady();

 Q_SIGNALS:
  void changed();

 private:
  const StatisticsStore& m_statistics;
  std::shared_ptr<const Model> m_model;
  std::optional<std::vector<Finding>> m_findings;
  std::map<VariableId, double> m_deadShares;
  Job m_job;
};

}  // namespace ckptscope::ui
