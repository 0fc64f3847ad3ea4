#pragma once

#include "widgets/compare/compare_document.h"

namespace ckptscope::ui {

// The variables of both checkpoints, each with its status and how much it changed.
class CompareTreeModel : public BranchModel {
  Q_OBJECT

 public:
  enum class Column : std::uint8_t { Name, Status, Change };

  explicit CompareTreeModel(QObject* parent = nullptr);

  void setCompared(ComparedPtr compared);
  void setHidesSame(bool hidesSame);

  bool isFiltered() const override { return m_hidesSame; }
  bool passes(NodeId node) const override;
  QVariant data(const QModelIndex& index, int role) const override;

 private:
  QString statusOf(NodeId node) const;
  QIcon iconOf(NodeId node) const;
  QVariant changeData(NodeId node, int role) const;

  Difference differenceOf(NodeId node) const;
  // Returns nullopt if nothing was measured.
  std::optional<double> changeOf(NodeId node) const;

  ComparedPtr m_compared;
  double m_largestChange = 0;
  bool m_hidesSame = false;
};

// "changed", "only in A".
QString statusText(const PairOutcome& outcome, std::optional<double> tolerance);

}  // namespace ckptscope::ui
