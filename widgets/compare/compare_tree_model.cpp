#include "widgets/compare/compare_tree_model.h"

#include <cmath>

#include <QApplication>

#include "widgets/common/icons.h"
#include "widgets/common/text.h"
#include "widgets/common/theme.h"
#include "widgets/tree/branch_view.h"

namespace ckptscope::ui {

CompareTreeModel::CompareTreeModel(QObject* parent)
    : BranchModel({tr("Variable"), tr("Status"), tr("Relative change")}, 2, parent) {}

void CompareTreeModel::setCompared(ComparedPtr compared) {
  change(compared ? compared->branches : nullptr, [&] {
    m_compared = std::move(compared);
    m_largestChange = 0;
    for (NodeId node = 0; m_compared && node < m_compared->rollups.size(); ++node) {
      const bool hasWeights = branches()->tree.node(node).totals.parameters > 0;
      if (const double own = changeOf(node).value_or(0); hasWeights && std::isfinite(own))
        m_largestChange = std::max(m_largestChange, own);
    }
  });
}

void CompareTreeModel::setHidesSame(bool hidesSame) {
  m_hidesSame = hidesSame;
  Q_EMIT statesChanged();
}

bool CompareTreeModel::passes(NodeId node) const {
  return !m_hidesSame || m_compared->rollups[node].passed < m_compared->rollups[node].total();
}

QVariant CompareTreeModel::data(const QModelIndex& index, int role) const {
  if (!index.isValid()) return {};
  const NodeId node = nodeAt(index);
  const auto column = static_cast<Column>(index.column());
  const Rollup& rollup = m_compared->rollups[node];
  if (role == Qt::ForegroundRole && rollup.differing() == 0 && column != Column::Name)
    return Colors(QApplication::palette()).quiet;
  if (column == Column::Change) return changeData(node, role);
  switch (role) {
    case Qt::DisplayRole:
      return column == Column::Name ? displayName(branches()->tree.node(node).label)
                                    : statusOf(node);
    case Qt::ToolTipRole:
      return toolTipOf(
          {displayName(branches()->tree.PathOf(node)), displayText(rollup.Describe())});
    case Qt::DecorationRole:
      return column == Column::Status ? iconOf(node) : QVariant();
    case kSortRole:
      return 1.0 * rollup.differing() / rollup.total();
    default:
      return {};
  }
}

QVariant CompareTreeModel::changeData(NodeId node, int role) const {
  const std::optional<double> change = changeOf(node);
  const bool isFinite = m_compared->rollups[node].difference.non_finite_changes == 0;
  switch (role) {
    case Qt::DisplayRole:
      if (!isFinite) return tr("not finite");
      if (differenceOf(node).IsFromZero()) return tr("from zero");
      return change ? roundedText(*change) : QString();
    case Qt::ToolTipRole:
      return change ? tr("‖B − A‖ / ‖A‖ = %1").arg(exactText(*change)) : QString();
    case Qt::TextAlignmentRole:
      return (Qt::AlignRight | Qt::AlignVCenter).toInt();
    case BranchView::kBarRole:
      return change && m_largestChange > 0 ? std::min(1.0, *change / m_largestChange) : 0.0;
    case kSortRole:
      return isFinite ? change.value_or(differenceOf(node).IsFromZero() ? 0 : -1) : HUGE_VAL;
    default:
      return {};
  }
}

QString CompareTreeModel::statusOf(NodeId node) const {
  const Rollup& rollup = m_compared->rollups[node];
  if (const std::optional<size_t> pair = branches()->itemOf(node)) {
    const PairOutcome& outcome = (*m_compared->outcomes)[*pair];
    const bool haveOnlySlotsChanged =
        outcome.Passes(m_compared->tolerance) && rollup.differing() > 0;
    return haveOnlySlotsChanged ? tr("only slots differ")
                                : statusText(outcome, m_compared->tolerance);
  }
  for (size_t i = 0; i < kPairStatusCount; ++i) {
    if (rollup.counts.at(i) == rollup.total() && rollup.tolerated == 0)
      return statusText({static_cast<PairStatus>(i)}, std::nullopt);
  }
  if (rollup.passed == rollup.total()) return tr("within tolerance");
  return tr("%1 of %2 differ").arg(countText(rollup.differing()), countText(rollup.total()));
}

QIcon CompareTreeModel::iconOf(NodeId node) const {
  const Rollup& rollup = m_compared->rollups[node];
  if (rollup.Count(PairStatus::kUnreadable) > 0 || rollup.non_finite > 0)
    return themedIcon("error", Tint::Error);
  if (rollup.differing() > rollup.Count(PairStatus::kChanged) - rollup.tolerated)
    return themedIcon("warning", Tint::Warning);
  if (rollup.differing() > 0) return themedIcon("unequal", Tint::Accent);
  return themedIcon(m_compared->hasReadBytes ? "equal" : "fresh");
}

Difference CompareTreeModel::differenceOf(NodeId node) const {
  const std::optional<size_t> pair = branches()->itemOf(node);
  if (!pair) return m_compared->rollups[node].difference;
  const std::shared_ptr<const Difference>& own = (*m_compared->outcomes)[*pair].difference;
  return own ? *own : Difference{};
}

std::optional<double> CompareTreeModel::changeOf(NodeId node) const {
  const Difference difference = differenceOf(node);
  if (difference.IsFromZero()) return std::nullopt;
  const double change = difference.RelativeL2();
  return difference.compared > 0 && !difference.is_identical && !std::isnan(change)
             ? std::optional(change)
             : std::nullopt;
}

QString statusText(const PairOutcome& outcome, std::optional<double> tolerance) {
  // In the order of PairStatus.
  constexpr std::array<const char*, kPairStatusCount> kTexts = {
      QT_TRANSLATE_NOOP("Compare", "identical"),     QT_TRANSLATE_NOOP("Compare", "same checksum"),
      QT_TRANSLATE_NOOP("Compare", "not yet known"), QT_TRANSLATE_NOOP("Compare", "changed"),
      QT_TRANSLATE_NOOP("Compare", "shape differs"), QT_TRANSLATE_NOOP("Compare", "dtype differs"),
      QT_TRANSLATE_NOOP("Compare", "only in A"),     QT_TRANSLATE_NOOP("Compare", "only in B"),
      QT_TRANSLATE_NOOP("Compare", "unreadable")};
  if (outcome.status == PairStatus::kChanged && outcome.Passes(tolerance))
    return CompareTreeModel::tr("within tolerance");
  if (const auto& change = outcome.difference; outcome.status == PairStatus::kDType && change &&
                                               change->max_abs == 0 &&
                                               change->non_finite_changes == 0)
    return CompareTreeModel::tr("only dtype differs");
  return QCoreApplication::translate("Compare", kTexts.at(static_cast<size_t>(outcome.status)));
}

}  // namespace ckptscope::ui
