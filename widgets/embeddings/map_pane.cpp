#include "widgets/embeddings/map_pane.h"

#include <QProgressBar>
#include <QSlider>
#include <QToolButton>

#include "widgets/common/controls.h"
#include "widgets/common/elided_label.h"
#include "widgets/common/text.h"
#include "widgets/embeddings/color_legend.h"
#include "widgets/jobs/string_literals.h"

namespace ckptscope::ui {
namespace {

enum class Arrows : std::uint8_t { OfRows, OfGroups, None };

}  // namespace

MapPane::MapPane(JobRunner& runner, QWidget* parent)
    : QWidget(parent),
      m_mapper(runner),
      m_colorJob(runner),
      m_plot(new RowMapPlot(runner)),
      m_legend(new ColorLegend),
      // In the order of MapMethod.
      m_method(
          makeChoice(tr("Map by"), {tr("UMAP"), tr("PCA")},
                     tr("UMAP keeps neighbours together, and PCA keeps the largest distances"))),
      m_colorBy(new ColumnChoice(tr("Colour rows by"), tr("The column that colours the map"),
                                 ColumnChoice::Kind::Either)),
      m_pairControls(new QWidget),
      m_slider(new QSlider(Qt::Horizontal)),
      m_arrows(
          makeChoice(tr("Arrows"), {tr("Row arrows"), tr("Group arrows"), tr("No arrows")},
                     tr("Draw the move from A to B of the selected rows, or else of those that "
                        "moved most; or draw each group's mean move"))),
      m_caption(new ElidedLabel),
      m_progress(new QProgressBar),
      m_cancel(new QToolButton) {
  m_plot->setLegend(m_legend);
  m_slider->setAccessibleName(tr("From A to B"));
  m_slider->setToolTip(tr("Move every row from its place in A to its place in B"));
  m_slider->setRange(0, 50);
  auto* pair = makeFlush<QHBoxLayout>(m_pairControls);
  pair->addWidget(makeHeading(u"A"_s, 1));
  pair->addWidget(m_slider, 1);
  pair->addWidget(makeHeading(u"B"_s, 1));
  pair->addWidget(m_arrows);
  auto* layout = makeFlush<QVBoxLayout>(this);
  layout->setSpacing(3);
  layout->addLayout(makeHeader());
  layout->addWidget(m_plot, 1);
  layout->addWidget(m_legend);
  layout->addWidget(m_pairControls);
  layout->addLayout(makeFooter());

  connect(&m_mapper, &RowMapper::changed, this, &MapPane::showScene);
  connect(&m_mapper, &RowMapper::progressed, this, &MapPane::showProgress);
  connect(m_method, &QComboBox::activated, this,
          [this](int method) { m_mapper.setMethod(static_cast<MapMethod>(method)); });
  connect(m_cancel, &QToolButton::clicked, &m_mapper, &RowMapper::cancel);
  connect(m_colorBy, &QComboBox::activated, this, &MapPane::recolor);
  connect(m_slider, &QSlider::valueChanged, this, &MapPane::showScene);
  connect(m_arrows, &QComboBox::activated, this, &MapPane::showMarks);
  connect(m_plot, &RowMapPlot::lassoed, this, &MapPane::picked);
  connect(m_legend, &ColorLegend::groupClicked, this, [this](size_t column, uint32_t group) {
    Q_EMIT picked([=](const RowTable& table) { return RowsInGroup(table.columns[column], group); });
  });
}

QLayout* MapPane::makeHeader() {
  auto* header = makeFlush<QHBoxLayout>();
  header->setSpacing(2);
  header->addWidget(m_method);
  header->addWidget(m_colorBy);
  header->addStretch();
  header->addWidget(makeButton(m_plot->lassoAction()));
  for (QAction* action : m_plot->toolActions()) header->addWidget(makeButton(action));
  return header;
}

QLayout* MapPane::makeFooter() {
  m_caption->setObjectName(u"mapCaption"_s);
  m_caption->setForegroundRole(QPalette::PlaceholderText);
  m_progress->setTextVisible(false);
  m_progress->setFixedSize(5 * fontMetrics().height(), fontMetrics().height() / 2);
  m_cancel->setText(tr("Cancel UMAP"));
  m_cancel->setToolTip(tr("Stop UMAP, and show PCA"));
  m_cancel->setAutoRaise(true);
  m_caption->setMinimumHeight(m_cancel->sizeHint().height());
  auto* footer = makeFlush<QHBoxLayout>();
  footer->addWidget(m_caption, 1);
  footer->addWidget(m_progress);
  footer->addWidget(m_cancel);
  return footer;
}

void MapPane::setRows(const RowSetPtr& set) {
  m_colorJob.stop();
  m_set = set;
  m_selection = {};
  m_coloring.reset();
  m_marks = {};
  m_legend->setColoring(nullptr);
  m_colorBy->clear();
  m_pairControls->setVisible(set && set->is_pair());
  m_mapper.setRows(set);
}

void MapPane::setTable(const RowTablePtr& table, const RowColumn* colorBy) {
  m_selection = {table};
  m_coloring.reset();
  m_legend->setColoring(nullptr);
  m_colorBy->setTable(*table, colorBy);
  recolor();
}

void MapPane::setSelection(const RowSelection& selection) {
  m_selection = selection;
  // The colours are on their way, and a picture without them would flash.
  if (!m_colorJob.isRunning()) showScene();
}

void MapPane::setMarks(RowMapPlot::Marks marks) {
  m_marks = std::move(marks);
  showMarks();
}

void MapPane::recolor() {
  const std::optional<size_t> column = m_colorBy->column();
  if (!column) {
    showScene();
    return;
  }
  m_colorJob.start(
      [table = m_selection.table, number = *column](const Work&) {
        return std::make_shared<const RowColoring>(RowColoring::of(*table, number));
      },
      [this](RowColoringPtr coloring) {
        m_coloring = std::move(coloring);
        m_legend->setColoring(m_coloring);
        showScene();
      });
}

void MapPane::showScene() {
  const float towardsB =
      static_cast<float>(m_slider->value()) / static_cast<float>(m_slider->maximum());
  m_method->setCurrentIndex(static_cast<int>(m_mapper.method()));
  m_plot->setScene({m_mapper.map(), m_selection, m_coloring, towardsB},
                   m_mapper.error().ok() ? tr("Reading the rows…") : errorText(m_mapper.error()));
  m_caption->setText(captionText());
  showProgress();
  showMarks();
}

void MapPane::showProgress() {
  m_progress->setValue(qRound(100 * m_mapper.fraction()));
  m_progress->setVisible(m_mapper.isRunning());
  m_cancel->setVisible(m_mapper.isRunning() && m_mapper.map());
}

void MapPane::showMarks() {
  RowMapPlot::Marks marks = m_marks;
  const auto arrows = static_cast<Arrows>(m_arrows->currentIndex());
  marks.hasGroupArrows = arrows == Arrows::OfGroups;
  if (arrows != Arrows::OfRows) marks.arrows.clear();
  m_plot->setMarks(std::move(marks));
}

QString MapPane::captionText() const {
  const RowMapPtr map = m_mapper.map();
  if (!map) return {};
  if (!m_mapper.error().ok()) return errorText(m_mapper.error());
  if (m_mapper.isRunning()) {
    if (m_mapper.method() == MapMethod::kPca) return tr("Placing the rows…");
    return map->method == MapMethod::kUmap ? tr("UMAP is settling…")
                                           : tr("This is PCA, until UMAP has its neighbours.");
  }
  const QString all = countedText(m_set->population(), "row");
  QStringList parts = {
      m_set->size() < m_set->population()
          ? tr("The map shows a sample of %1 of %2.").arg(countText(m_set->size()), all)
          : tr("The map shows all %1.").arg(all)};
  if (map->unplaced_rows > 0)
    parts << tr("Not finite, and not drawn: %1.").arg(countText(map->unplaced_rows));
  if (map->zero_rows > 0)
    parts << tr("Zero, in the lower left corner: %1.").arg(countText(map->zero_rows));
  if (map->method == MapMethod::kUmap && map->laid_out < m_set->size())
    parts << tr("UMAP laid out %1 and placed the rest.").arg(countText(map->laid_out));
  return parts.join(u' ');
}

}  // namespace ckptscope::ui
