#include "widgets/history/history_tree_model.h"

#include <QApplication>

#include "widgets/common/icons.h"
#include "widgets/common/text.h"
#include "widgets/common/theme.h"

namespace ckptscope::ui {

HistoryTreeModel::HistoryTreeModel(QObject* parent)
    : BranchModel({tr("Variable"), tr("First NaN/Inf"), tr("Last update")}, 2, parent) {}

void HistoryTreeModel::setRunHistory(RunHistoryPtr runHistory) {
  change(runHistory ? runHistory->branches : nullptr,
         [&] { m_runHistory = std::move(runHistory); });
}

QVariant HistoryTreeModel::data(const QModelIndex& index, int role) const {
  if (!index.isValid()) return {};
  const NodeId node = nodeAt(index);
  const auto& [update, firstBad] = m_runHistory->nodes[node];
  const bool isBadCell = index.column() == 1 && firstBad;
  switch (role) {
    case Qt::DisplayRole:
      if (index.column() == 0) return displayName(branches()->tree.node(node).label);
      if (isBadCell) return positionText(*m_runHistory->history.snapshots[*firstBad]);
      return index.column() == 2 && update ? roundedText(*update) : QString();
    case Qt::ToolTipRole:
      return toolTipOf({index.column() == 2 && update
                            ? tr("‖latest − previous‖ / ‖previous‖ = %1").arg(exactText(*update))
                            : displayName(branches()->tree.PathOf(node))});
    case Qt::DecorationRole:
      if (index.column() == 0 && holdsCulprit(node)) return themedIcon("warning", Tint::Warning);
      return isBadCell ? themedIcon("error", Tint::Error) : QVariant();
    case Qt::ForegroundRole:
      return isBadCell ? Colors(QApplication::palette()).error : QVariant();
    case Qt::TextAlignmentRole:
      return index.column() == 2 ? (Qt::AlignRight | Qt::AlignVCenter).toInt() : QVariant();
    case kSortRole:
      return index.column() == 2 ? update.value_or(-1)
                                 : static_cast<double>(firstBad.value_or(SIZE_MAX));
    default:
      return {};
  }
}

bool HistoryTreeModel::holdsCulprit(NodeId node) const {
  const std::optional<Onset>& onset = m_runHistory->verdict.onset;
  return onset && IsInScope(onset->path, branches()->tree.PathOf(node));
}

QString positionText(const Snapshot& snapshot) {
  return snapshot.Position() ? countText(*snapshot.Position())
                             : displayText(snapshot.address().name());
}

}  // namespace ckptscope::ui
