#include "widgets/compare/pair_panel.h"

#include <QLabel>
#include <QTabWidget>
#include <QToolButton>

#include "core/analysis/health/matrices.h"
#include "core/analysis/plots/unit_matrix.h"
#include "core/edit/computed/computed.h"
#include "widgets/common/controls.h"
#include "widgets/common/elided_label.h"
#include "widgets/common/text.h"
#include "widgets/compare/both_values_view.h"
#include "widgets/compare/change_map_view.h"
#include "widgets/compare/compare_tree_model.h"
#include "widgets/compare/numbers_view.h"
#include "widgets/compare/pair_plots.h"
#include "widgets/compare/ranking_view.h"
#include "widgets/compare/row_drift_view.h"
#include "widgets/compare/slots_view.h"
#include "widgets/jobs/string_literals.h"
#include "widgets/views/heat_map_view.h"
#include "widgets/views/spectrum_view.h"

namespace ckptscope::ui {
namespace {

bool isEmbedding(const PairRef& selected) {
  const Item& item = selected.comparison().ItemOf(selected.pair().value());
  return item.role == Role::kWeight && (item.table != nullptr || IsEmbeddingName(item.path));
}

QString scopeSummary(const PairRef& scope) {
  const Compared& compared = *scope.compared;
  const auto byRole = RollUpByRole(scope.comparison(), compared.branches->tree, scope.node,
                                   *compared.outcomes, compared.tolerance);
  const QStringList titles = {PairPanel::tr("Weights"),  PairPanel::tr("Moving statistics"),
                              PairPanel::tr("Slots"),    PairPanel::tr("Moving averages"),
                              PairPanel::tr("Counters"), PairPanel::tr("Others")};
  QStringList lines;
  for (int role = 0; role < titles.size(); ++role) {
    if (byRole.at(role).total() > 0)
      lines << u"%1: %2"_s.arg(titles[role], displayText(byRole.at(role).Describe()));
  }
  if (scope.node == NameTree::kRoot && !scope.comparison().changed_values().empty())
    lines << PairPanel::tr("Numbers: %1")
                 .arg(displayText(DescribeChangedValues(scope.comparison().changed_values())));
  return lines.join(u'\n');
}

QString figuresText(const Difference& difference, bool isOverlap) {
  QStringList parts;
  if (difference.is_identical)
    return isOverlap ? PairPanel::tr("The overlapping part is identical.") : QString();
  if (difference.compared > 0) {
    parts << PairPanel::tr("largest change %1").arg(roundedText(difference.max_abs))
          << (difference.IsFromZero()
                  ? PairPanel::tr("A is all zeros")
                  : PairPanel::tr("relative L2 %1").arg(roundedText(difference.RelativeL2())));
  }
  if (difference.Cosine())
    parts << PairPanel::tr("cosine %1").arg(roundedText(*difference.Cosine()));
  if (difference.non_finite_changes > 0)
    parts << PairPanel::tr("%1 changed to or from NaN or infinity")
                 .arg(countedText(difference.non_finite_changes, "value"));
  return (isOverlap ? PairPanel::tr("In the overlapping part: ") : QString()) +
         parts.join(u" · "_s);
}

QString pairSummary(const PairRef& selected) {
  const size_t pair = selected.pair().value();
  const Comparison& comparison = selected.comparison();
  const PairOutcome& outcome = (*selected.compared->outcomes)[pair];
  const auto typeOf = [](const Item& item) {
    return displayText(item.TypeName() + " " + FormatShape(item.shape));
  };
  const Item& item = comparison.ItemOf(pair);
  const Item& other =
      comparison.pairs()[pair].b ? comparison.b()[*comparison.pairs()[pair].b] : item;
  QStringList facts = {statusText(outcome, selected.compared->tolerance),
                       typeOf(item) == typeOf(other)
                           ? typeOf(item)
                           : PairPanel::tr("from %1 to %2").arg(typeOf(item), typeOf(other))};
  if (other.path != item.path) facts << PairPanel::tr("%1 in B").arg(displayName(other.path));
  if (const std::optional<PairedBy> evidence = comparison.EvidenceOf(pair))
    facts << PairPanel::tr("paired by %1").arg(displayText(PairedByTitle(*evidence)));
  QStringList lines = {facts.join(u" · "_s), errorText(outcome.error)};
  if (outcome.difference)
    lines << figuresText(*outcome.difference, outcome.status == PairStatus::kShape);
  lines.removeAll(QString());
  return lines.join(u'\n');
}

}  // namespace

PairPanel::PairPanel(Session& session, QWidget* parent)
    : QWidget(parent),
      m_title(new ElidedLabel),
      m_whole(new QToolButton),
      m_summary(makeLabel()),
      m_tabs(new QTabWidget),
      m_noViews(makeCaption()),
      m_rows(new RowDriftView(session, m_selected)) {
  JobRunner& runner = session.runner();
  m_title->setObjectName(u"pairTitle"_s);
  emphasize(*m_title, 1.1);
  m_whole->setText(tr("Show the Whole Model"));
  m_whole->setToolTip(tr("Go back to the overview of the comparison"));
  m_summary->setObjectName(u"pairSummary"_s);
  m_summary->setWordWrap(true);
  letShrink(m_summary);
  m_noViews->setAlignment(Qt::AlignCenter);
  auto* map = new ChangeMapView(runner, m_selected);
  auto* ranking = new RankingView(runner, m_selected);
  auto* layers = new LayerChangeView(runner, m_selected);
  auto* heatMap = new HeatMapView(runner);
  auto* values = new BothValuesView(runner, m_selected);
  m_views = {map,
             ranking,
             layers,
             new NumbersView(runner, m_selected),
             new OverlayView(runner, m_selected),
             new ChangeHistogramView(runner),
             heatMap,
             new DensityView(runner, m_selected),
             values,
             m_rows,
             new SlotsView(runner, m_selected),
             new SpectrumView(runner, tr("Spectrum of B − A"))};
  for (TensorView* view : m_views)
    m_tabs->addTab(view, view == heatMap ? tr("Heat map of B − A") : view->title());
  squeezeTabs(*m_tabs);
  auto* layout = makeFlush<QVBoxLayout>(this);
  layout->setSpacing(3);
  auto* header = makeFlush<QHBoxLayout>();
  header->addWidget(m_title, 1);
  header->addWidget(m_whole);
  layout->addLayout(header);
  layout->addWidget(m_summary);
  layout->addWidget(m_tabs, 1);
  layout->addWidget(m_noViews, 1);

  connect(m_whole, &QToolButton::clicked, this, [this] { Q_EMIT pathChosen({}); });
  for (const ScopeView* view : std::initializer_list<ScopeView*>{map, ranking, layers})
    connect(view, &ScopeView::pathChosen, this, &PairPanel::pathChosen);
  connect(&heatMap->plot(), &HeatMapPlot::elementActivated, this,
          [this, values](const Index& index) {
            m_tabs->setCurrentWidget(values);
            values->goTo(IndexBeforeFlattening(
                m_selected.comparison().ItemOf(m_selected.pair().value()).shape, index));
          });
  setSelected({});
}

void PairPanel::setSelected(PairRef selected) {
  // A variable's views do not depend on the outcomes, so keep them if only the outcomes changed.
  const bool keepsViews = selected.pair() && m_selected.compared &&
                          selected.node == m_selected.node &&
                          selected.compared->comparison == m_selected.compared->comparison;
  m_selected = std::move(selected);
  m_title->clear();
  m_summary->clear();
  m_whole->setVisible(m_selected.compared && m_selected.node != NameTree::kRoot);
  if (m_selected.compared) {
    const bool isRoot = m_selected.node == NameTree::kRoot;
    m_title->setText(
        isRoot ? tr("The whole checkpoint")
               : displayName(m_selected.compared->branches->tree.PathOf(m_selected.node)));
    m_summary->setText(m_selected.pair() ? pairSummary(m_selected) : scopeSummary(m_selected));
  }
  if (!keepsViews) showViews();
}

void PairPanel::showViews() {
  // If B − A cannot be computed, use a string tensor instead. It carries the name, and no plot
  // supports it.
  const auto cells = m_selected.cells();
  const TensorRef change{
      .derived = Assemble({{m_title->text().toStdString(),
                            cells ? Subtracted(cells->back(), cells->front()) : Text({})}}),
      .derivedHasUnitsFirst =
          cells &&
          m_selected.comparison().a().MeaningOf(m_selected.pair().value()).has_units_first};
  QWidget* wanted = m_tabs->currentWidget();
  // Remember the focus, since a view loses it when its tensor is cleared.
  QWidget* focused =
      m_tabs->isAncestorOf(window()->focusWidget()) ? window()->focusWidget() : nullptr;
  for (TensorView* view : m_views) view->setTensor({});
  std::vector<TensorView*> supported;
  std::ranges::copy_if(m_views, std::back_inserter(supported), [&](TensorView* view) {
    return m_selected.compared && view->supports(change);
  });
  // Hiding every tab would lose the user's choice of tab.
  if (!supported.empty()) {
    for (TensorView* view : m_views)
      offerTab(*m_tabs, view, std::ranges::count(supported, view) > 0);
    const auto isSupported = [&](const QWidget* view) {
      return std::ranges::count(supported, view) > 0;
    };
    if (!isSupported(wanted))
      wanted = isSupported(m_rows) && isEmbedding(m_selected) ? m_rows : supported.front();
    m_tabs->setCurrentWidget(wanted);
  }

  m_tabs->setHidden(supported.empty());
  m_noViews->setVisible(supported.empty());
  m_noViews->setText(m_selected.compared
                         ? tr("Nothing to plot: A and B do not both have numeric values here.")
                         : tr("Choose A and B above to see what differs between them."));
  for (TensorView* view : supported) view->setTensor(change);
  if (focused != nullptr && focused->isVisible()) focused->setFocus();
}

}  // namespace ckptscope::ui
