#pragma once

#include "widgets/history/run_follower.h"

namespace ckptscope::ui {

// A run's variables, each with its latest update and the first save in which it was not finite.
class HistoryTreeModel : public BranchModel {
  Q_OBJECT

 public:
  explicit HistoryTreeModel(QObject* parent = nullptr);

  void setRunHistory(RunHistoryPtr runHistory);

  QVariant data(const QModelIndex& index, int role) const override;

 private:
  bool holdsCulprit(NodeId node) const;

  RunHistoryPtr m_runHistory;
};

// Returns the save's step, or its name if the step is unknown.
QString positionText(const Snapshot& snapshot);

}  // namespace ckptscope::ui
