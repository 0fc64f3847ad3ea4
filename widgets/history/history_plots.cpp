#include "widgets/history/history_plots.h"

#include <cmath>

#include <QComboBox>
#include <QLabel>
#include <QStackedWidget>
#include <QTabWidget>
#include <QToolButton>

#include "core/compare/history/history_summary.h"
#include "widgets/common/controls.h"
#include "widgets/common/elided_label.h"
#include "widgets/common/text.h"
#include "widgets/history/history_tree_model.h"
#include "widgets/history/row_trails_panel.h"
#include "widgets/history/run_map_panel.h"
#include "widgets/plots/cell_plot.h"
#include "widgets/plots/line_plot.h"
#include "widgets/plots/ridge_plot.h"
#include "widgets/session/session.h"

namespace ckptscope::ui {
namespace {

std::vector<SnapshotPtr> readableSnapshots(const RunHistoryPtr& run) {
  std::vector<SnapshotPtr> snapshots = run ? run->history.snapshots : std::vector<SnapshotPtr>();
  std::erase_if(snapshots, [](const SnapshotPtr& each) { return !each->problem.ok(); });
  return snapshots;
}

LinePlot::Series seriesOf(std::span<const SnapshotPtr> run, const std::string& path,
                          std::optional<double> ScopeFigures::* figure) {
  LinePlot::Series series{displayText(run.front()->address().parent().name())};
  for (size_t i = 0; i < run.size(); ++i) {
    const ScopeFigures figures = FiguresOf(*run[i], path);
    const auto step = static_cast<double>(run[i]->Position().value_or(i));
    if (figures.non_finite > 0 || figures.*figure)
      series.points.emplace_back(step, figures.non_finite > 0 ? NAN : *(figures.*figure));
  }
  return series;
}

std::vector<RidgePlot::Ridge> ridgesOf(std::span<const SnapshotPtr> run,
                                       std::span<const SnapshotPtr> overlay,
                                       const std::string& path) {
  std::vector<RidgePlot::Ridge> ridges;
  for (const SnapshotPtr& snapshot : run) {
    RidgePlot::Ridge& ridge = ridges.emplace_back(RidgePlot::Ridge{positionText(*snapshot)});
    if (const Trace* trace = snapshot->Find(path))
      std::tie(ridge.sketches[0], ridge.nonFinite) = std::pair(trace->sketch, trace->non_finite);
    const auto sameStep = std::ranges::find(overlay, snapshot->Position(), &Snapshot::Position);
    if (const Trace* trace = sameStep != overlay.end() ? (*sameStep)->Find(path) : nullptr)
      ridge.sketches[1] = trace->sketch;
  }
  return ridges;
}

std::vector<LinePlot::Marker> markersOf(const RunHistory& run) {
  std::vector<LinePlot::Marker> markers;
  const auto add = [&](size_t save, const QString& label, bool isAlarm) {
    if (const std::optional<int64_t> step = run.history.snapshots[save]->Position())
      markers.push_back({static_cast<double>(*step), label, isAlarm});
  };
  if (run.verdict.onset) add(run.verdict.onset->snapshot, HistoryPlots::tr("first bad"), true);
  for (const size_t reset : run.verdict.resets) add(reset, HistoryPlots::tr("reset"), false);
  return markers;
}

using MapColumn = std::vector<std::optional<double>>;

// A row that covers several layers shows the largest update, or NaN if any of the layers has
// non-finite values.
MapColumn columnOf(const Snapshot& snapshot, const std::vector<std::string>& layers,
                   size_t layersInRow) {
  MapColumn column((layers.size() + layersInRow - 1) / layersInRow);
  for (size_t i = 0; i < layers.size(); ++i) {
    const ScopeFigures figures = FiguresOf(snapshot, layers[i]);
    std::optional<double>& cell = column[i / layersInRow];
    cell = figures.non_finite > 0 ? NAN
                                  : std::max(cell, figures.relative_update,
                                             [](auto a, auto b) { return b && (!a || *a < *b); });
  }
  return column;
}

CellPlot::Grid mapOf(std::span<const SnapshotPtr> run, const QStringList& names,
                     absl::FunctionRef<const MapColumn&(const SnapshotPtr&)> columnFor) {
  QStringList steps;
  for (const SnapshotPtr& snapshot : run) steps << positionText(*snapshot);
  CellPlot::Grid grid{.columns = static_cast<int>(run.size()),
                      .horizontal = namesAxis(steps, Qt::Horizontal),
                      .vertical = namesAxis(names, Qt::Vertical),
                      .mode = ColorMap::Mode::LogMagnitude,
                      .colorLabel = HistoryPlots::tr("Relative update")};
  grid.horizontal.label = HistoryPlots::tr("Step");
  grid.cells.resize(names.size() * run.size());
  for (size_t save = 0; save < run.size(); ++save) {
    const MapColumn& column = columnFor(run[save]);
    for (size_t row = 0; row < column.size(); ++row)
      grid.cells[(row * run.size()) + save] = column[row];
  }
  grid.describe = [names, steps, cells = grid.cells](int row, int column) {
    const std::optional<double>& cell = cells[(row * steps.size()) + column];
    QString value = cell ? HistoryPlots::tr("Relative update %1").arg(exactText(*cell))
                         : HistoryPlots::tr("No earlier save to compare with");
    if (cell && std::isnan(*cell)) value = HistoryPlots::tr("Contains NaN or infinity");
    return QStringList{HistoryPlots::tr("%1 at step %2").arg(names[row], steps[column]), value};
  };
  return grid;
}

}  // namespace

struct HistoryPlots::PlotContents {
  QString title;
  std::vector<std::filesystem::path> saves;
  std::vector<std::string> layers;
  bool hasMoreLayers = false;
  size_t layersInRow = 1;
  MapColumns columns;
  CellPlot::Grid map;
  std::vector<RidgePlot::Ridge> ridges;  // For a variable, instead of the map.
  std::vector<LinePlot::Series> norms;
  std::vector<LinePlot::Series> updates;
};

HistoryPlots::HistoryPlots(Session& session, QWidget* parent)
    : QWidget(parent),
      m_job(session.runner()),
      m_title(new ElidedLabel),
      m_whole(new QToolButton),
      m_tags(makeChoice(tr("Logged scalar"), {},
                        tr("The scalar to plot from the TensorBoard event files"))),
      m_hint(new ElidedLabel),
      m_upper(new QStackedWidget),
      m_scopeTabs(new QTabWidget),
      m_layerMap(new RunMapPanel(session.runner())),
      m_map(new CellPlot),
      m_variableTabs(new QTabWidget),
      m_ridges(new RidgePlot),
      m_trails(new RowTrailsPanel(session)),
      m_norm(new LinePlot),
      m_update(new LinePlot),
      m_scalar(new LinePlot),
      m_content(new QWidget),
      m_absent(makeCaption(tr("The plots will appear once a save has been read."))) {
  emphasize(*m_title, 1.1);
  m_hint->setForegroundRole(QPalette::PlaceholderText);
  m_absent->setAlignment(Qt::AlignCenter);
  m_norm->setAccessibleName(tr("Norm"));
  m_update->setAccessibleName(tr("Update"));
  m_scalar->setAccessibleName(tr("Scalar"));
  m_tags->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
  m_tags->setMinimumContentsLength(14);
  m_whole->setText(tr("Show the Whole Model"));
  m_whole->setToolTip(tr("Go back to the overview of the run"));
  for (LinePlot* plot : {m_scalar, m_norm, m_update})
    plot->setMinimumWidth(10 * fontMetrics().height());
  m_scopeTabs->addTab(m_layerMap, tr("Layer map"));
  m_scopeTabs->addTab(m_map, tr("Layers by save"));
  m_upper->addWidget(m_scopeTabs);
  m_variableTabs->addTab(m_ridges, tr("Distribution"));
  m_variableTabs->addTab(m_trails, tr("Rows"));
  m_upper->addWidget(m_variableTabs);
  auto* lines = makeFlush<QHBoxLayout>();
  lines->addWidget(m_scalar);
  lines->addWidget(m_norm);
  lines->addWidget(m_update);
  auto* stack = makeFlush<QVBoxLayout>(m_content);
  auto* header = makeFlush<QHBoxLayout>();
  header->addWidget(m_title, 1);
  header->addWidget(m_whole);
  header->addWidget(m_tags);
  stack->addLayout(header);
  stack->addWidget(m_hint);
  stack->addWidget(m_upper, 5);
  stack->addLayout(lines, 2);
  auto* layout = makeFlush<QVBoxLayout>(this);
  layout->addWidget(m_content);
  layout->addWidget(m_absent);
  m_content->hide();

  connect(m_whole, &QToolButton::clicked, this, [this] { Q_EMIT pathChosen({}); });
  connect(m_tags, &QComboBox::activated, this, &HistoryPlots::showScalar);
  connect(m_layerMap, &RunMapPanel::pathChosen, this, &HistoryPlots::pathChosen);
  for (const QTabWidget* tabs : {m_scopeTabs, m_variableTabs})
    connect(tabs, &QTabWidget::currentChanged, this, &HistoryPlots::showHint);
  connect(m_ridges, &RidgePlot::ridgeActivated, this,
          [this](size_t ridge) { Q_EMIT saveChosen(m_saves[ridge]); });
  connect(m_map, &CellPlot::cellActivated, this, [this](int row, int column) {
    column == 0 ? Q_EMIT saveChosen(m_saves.front())
                : Q_EMIT savesChosen(m_saves[column - 1], m_saves[column], m_layers[row]);
  });
}

void HistoryPlots::setSubject(const RunHistoryPtr& run, const RunHistoryPtr& overlay, NodeId node) {
  m_job.stop();
  if (!run || !run->latest) {
    m_content->hide();
    m_absent->show();
    m_runs = {};
    return;
  }
  if (m_subject != std::pair(run->branches, node)) m_columns.clear();
  m_subject = {run->branches, node};
  m_runs = {run, overlay};
  m_whole->setVisible(node != NameTree::kRoot);
  if (const std::optional<size_t> trace = run->branches->itemOf(node)) {
    showTrails(run, run->latest->traces[*trace]);
  } else {
    m_layerMap->setSubject(run, run->branches->tree.PathOf(node));
  }
  m_job.start([run, overlay, node,
               known = m_columns](const Work&) { return contentsOf(run, overlay, node, known); },
              [this](PlotContents contents) { showContents(std::move(contents)); });
}

HistoryPlots::PlotContents HistoryPlots::contentsOf(const RunHistoryPtr& run,
                                                    const RunHistoryPtr& overlay, NodeId top,
                                                    const MapColumns& known) {
  constexpr size_t kMostLayers = 300;
  const Branches& branches = *run->branches;
  const std::string path = branches.tree.PathOf(top);
  const std::vector<SnapshotPtr> own = readableSnapshots(run);
  const std::vector<SnapshotPtr> others = readableSnapshots(overlay);
  PlotContents contents{.title =
                            top == NameTree::kRoot ? tr("The whole model") : displayName(path)};
  for (const SnapshotPtr& snapshot : own) contents.saves.push_back(snapshot->save.address.path());
  for (const auto* each : {&own, &others}) {
    if (each->empty()) continue;
    contents.norms.push_back(seriesOf(*each, path, &ScopeFigures::norm));
    contents.updates.push_back(seriesOf(*each, path, &ScopeFigures::update));
  }
  if (branches.itemOf(top)) {
    contents.ridges = ridgesOf(own, others, path);
    return contents;
  }
  std::vector<NodeId> layers = branches.layersIn(
      top, [&](size_t trace) { return run->latest->traces[trace].role == Role::kWeight; });
  contents.hasMoreLayers = layers.size() > kMostLayers;
  if (layers.empty() || (contents.hasMoreLayers && branches.children[top].size() > 1))
    layers = branches.children[top];
  contents.layersInRow = std::max<size_t>(1, (layers.size() + kMostLayers - 1) / kMostLayers);
  std::vector<std::string> paths;
  QStringList names;
  for (size_t i = 0; i < layers.size(); ++i) {
    paths.push_back(branches.tree.PathOf(layers[i]));
    if (i % contents.layersInRow != 0) continue;
    const size_t more = std::min(contents.layersInRow, layers.size() - i) - 1;
    contents.layers.push_back(paths.back());
    names << displayName(branches.pathWithin(top, layers[i])) +
                 (more > 0 ? tr(" and %1 more").arg(more) : QString());
  }
  contents.map = mapOf(own, names, [&](const SnapshotPtr& snapshot) -> const MapColumn& {
    const auto found = known.find(snapshot);
    return *(contents.columns[snapshot] = found != known.end()
                                              ? found->second
                                              : std::make_shared<const MapColumn>(columnOf(
                                                    *snapshot, paths, contents.layersInRow)));
  });
  return contents;
}

void HistoryPlots::showContents(PlotContents contents) {
  m_saves = std::move(contents.saves);
  m_layers = std::move(contents.layers);
  m_columns = std::move(contents.columns);
  m_title->setText(contents.title);
  for (Plot* plot : std::initializer_list<Plot*>{m_map, m_ridges, m_norm, m_update})
    plot->setTitle(contents.title);
  if (contents.ridges.empty()) {
    QString hint =
        tr("How far each layer moved since the previous save; ✕ is NaN or infinity. Double-click a "
           "cell to compare the two saves.");
    if (contents.layersInRow > 1) {
      hint =
          tr("Each row covers %1 layers, and shows their largest update since the previous save.")
              .arg(contents.layersInRow);
    }
    if (contents.hasMoreLayers) hint += tr(" Select a scope to see its layers.");
    m_hint->setText(hint);
    m_map->setGrid(std::move(contents.map));
    m_upper->setCurrentWidget(m_scopeTabs);
  } else {
    m_hint->setText(tr(
        "The distribution in each save, with outliers clipped. Double-click a save to open it."));
    m_ridges->setRidges(std::move(contents.ridges));
    m_upper->setCurrentWidget(m_variableTabs);
  }
  m_norm->setSeries(std::move(contents.norms), {.label = tr("Step"), .ticks = Ticks::counts()},
                    tr("L2 norm"));
  m_update->setSeries(std::move(contents.updates), {.label = tr("Step"), .ticks = Ticks::counts()},
                      tr("L2 norm of the update"));
  listScalars();
  showScalar();
  for (LinePlot* plot : {m_scalar, m_norm, m_update}) plot->setMarkers(markersOf(*m_runs.front()));
  m_absent->hide();
  m_content->show();
  showHint();
}

void HistoryPlots::showHint() {
  m_hint->setHidden(m_layerMap->isVisible() || m_trails->isVisible());
}

void HistoryPlots::showTrails(const RunHistoryPtr& run, const Trace& trace) {
  offerTab(*m_variableTabs, m_trails, trace.has_rows);
  if (!trace.has_rows) return;
  std::vector<Save> saves;
  std::vector<double> steps;
  for (const SnapshotPtr& snapshot : readableSnapshots(run)) {
    steps.push_back(static_cast<double>(snapshot->Position().value_or(std::ssize(saves))));
    saves.push_back(snapshot->save);
  }
  m_trails->setSubject(std::move(saves), std::move(steps), trace.path);
}

void HistoryPlots::listScalars() {
  const RunScalars& scalars = m_runs.front()->scalars;
  const QVariant chosen = m_tags->currentData();
  m_tags->clear();
  for (const auto& [tag, series] : scalars.series())
    m_tags->addItem(displayName(tag), QByteArray::fromStdString(tag));
  const int kept = m_tags->findData(chosen);
  m_tags->setCurrentIndex(
      kept >= 0 ? kept : m_tags->findData(QByteArray::fromStdString(scalars.MainTag())));
  m_tags->setVisible(m_tags->count() > 1);
  m_scalar->setVisible(m_tags->count() > 0);
}

void HistoryPlots::showScalar() {
  std::vector<LinePlot::Series> lines;
  const std::string tag = m_tags->currentData().toByteArray().toStdString();
  for (const RunHistoryPtr& run : m_runs) {
    if (!run || !run->latest || !run->scalars.series().contains(tag)) continue;
    LinePlot::Series& line =
        lines.emplace_back(LinePlot::Series{displayText(run->latest->address().parent().name())});
    for (const auto& [step, value] : run->scalars.series().at(tag).points())
      line.points.emplace_back(static_cast<double>(step), value);
  }
  m_scalar->setTitle(m_tags->currentText());
  m_scalar->setSeries(std::move(lines), {.label = tr("Step"), .ticks = Ticks::counts()},
                      m_tags->currentText());
}

}  // namespace ckptscope::ui
