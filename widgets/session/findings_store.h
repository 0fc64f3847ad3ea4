#pragma once

#include <optional>
#include <vector>

#include "core/findings/findings.h"
#include "widgets/session/statistics_store.h"

namespace ckptscope::ui {

// What is wrong with the open save. It is worked out once the statistics are in, and from them.
class FindingsStore : public QObject {
  Q_OBJECT

 public:
  FindingsStore(JobRunner& runner, const StatisticsStore& statistics);

  void setModel(std::shared_ptr<const Model> model);

  // None until the check is done.
  const std::optional<std::vector<Finding>>& findings() const { return m_findings; }
  // The user stopped the check itself.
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
  Job m_job;
};

}  // namespace ckptscope::ui
