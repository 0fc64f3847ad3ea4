#pragma once

#include "widgets/history/run_follower.h"

namespace ckptscope::ui {

// A run's variables, with their latest update and the save in which each went bad.
class HistoryTreeModel : public BranchModel {
  Q_OBJECT

 public:
  explicit HistoryTreeModel(QObject* parent = nullptr);

  void setChronicle(ChroniclePtr chronicle);

  QVariant data(const QModelIndex& index, int role) const override;

 private:
  ChroniclePtr m_chronicle;
};

// Its step, or else its name.
QString positionText(const Snapshot& snapshot);

}  // namespace ckptscope::ui
