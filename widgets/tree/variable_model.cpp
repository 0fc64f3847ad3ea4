#include "widgets/tree/variable_model.h"

#include <QFont>
#include <QGuiApplication>

#include "widgets/common/icons.h"
#include "widgets/common/text.h"
#include "widgets/common/theme.h"
#include "widgets/jobs/string_literals.h"

namespace ckptscope::ui {
namespace {

int alignmentOf(const ColumnSpec& spec) {
  return (spec.isNumber ? Qt::AlignRight : Qt::AlignLeft) | Qt::AlignVCenter;
}

}  // namespace

VariableModel::VariableModel(Session& session, QObject* parent)
    : QAbstractItemModel(parent),
      m_session(session),
      m_job(session.runner()),
      m_poolJob(session.runner()) {
  const StatisticsStore& store = session.statistics();
  connect(&session, &Session::documentChanged, this, &VariableModel::takeDocument);
  connect(&store, &StatisticsStore::arrived, this, &VariableModel::noteResults);
  connect(&session.findings(), &FindingsStore::changed, this, &VariableModel::noteFindings);
  // Sort again only when the scan ends, so that rows do not move while statistics arrive.
  connect(&store, &StatisticsStore::stateChanged, this, [this] {
    poolScopes();
    if (!m_poolJob.isRunning() && columnSpecs()[m_sortColumn].needsStatistics) arrange();
  });
  takeDocument();
}

void VariableModel::setFilter(std::optional<Pattern> filter) {
  m_request.filter = std::move(filter);
  arrange();
}

void VariableModel::setRoleFilter(std::optional<Role> role, bool onlyTrainable) {
  m_request.role = role;
  m_request.onlyTrainable = onlyTrainable;
  arrange();
}

void VariableModel::setFlat(bool flat) {
  m_request.flat = flat;
  arrange();
}

void VariableModel::sort(int column, Qt::SortOrder order) {
  m_sortColumn = std::max(column, 0);
  m_request.descending = order == Qt::DescendingOrder;
  arrange();
}

QModelIndex VariableModel::indexOf(NodeId node, int column) const {
  return m_arrangement.contains(node) ? createIndex(m_arrangement.rowOf(node), column, node)
                                      : QModelIndex();
}

RowFacts VariableModel::factsOf(NodeId node) const {
  RowFacts facts{m_document->tree.node(node), nullptr, nullptr};
  if (const std::optional<TensorId> tensor = facts.node.tensor) {
    facts.tensor = &m_document->checkpoint->tensor(*tensor);
    facts.meaning = &m_document->meaningOf(*tensor);
    const auto* result = m_session.statistics().find(*tensor);
    if (result != nullptr && result->ok()) facts.statistics = &**result;
  } else if (const std::optional<Statistics> pooled = m_pooled.Of(node)) {
    facts.pooled = std::make_unique<const Statistics>(*pooled);
    facts.statistics = facts.pooled.get();
  }
  facts.weights = m_document->weightCounts[node];
  return facts;
}

QModelIndex VariableModel::index(int row, int column, const QModelIndex& parent) const {
  if (!hasIndex(row, column, parent)) return {};
  return createIndex(row, column, m_arrangement.childrenOf(nodeAt(parent))[row]);
}

QModelIndex VariableModel::parent(const QModelIndex& child) const {
  return child.isValid() ? indexOf(m_arrangement.parentOf(nodeAt(child))) : QModelIndex();
}

int VariableModel::rowCount(const QModelIndex& parent) const {
  return parent.column() > 0 ? 0
                             : static_cast<int>(m_arrangement.childrenOf(nodeAt(parent)).size());
}

int VariableModel::columnCount(const QModelIndex& /*parent*/) const {
  return static_cast<int>(columnSpecs().size());
}

QVariant VariableModel::data(const QModelIndex& index, int role) const {
  if (!index.isValid()) return {};
  const NodeId node = nodeAt(index);
  const auto column = static_cast<Column>(index.column());
  switch (role) {
    case Qt::DisplayRole:
      return text(node, column);
    case Qt::ToolTipRole:
      return toolTip(node, column);
    case Qt::TextAlignmentRole:
      return alignmentOf(columnSpecs()[index.column()]);
    case Qt::DecorationRole:
      return column == Column::Name ? icon(node) : QVariant();
    case Qt::FontRole: {
      if (column != Column::Name || !isChanged(node)) return {};
      QFont font;
      font.setItalic(true);
      return font;
    }
    case Qt::ForegroundRole: {
      const bool isOfScope =
          column != Column::Name && column != Column::Size && !m_document->tree.node(node).tensor;
      if (isOfScope || column == Column::Type) return QGuiApplication::palette().placeholderText();
      if (column == Column::Spread && !errorOf(node).ok())
        return QBrush(Colors(QGuiApplication::palette()).error);
      return {};
    }
    default:
      return {};
  }
}

QVariant VariableModel::headerData(int section, Qt::Orientation orientation, int role) const {
  if (orientation != Qt::Horizontal || section < 0 || section >= columnCount({})) return {};
  const ColumnSpec& spec = columnSpecs()[section];
  if (role == Qt::DisplayRole) return spec.title;
  if (role == Qt::ToolTipRole) return spec.toolTip;
  if (role == Qt::TextAlignmentRole) return alignmentOf(spec);
  return {};
}

void VariableModel::takeDocument() {
  beginResetModel();
  m_document = m_session.document();
  m_arrangement = {};
  m_marks.assign(m_document ? m_document->tree.size() : 0, Mark::None);
  std::vector<TensorId> known;
  for (size_t i = 0; m_document && i < m_document->checkpoint->tensors().size(); ++i) {
    if (m_session.statistics().find(TensorAt(i)) != nullptr) known.push_back(TensorAt(i));
  }
  noteResults(known);
  noteFindings();
  poolScopes();
  endResetModel();
  arrange();
}

void VariableModel::arrange() {
  m_job.stop();
  if (!m_document) return;
  ArrangementRequest request = m_request;
  if (const auto sortKey = columnSpecs()[m_sortColumn].sortKey; sortKey != nullptr) {
    for (NodeId node = 0; node < m_document->tree.size(); ++node)
      request.sortKeys.push_back(sortKey(factsOf(node)));
  }
  m_job.start([document = m_document, request = std::move(request)](
                  const Work& work) { return Arrangement::make(*document, request, work); },
              [this](absl::StatusOr<Arrangement> arrangement) {
                if (!arrangement.ok()) {
                  Q_EMIT filterFailed(errorText(arrangement.status()));
                  return;
                }
                beginResetModel();
                m_arrangement = *std::move(arrangement);
                endResetModel();
              });
}

void VariableModel::noteResults(const std::vector<TensorId>& tensors) {
  for (const TensorId tensor : tensors) {
    const std::optional<NodeId> node = m_document->tree.Find(tensor);
    if (!node) continue;
    const StatisticsStore::Result& result = *m_session.statistics().find(tensor);
    if (!result.ok()) raiseMark(*node, Mark::Unreadable);
    if (result.ok() && result->non_finite() > 0) raiseMark(*node, Mark::Warning);
  }
  Q_EMIT statisticsChanged();
}

void VariableModel::poolScopes() {
  m_poolJob.stop();
  m_pooled = {};
  if (!m_document || m_document != m_session.document() || !m_session.statistics().isComplete())
    return;
  m_poolJob.start(
      [document = m_document, results = m_session.statistics().results()](const Work&) {
        return ScopeStatistics(document->tree, [&](TensorId tensor) -> const Statistics* {
          const StatisticsStore::Result& result = *results[IndexOf(tensor)];
          return result.ok() && document->meaningOf(tensor).role == Role::kWeight ? &*result
                                                                                  : nullptr;
        });
      },
      [this](ScopeStatistics pooled) {
        m_pooled = std::move(pooled);
        Q_EMIT statisticsChanged();
        if (columnSpecs()[m_sortColumn].needsStatistics) arrange();
      });
}

void VariableModel::noteFindings() {
  const auto& findings = m_session.findings().findings();
  if (!findings) return;
  for (const Finding& finding : *findings) {
    if (!finding.tensor || finding.severity == Severity::kNote) continue;
    raiseMark(m_document->nodeOfStored(*finding.tensor).value_or(NameTree::kRoot),
              finding.severity == Severity::kError ? Mark::Error : Mark::Warning);
  }
}

void VariableModel::raiseMark(NodeId node, Mark mark) {
  for (; node != NameTree::kRoot && m_marks[node] < mark;
       node = m_document->tree.node(node).parent) {
    m_marks[node] = mark;
    if (m_arrangement.contains(node))
      Q_EMIT dataChanged(indexOf(node), indexOf(node, 1), {Qt::DecorationRole});
  }
}

absl::Status VariableModel::errorOf(NodeId node) const {
  const std::optional<TensorId> tensor = m_document->tree.node(node).tensor;
  if (!tensor) return absl::OkStatus();
  const auto* result = m_session.statistics().find(*tensor);
  return result != nullptr ? result->status() : m_document->checkpoint->tensor(*tensor).problem;
}

QString VariableModel::text(NodeId node, Column column) const {
  if (column == Column::Name && m_arrangement.isFlat())
    return displayName(m_document->tree.PathOf(node));
  if (column == Column::Spread && !errorOf(node).ok()) return tr("unreadable");
  return columnSpecs()[static_cast<size_t>(column)].text(factsOf(node), Precision::kRounded);
}

QString VariableModel::toolTip(NodeId node, Column column) const {
  const RowFacts facts = factsOf(node);
  const absl::Status error = errorOf(node);
  if (column == Column::Spread && !error.ok()) return toolTipOf({errorText(error)});
  if (column != Column::Name) {
    const QString exact = columnSpecs()[static_cast<size_t>(column)].text(facts, Precision::kExact);
    return exact.isEmpty() ? exact : toolTipOf({exact});
  }
  QStringList lines = {displayName(m_document->tree.PathOf(node))};
  if (facts.node.tensor) lines << describe(*facts.node.tensor);
  if (isChanged(node)) lines << tr("Changed by your edits");
  if (!error.ok()) {
    lines << errorText(error);
  } else if (m_marks[node] != Mark::None && m_document->tree.HasChildren(node)) {
    lines << (m_marks[node] == Mark::Unreadable ? tr("Contains a tensor that cannot be read")
                                                : tr("Contains a tensor with a finding"));
  }
  return toolTipOf(lines);
}

QStringList VariableModel::describe(TensorId tensor) const {
  const Meaning& meaning = m_document->meaningOf(tensor);
  const std::vector<TensorId> stored = m_document->storedTensorsOf(tensor);
  const std::string& key = m_document->model->stored().tensor(stored.front()).key;
  QStringList lines = {u"%1: %2"_s.arg(roleText(meaning), QString::fromUtf8(meaning.evidence))};
  lines << (stored.size() > 1 ? tr("Stored in %1").arg(countedText(std::ssize(stored), "tensor"))
                              : tr("Key: %1").arg(displayText(key)));
  if (!meaning.name.empty() && meaning.name != key)
    lines << tr("Name: %1").arg(displayText(meaning.name));
  if (const auto& findings = m_session.findings().findings()) {
    for (const Finding& finding : *findings) {
      if (finding.tensor && std::ranges::count(stored, *finding.tensor) > 0)
        lines << displayText(finding.message);
    }
  }
  return lines;
}

QVariant VariableModel::icon(NodeId node) const {
  if (m_marks[node] == Mark::None)
    return isChanged(node) ? themedIcon("edit", Tint::Accent) : QVariant();
  return m_marks[node] >= Mark::Error ? themedIcon("error", Tint::Error)
                                      : themedIcon("warning", Tint::Warning);
}

}  // namespace ckptscope::ui
