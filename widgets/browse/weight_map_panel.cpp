#include "widgets/browse/weight_map_panel.h"

#include <cmath>

#include <QCheckBox>
#include <QComboBox>
#include <QLabel>
#include <QVBoxLayout>

#include "widgets/common/controls.h"
#include "widgets/common/text.h"
#include "widgets/jobs/string_literals.h"
#include "widgets/plots/layer_map/layer_map_pane.h"
#include "widgets/session/session.h"

namespace ckptscope::ui {
namespace {

bool isShare(WeightFigure figure) {
  return figure == WeightFigure::kZeros || figure == WeightFigure::kDeadUnits;
}

// A healthy map has little colour, so the text says that this is the answer.
QString keyTextOf(const LayerMap::Contents& contents) {
  QStringList sentences;
  double farthest = 0;
  for (const std::optional<double>& ratio : contents.values) {
    if (ratio && *ratio != 0)
      farthest = std::isfinite(*ratio) ? std::max({farthest, *ratio, 1 / *ratio}) : HUGE_VAL;
  }
  const bool isRatio = contents.scale == MapScale::Kind::kRatio;
  if (isRatio && farthest > 0 && farthest < 2)
    sentences << WeightMapPanel::tr(
                     "Every weight that is not zero lies within %1× of its row's median.")
                     .arg(std::ceil(10 * farthest) / 10);
  if (std::ranges::count(contents.values, std::optional<double>()) > 0)
    sentences << (isRatio
                      ? WeightMapPanel::tr(
                            "Hatched: not scanned, no siblings, no figure, or filtered out.")
                      : WeightMapPanel::tr("Hatched: not scanned, no figure, or filtered out."));
  return sentences.join(u' ');
}

}  // namespace

WeightMapPanel::WeightMapPanel(Session& session, QWidget* parent)
    : QWidget(parent),
      m_session(session),
      // In the order of WeightFigure.
      m_figure(
          makeChoice(tr("Colour by"),
                     {tr("Scale (RMS)"), tr("Largest |value|"), tr("Zeros"), tr("Dead units"),
                      tr("Adam update")},
                     tr("The figure that colours the map. The Adam update is RMS(m) / √mean(v)"))),
      m_againstSiblings(new QCheckBox(tr("Against siblings"))),
      m_pane(new LayerMapPane({m_figure, m_againstSiblings})),
      m_key(makeCaption()),
      m_job(session.runner()) {
  m_againstSiblings->setChecked(true);
  m_againstSiblings->setToolTip(tr("Divide each figure by the median of its row"));
  setAutoFillBackground(true);
  setBackgroundRole(QPalette::Base);
  auto* layout = new QVBoxLayout(this);
  layout->setContentsMargins(4, 4, 4, 0);
  layout->addWidget(m_pane, 1);
  layout->addWidget(m_key);
  m_key->setObjectName(u"mapKey"_s);
  m_key->setWordWrap(true);
  letShrink(m_key);
  connect(m_figure, &QComboBox::currentIndexChanged, this, &WeightMapPanel::refresh);
  connect(m_againstSiblings, &QCheckBox::toggled, this, &WeightMapPanel::refresh);
  connect(&m_pane->map(), &LayerMap::weightClicked, this, &WeightMapPanel::choose);
}

void WeightMapPanel::setScope(DocumentPtr document, NodeId scope) {
  m_document = std::move(document);
  m_scope = scope;
  layOut();
}

void WeightMapPanel::setMatches(std::vector<bool> matches) {
  m_matches = std::move(matches);
  refresh();
}

void WeightMapPanel::showEvent(QShowEvent* /*event*/) { layOut(); }

void WeightMapPanel::hideEvent(QHideEvent* /*event*/) { layOut(); }

void WeightMapPanel::layOut() {
  m_job.stop();
  m_map.reset();
  m_key->clear();
  m_pane->showContents({}, tr("Arranging the weights…"));
  if (!m_document || !isVisible()) return;
  m_job.start(
      [document = m_document, scope = m_scope](const Work&) {
        const VariableView* view = document->view ? &*document->view : nullptr;
        return std::make_shared<const WeightMap>(
            WeightMap::Of(*document->model, view, document->tree, scope));
      },
      [this](std::shared_ptr<const WeightMap> map) {
        m_map = std::move(map);
        refresh();
      });
}

void WeightMapPanel::refresh() {
  // The stores may already belong to the next document.
  if (!m_map || m_document != m_session.document()) return;
  const auto figure = static_cast<WeightFigure>(m_figure->currentIndex());
  m_againstSiblings->setVisible(!isShare(figure) && m_map->layout.HasSiblings());
  LayerMap::Contents contents{
      .layout = {m_map, &m_map->layout},
      .scale = isShare(figure) ? MapScale::Kind::kShare : MapScale::Kind::kLog,
      .describe = [this](size_t weight) { return describe(weight); }};
  const std::map<VariableId, const Finding*> findings = findingsByWeight();
  for (const WeightMap::Entry& entry : m_map->entries) {
    if (const auto found = findings.find(entry.variable); found != findings.end())
      contents.marks[contents.values.size()] = found->second->severity;
    contents.values.push_back(factsOf(entry).Get(figure));
  }
  if (!m_againstSiblings->isHidden() && m_againstSiblings->isChecked()) {
    contents.values = m_map->layout.AgainstSiblings(contents.values);
    contents.scale = MapScale::Kind::kRatio;
  }
  for (size_t weight = 0; weight < m_map->entries.size(); ++weight) {
    if (const NodeId node = m_map->entries[weight].node;
        node >= m_matches.size() || m_matches[node])
      continue;
    contents.values[weight].reset();
    contents.marks.erase(weight);
  }
  m_key->setText(keyTextOf(contents));
  m_pane->map().setTitle(tr("%1 – %2").arg(displayText(m_document->model->save().address.name()),
                                           m_figure->currentText()));
  m_pane->showContents(std::move(contents), tr("There are no weights here."));
}

WeightFacts WeightMapPanel::factsOf(const WeightMap::Entry& entry) const {
  const auto statisticsOf = [&](std::optional<TensorId> tensor) -> const Statistics* {
    const StatisticsStore::Result* result = tensor ? m_session.statistics().find(*tensor) : nullptr;
    return result != nullptr && result->ok() ? &**result : nullptr;
  };
  const std::map<VariableId, double>& shares = m_session.findings().deadShares();
  const auto share = shares.find(entry.variable);
  return {statisticsOf(entry.values), statisticsOf(entry.m), statisticsOf(entry.v),
          share != shares.end() ? std::optional(share->second) : std::nullopt};
}

std::map<VariableId, const Finding*> WeightMapPanel::findingsByWeight() const {
  const std::optional<std::vector<Finding>>& findings = m_session.findings().findings();
  if (!findings) return {};
  return WorstFindingOfEachWeight(*m_document->model, *findings);
}

QStringList WeightMapPanel::describe(size_t weight) const {
  const WeightMap::Entry& entry = m_map->entries[weight];
  const WeightFacts facts = factsOf(entry);
  QStringList lines = {shapeText(m_document->checkpoint->tensor(entry.values).shape)};
  for (int i = 0; i < m_figure->count(); ++i) {
    const auto figure = static_cast<WeightFigure>(i);
    if (const std::optional<double> value = facts.Get(figure))
      lines << tr("%1: %2").arg(m_figure->itemText(i), isShare(figure)
                                                           ? displayText(MapScale().Format(*value))
                                                           : roundedText(*value));
  }
  const LayerMap& map = m_pane->map();
  if (const auto ratio = map.contents().values[weight];
      ratio && map.scale().kind == MapScale::Kind::kRatio)
    lines << tr("%1 the median of its row").arg(displayText(map.scale().Format(*ratio)));
  const std::map<VariableId, const Finding*> findings = findingsByWeight();
  if (const auto found = findings.find(entry.variable); found != findings.end())
    lines << displayText(SeverityName(found->second->severity)) + u": "_s +
                 displayText(found->second->message);
  return lines;
}

void WeightMapPanel::choose(size_t weight) {
  const WeightMap::Entry entry = m_map->entries[weight];
  const std::map<VariableId, const Finding*> findings = findingsByWeight();
  const auto found = findings.find(entry.variable);
  found != findings.end() ? Q_EMIT findingChosen(*found->second) : Q_EMIT nodeChosen(entry.node);
}

}  // namespace ckptscope::ui
