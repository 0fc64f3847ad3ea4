#include "widgets/warmstart/plan_tree_model.h"

#include <QApplication>
#include <QMimeData>

#include "core/base/text.h"
#include "core/warmstart/plan/conflicts.h"
#include "widgets/common/icons.h"
#include "widgets/common/text.h"
#include "widgets/common/theme.h"
#include "widgets/jobs/string_literals.h"

namespace ckptscope::ui {
namespace {

const QString kPathType = u"application/x-ckptscope-source-path"_s;

QString conflictText(const Mapping& mapping, size_t item) {
  switch (mapping.loads[item].conflict) {
    case Conflict::kShape:
      return PlanTreeModel::tr("source is %1")
          .arg(mapping.loads[item].origin ? shapeText(mapping.ConvertedOriginOf(item).shape)
                                          : u"none"_s);
    case Conflict::kDType:
      return PlanTreeModel::tr("source is %1").arg(displayText(mapping.OriginOf(item).TypeName()));
    case Conflict::kMissing:
      return PlanTreeModel::tr("not in the source");
    case Conflict::kVocabulary:
      return PlanTreeModel::tr("vocabulary error");
    default:
      return PlanTreeModel::tr("unreadable");
  }
}

QString loadedText(const Load& load) {
  if (!load.parts.empty())
    return PlanTreeModel::tr("%1 loaded").arg(countedText(std::ssize(load.parts), "partition"));
  if (load.vocabulary) return PlanTreeModel::tr("remapped");
  if (load.overlaps) return PlanTreeModel::tr("overlap");
  if (load.conversion) return displayText(load.conversion->Summary());
  return load.casts ? PlanTreeModel::tr("cast") : PlanTreeModel::tr("loaded");
}

}  // namespace

PlanTreeModel::PlanTreeModel(bool isTarget, QObject* parent)
    : BranchModel({tr("Variable"), tr("Shape"), tr("State")}, 3, parent), m_isTarget(isTarget) {}

void PlanTreeModel::setPreview(PreviewPtr preview, size_t source) {
  const Preview::Tree* tree = nullptr;
  if (preview)
    tree = m_isTarget ? &preview->target
                      : &preview->sources[std::min(source, preview->sources.size() - 1)];
  const OutlinePtr rows = tree != nullptr ? tree->outline : nullptr;
  change(rows, [&] {
    if (rows.get() != outline()) m_matches.assign(rows ? rows->tree.size() : 0, Match::None);
    m_preview = std::move(preview);
    m_tree = tree;
  });
}

void PlanTreeModel::setFilter(Filter filter) {
  m_filter = filter;
  Q_EMIT statesChanged();
}

void PlanTreeModel::setMatches(const std::vector<size_t>& items) {
  std::ranges::fill(m_matches, Match::None);
  for (const size_t item : items) {
    NodeId node = outline()->nodeOf(item);
    m_matches[node] = Match::Itself;
    while (m_matches[node = outline()->tree.node(node).parent] == Match::None)
      m_matches[node] = Match::Below;
  }
  Q_EMIT statesChanged();
}

void PlanTreeModel::setLit(QSet<NodeId> nodes) { m_lit = std::move(nodes); }

bool PlanTreeModel::passes(NodeId node) const {
  const Tally& tally = m_tree->tallies[node];
  const std::array passed = {true, tally.loaded > 0, tally.fresh > 0, tally.conflicts > 0,
                             m_matches[node] != Match::None};
  return passed.at(static_cast<size_t>(m_filter));
}

QVariant PlanTreeModel::data(const QModelIndex& index, int role) const {
  if (!index.isValid()) return {};
  const NodeId node = nodeAt(index);
  const auto column = static_cast<Column>(index.column());
  const Tally& tally = m_tree->tallies[node];
  const QPalette palette = QApplication::palette();
  switch (role) {
    case Qt::DisplayRole:
      return textOf(node, column);
    case Qt::ToolTipRole:
      return toolTipFor(node);
    case Qt::CheckStateRole:
      return column == Column::Name ? checkStateOf(node) : QVariant();
    case Qt::DecorationRole:
      return column == Column::State && m_isTarget ? iconOf(node) : QVariant();
    case Qt::ForegroundRole:
      if (column == Column::State && tally.conflicts > 0) return Colors(palette).error;
      return column == Column::Shape || (column == Column::State && tally.loaded == 0)
                 ? Colors(palette).quiet
                 : QVariant();
    case Qt::BackgroundRole:
      if (m_lit.contains(node))
        return mix(palette.color(QPalette::Base), Colors(palette).data, 0.25);
      if (m_matches[node] == Match::None) return {};
      return mix(palette.color(QPalette::Base), QColor(0xF0B429),
                 m_matches[node] == Match::Itself ? 0.35 : 0.1);
    default:
      return {};
  }
}

Qt::ItemFlags PlanTreeModel::flags(const QModelIndex& index) const {
  const Qt::ItemFlags dragging = m_isTarget ? Qt::ItemIsDropEnabled : Qt::ItemIsDragEnabled;
  if (!index.isValid()) return dragging & Qt::ItemIsDropEnabled;
  Qt::ItemFlags flags = Qt::ItemIsEnabled | Qt::ItemIsSelectable;
  const std::optional<size_t> item = outline()->itemOf(nodeAt(index));
  if (!item || !(*outline()->side)[*item].weight) flags |= dragging;
  const bool isName = static_cast<Column>(index.column()) == Column::Name;
  return flags.setFlag(Qt::ItemIsUserCheckable, isName && checkStateOf(nodeAt(index)).isValid());
}

bool PlanTreeModel::setData(const QModelIndex& index, const QVariant& value, int role) {
  if (role != Qt::CheckStateRole || !index.isValid()) return false;
  Q_EMIT tickRequested(outline()->tree.PathOf(nodeAt(index)), value.toInt() != Qt::Unchecked);
  return true;
}

QStringList PlanTreeModel::mimeTypes() const { return {kPathType}; }

QMimeData* PlanTreeModel::mimeData(const QModelIndexList& indexes) const {
  auto* data = new QMimeData;
  data->setData(kPathType,
                QByteArray::fromStdString(outline()->tree.PathOf(nodeAt(indexes.value(0)))));
  return data;
}

bool PlanTreeModel::dropMimeData(const QMimeData* data, Qt::DropAction /*action*/, int /*row*/,
                                 int /*column*/, const QModelIndex& parent) {
  if (m_tree == nullptr || !data->hasFormat(kPathType)) return false;
  Q_EMIT linkRequested(data->data(kPathType).toStdString(), outline()->tree.PathOf(nodeAt(parent)));
  return true;
}

QString PlanTreeModel::textOf(NodeId node, Column column) const {
  if (column == Column::Name) return displayName(outline()->tree.node(node).label);
  if (column == Column::State) return stateOf(node);
  const std::optional<size_t> item = outline()->itemOf(node);
  return item ? shapeText((*outline()->side)[*item].shape) : QString();
}

QString PlanTreeModel::stateOf(NodeId node) const {
  const Tally& tally = m_tree->tallies[node];
  const std::optional<size_t> item = outline()->itemOf(node);
  if (!m_isTarget) {
    if (tally.conflicts > 0) return tr("conflict");
    if (tally.loaded == 0) return tr("unused");
    return tally.fresh == 0 ? tr("used") : tr("in part");
  }
  if (item && (tally.conflicts == 0 || m_preview->mapping.loads[*item].conflict != Conflict::kNone))
    return stateOfTarget(*item);
  if (tally.conflicts > 0) return countedText(tally.conflicts, item ? "slot conflict" : "conflict");
  if (tally.loaded == 0) return tr("fresh");
  return tally.fresh == 0
             ? tr("loaded")
             : tr("%1 of %2").arg(countText(tally.loaded), countText(tally.loaded + tally.fresh));
}

QString PlanTreeModel::stateOfTarget(size_t item) const {
  const Mapping& mapping = m_preview->mapping;
  const Load& load = mapping.loads[item];
  const Item& variable = mapping.target()[item];
  if (!load.is_selected) return tr("fresh");
  if (load.conflict != Conflict::kNone) return conflictText(mapping, item);
  QString text = loadedText(load);
  if (std::ranges::any_of(variable.slots,
                          [&](size_t slot) { return mapping.loads[slot].IsLoaded(); }))
    text += tr(" with slots");
  if (load.IsGuessed() && mapping.plan.Guesses()) return tr("guessed, %1").arg(text);
  const std::string& origin = mapping.OriginOf(item).path;
  const bool hasSeveral = mapping.inputs.sources.size() > 1;
  if (origin == variable.path)
    return hasSeveral ? tr("%1 from source %2").arg(text).arg(load.source + 1) : text;
  const QString source = hasSeveral ? u"%1: "_s.arg(load.source + 1) : QString();
  // The band shows where it comes from, and the column has room only for what happens to it.
  if (load.conversion || (!hasSeveral && mapping.plan.Has(Rule::Action::kAutoMatch))) return text;
  if (load.evidence != PairedBy::kKey && load.evidence != PairedBy::kPosition)
    return tr("%1 from %2%3").arg(text, source, displayText(origin));
  // The column is narrow, and only the layer's number differs. The tooltip has the whole name.
  const std::string_view layer = LastPart(std::string_view(origin).substr(0, origin.rfind('/')));
  const QString pairing =
      tr("by %1: %2%3").arg(displayText(PairedByTitle(load.evidence)), source, displayText(layer));
  return text == loadedText({}) ? pairing : tr("%1, %2").arg(pairing, text);
}

QString PlanTreeModel::toolTipFor(NodeId node) const {
  const std::optional<size_t> item = outline()->itemOf(node);
  if (!item) return toolTipOf({displayName(outline()->tree.PathOf(node)), stateOf(node)});
  const Side& side = *outline()->side;
  const Item& variable = side[*item];
  QStringList lines = {displayName(variable.key),
                       displayText(RoleTitle(variable.role) + ", " + DTypeName(variable.dtype) +
                                   " " + FormatShape(variable.shape))};
  if (!m_isTarget) return toolTipOf(lines);
  if (const auto names = side.GraphNamesOf(*item); side.is_of_tensorflow() && !names.empty())
    lines << tr("Patterns match against %1")
                 .arg(displayText(names.front().name) + (names.size() > 1 ? u", …"_s : QString()));
  const Load& load = m_preview->mapping.loads[*item];
  lines << (load.why.empty() ? stateOf(node) : displayText(load.why));
  if (load.origin) {
    lines << tr("Paired by %1 with %2")
                 .arg(displayText(PairedByTitle(load.evidence)),
                      displayText(m_preview->mapping.OriginOf(*item).key));
  }
  if (load.IsGuessed()) lines << tr("This is a guess from the shapes and the order of the layers.");
  if (IsOptimizerOrStep(variable))
    lines << tr("The Optimizer and Global step options under Rules control this variable.");
  return toolTipOf(lines);
}

QVariant PlanTreeModel::iconOf(NodeId node) const {
  const Tally& tally = m_tree->tallies[node];
  if (tally.conflicts > 0) return themedIcon("error", Tint::Error);
  if (tally.loaded == 0) return themedIcon("fresh");
  return themedIcon(tally.fresh == 0 ? "sound" : "fresh", Tint::Accent);
}

QVariant PlanTreeModel::checkStateOf(NodeId node) const {
  const Tally& tally = m_tree->tallies[node];
  if (tally.tickable == 0) return {};
  if (tally.ticked == 0) return Qt::Unchecked;
  return tally.ticked == tally.tickable ? Qt::Checked : Qt::PartiallyChecked;
}

}  // namespace ckptscope::ui
