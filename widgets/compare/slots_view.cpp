#include "widgets/compare/slots_view.h"

#include <algorithm>
#include <cmath>

#include <QHeaderView>

#include "core/analysis/plots/norms.h"
#include "widgets/common/controls.h"
#include "widgets/common/text.h"
#include "widgets/common/text_table.h"
#include "widgets/compare/overlaid_histograms.h"
#include "widgets/jobs/string_literals.h"
#include "widgets/plots/line_plot.h"

namespace ckptscope::ui {
namespace {

constexpr size_t kMostWeights = 600;

absl::StatusOr<std::vector<LinePlot::Series>> normsOf(const SlotComparison& slot,
                                                      const Work& work) {
  constexpr int kMostPoints = 400;
  std::vector<LinePlot::Series> series = {{u"A"_s}, {u"B"_s}};
  for (size_t side = 0; side < 2; ++side) {
    const TensorHandle& values = slot.values.at(side);
    if (!values || ElementCount(values.info().shape) == 0) continue;
    const MatrixWindow whole = WholeMatrix(values.info().shape);
    const bool isVector = values.info().shape.size() < 2;
    CKPT_ASSIGN_OR_RETURN(const Norms norms,
                          ComputeNorms(*values.checkpoint, values.id,
                                       isVector ? MatrixAxis::kColumns : MatrixAxis::kRows,
                                       isVector ? whole.columns : whole.rows, kMostPoints, work));
    for (int64_t group = 0; group < std::ssize(norms.groups); ++group) {
      series[side].points.emplace_back(
          static_cast<double>(norms.lines.Part(group).start),
          norms.groups[group].non_finite > 0 ? NAN : std::max(0.0, norms.groups[group].max));
    }
  }
  return series;
}

}  // namespace

SlotsView::SlotsView(JobRunner& runner, const PairRef& selected)
    : PairView(runner, tr("Optimizer"), selected),
      m_rowsJob(runner, tr("Reading")),
      m_distributionsJob(runner, tr("Reading")),
      m_table(new TextTable(tr("Slots"))),
      m_plot(new LinePlot),
      m_plotPane(new ResultPane(m_plot, m_rowsJob)) {
  m_table->setSelectionMode(QAbstractItemView::SingleSelection);
  m_table->header()->setStretchLastSection(true);
  m_plot->setAccessibleName(tr("Slot by row"));
  auto* histograms = new QWidget;
  auto* row = makeFlush<QHBoxLayout>(histograms);
  for (LinePlot*& plot : m_distributions) {
    plot = new LinePlot;
    plot->setAccessibleName(tr("Slot distribution"));
    plot->setMinimumWidth(8 * fontMetrics().height());
    row->addWidget(plot);
  }
  m_distributionsPane = new ResultPane(histograms, m_distributionsJob);
  auto* content = new QWidget;
  auto* layout = makeFlush<QVBoxLayout>(content);
  layout->addWidget(m_table, 1);
  layout->addWidget(m_distributionsPane, 1);
  layout->addWidget(m_plotPane, 1);
  setContent(content);
  connect(m_table, &QTreeWidget::currentItemChanged, this, &SlotsView::showRows);
  connect(m_table, &QTreeWidget::currentItemChanged, this, &SlotsView::showDistributions);
  connect(m_distributionsPane, &ResultPane::retryRequested, this, &SlotsView::showDistributions);
  connect(m_plotPane, &ResultPane::retryRequested, this, &SlotsView::showRows);
}

void SlotsView::load() {
  m_rowsJob.stop();
  m_distributionsJob.stop();
  std::vector<size_t> weights = selected().weightsWithSlots();
  const QString limit =
      weights.size() > kMostWeights
          ? tr(" Showing the first %1 weights; select a scope to see others.").arg(kMostWeights)
          : QString();
  weights.resize(std::min(weights.size(), kMostWeights));
  loadWith(
      [scope = selected(), weights](const TensorRef&, const Work& work) {
        return CompareSlots(scope.comparison(), weights, work);
      },
      [this, limit](std::vector<SlotComparison> compared) {
        showSlots(std::move(compared));
        setCaption(tr("Values are root mean squares. The effective step is m̂ / (√v̂ + ε), using "
                      "each run's own step count.") +
                   limit);
      });
}

void SlotsView::showSlots(std::vector<SlotComparison> compared) {
  m_table->setColumns({tr("Weight"), tr("Slot"), u"A"_s, u"B"_s, QString()}, 2);
  m_table->setColumnHidden(0, selected().pair().has_value());
  m_compared = std::move(compared);
  if (!selected().pair()) std::ranges::stable_partition(m_compared, &SlotComparison::is_problem);
  for (const SlotComparison& slot : m_compared) {
    const auto cells = [&](auto text) {
      QStringList texts = {displayName(selected().comparison().ItemOf(slot.weight).path),
                           displayText(slot.slot)};
      for (const std::optional<double>& figure : slot.root_mean_squares)
        texts << (figure ? text(*figure) : u"–"_s);
      return texts << displayText(slot.remark);
    };
    m_table->addRow(cells(roundedText), cells(exactText))
        ->setTextAlignment(4, Qt::AlignLeft | Qt::AlignVCenter);
  }
  m_table->fitColumns();
  m_table->setMaximumHeight(
      m_table->header()->sizeHint().height() +
      ((m_table->topLevelItemCount() + 1) * std::max(0, m_table->sizeHintForRow(0))));
  m_table->setColumnWidth(0, std::min(m_table->columnWidth(0), width() / 3));
  m_table->setCurrentItem(m_table->topLevelItem(0));
}

void SlotsView::showDistributions() {
  m_distributionsJob.stop();
  const int row = m_table->indexOfTopLevelItem(m_table->currentItem());
  if (row < 0) return;
  // The selected slot is always among those shown.
  std::vector<SlotComparison> shown;
  for (const SlotComparison& slot : m_compared) {
    if (slot.weight != m_compared[row].weight) continue;
    if (shown.size() < m_distributions.size()) shown.push_back(slot);
    if (&slot == &m_compared[row]) shown.back() = slot;
  }
  m_distributionsPane->showProgress();
  m_distributionsJob.start(
      [shown](const Work& work) -> absl::StatusOr<std::vector<OverlaidHistograms>> {
        std::vector<OverlaidHistograms> all;
        for (const SlotComparison& slot : shown) {
          CKPT_ASSIGN_OR_RETURN(all.emplace_back(),
                                OverlaidHistograms::of(slot.values, true, work));
        }
        return all;
      },
      [this, shown,
       weight = displayName(selected().comparison().ItemOf(m_compared[row].weight).path)](
          const absl::StatusOr<std::vector<OverlaidHistograms>>& all) {
        if (!all.ok()) {
          m_distributionsPane->showText(errorText(all.status()));
          return;
        }
        for (size_t i = 0; i < m_distributions.size(); ++i) {
          LinePlot& plot = *m_distributions.at(i);
          plot.setVisible(i < shown.size());
          if (i >= shown.size()) continue;
          plot.setTitle(weight + u'/' + displayText(shown[i].slot));
          (*all)[i].showIn(plot, displayText(shown[i].slot));
        }
        m_distributionsPane->showContent();
      });
}

void SlotsView::showRows() {
  m_rowsJob.stop();
  const int row = m_table->indexOfTopLevelItem(m_table->currentItem());
  if (row < 0) return;
  const SlotComparison& slot = m_compared[row];
  const Item& weight = selected().comparison().ItemOf(slot.weight);
  if (weight.table != nullptr) {
    m_plotPane->showText(
        tr("A keyed table has no row order to plot. The Rows tab shows m, v and the effective step "
           "for each id."));
    return;
  }
  m_plotPane->showProgress();
  m_plot->setTitle(displayText(weight.path + "/" + slot.slot));
  m_rowsJob.start(
      [slot](const Work& work) { return normsOf(slot, work); },
      [this, name = displayText(slot.slot)](absl::StatusOr<std::vector<LinePlot::Series>> series) {
        if (!series.ok()) {
          m_plotPane->showText(errorText(series.status()));
          return;
        }
        const bool isGrouped = std::ranges::any_of(*series, [](const LinePlot::Series& each) {
          return !each.points.empty() &&
                 each.points.back().x() >= static_cast<double>(each.points.size());
        });
        m_plot->setSeries(

            *std::move(series),
            {.label = isGrouped ? tr("Row (maximum of each group)") : tr("Row"),
             .ticks = Ticks::indices()},
            tr("L2 norm of %1").arg(name));
        m_plotPane->showContent();
      });
}

}  // namespace ckptscope::ui
