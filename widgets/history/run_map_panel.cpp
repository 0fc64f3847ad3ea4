#include "widgets/history/run_map_panel.h"

#include <algorithm>

#include <QCheckBox>
#include <QComboBox>
#include <QLabel>
#include <QSlider>
#include <QVBoxLayout>

#include "widgets/common/controls.h"
#include "widgets/common/text.h"
#include "widgets/jobs/string_literals.h"
#include "widgets/plots/layer_map/layer_map_pane.h"

namespace ckptscope::ui {
namespace {

LayerMap::Contents mapOfSave(const RunHistory& run, size_t save,
                             std::shared_ptr<const LayerLayout> layout, RunFigure figure,
                             bool againstSiblings) {
  const SnapshotPtr& snapshot = run.history.snapshots[save];
  LayerMap::Contents contents{.layout = std::move(layout)};
  const std::vector<LayerLayout::Weight>& weights = contents.layout->weights;
  contents.values = FiguresIn(*snapshot, *contents.layout, figure);
  if (againstSiblings && contents.layout->HasSiblings()) {
    contents.values = contents.layout->AgainstSiblings(contents.values);
    contents.scale = MapScale::Kind::kRatio;
  }
  if (const std::optional<Onset>& onset = run.verdict.onset; onset && save >= onset->snapshot) {
    const auto culprit = std::ranges::find(weights, onset->path, &LayerLayout::Weight::path);
    if (culprit != weights.end()) contents.marks[culprit - weights.begin()] = Severity::kError;
  }
  contents.describe = [snapshot, shown = contents.layout](size_t weight) -> QStringList {
    const Trace* trace = snapshot->Find(shown->weights[weight].path);
    if (trace == nullptr) return {RunMapPanel::tr("This save has no figures for it")};
    if (trace->non_finite > 0)
      return {RunMapPanel::tr("NaN or infinite: %1").arg(countedText(trace->non_finite, "value"))};
    QStringList lines = {RunMapPanel::tr("Scale (RMS): %1").arg(roundedText(trace->scale()))};
    if (trace->update && trace->norm_before > 0)
      lines << RunMapPanel::tr("Relative update: %1")
                   .arg(roundedText(*trace->update / trace->norm_before));
    return lines;
  };
  return contents;
}

}  // namespace

RunMapPanel::RunMapPanel(JobRunner& runner, QWidget* parent)
    : QWidget(parent),
      // In the order of RunFigure.
      m_figure(makeChoice(tr("Colour the save by"), {tr("Relative update"), tr("Scale (RMS)")},
                          tr("The update is measured from the previous save"))),
      m_againstSiblings(new QCheckBox(tr("Against siblings"))),
      m_pane(new LayerMapPane({m_figure, m_againstSiblings})),
      m_slider(new QSlider(Qt::Horizontal)),
      m_saveName(makeLabel()),
      m_job(runner) {
  m_againstSiblings->setToolTip(tr("Divide each figure by the median of its row"));
  m_slider->setAccessibleName(tr("Save shown"));
  m_slider->setToolTip(tr("Move through the saves"));
  m_slider->setPageStep(1);
  m_saveName->setObjectName(u"saveShown"_s);
  setAutoFillBackground(true);
  setBackgroundRole(QPalette::Base);
  auto* footer = makeFlush<QHBoxLayout>();
  footer->addWidget(m_slider, 3);
  footer->addWidget(m_saveName, 1);
  letShrink(m_saveName);
  auto* layout = new QVBoxLayout(this);
  layout->setContentsMargins(4, 4, 4, 4);
  layout->addWidget(m_pane, 1);
  layout->addLayout(footer);

  connect(m_figure, &QComboBox::currentIndexChanged, this, &RunMapPanel::showSave);
  connect(m_againstSiblings, &QCheckBox::toggled, this, &RunMapPanel::showSave);
  connect(m_slider, &QSlider::valueChanged, this, [this](int save) {
    m_chosen = m_run->history.snapshots[save]->save;
    showSave();
  });
  connect(&m_pane->map(), &LayerMap::weightClicked, this, [this](size_t weight) {
    Q_EMIT pathChosen(std::string(m_pane->map().contents().layout->weights[weight].path));
  });
}

void RunMapPanel::setSubject(RunHistoryPtr run, std::string scope) {
  if (!m_run || m_run->branches != run->branches || m_scope != scope) m_layout.reset();
  m_run = std::move(run);
  m_scope = std::move(scope);
  const std::vector<SnapshotPtr>& snapshots = m_run->history.snapshots;
  auto shown = std::ranges::find_if(
      snapshots, [&](const SnapshotPtr& each) { return m_chosen == each->save; });
  if (const std::optional<Onset>& onset = m_run->verdict.onset; shown == snapshots.end())
    shown = std::ranges::find(snapshots, onset ? snapshots[onset->snapshot] : m_run->latest);
  const QSignalBlocker notByUser(m_slider);
  m_slider->setMaximum(static_cast<int>(snapshots.size()) - 1);
  m_slider->setValue(static_cast<int>(shown - snapshots.begin()));
  showSave();
}

void RunMapPanel::showSave() {
  if (!m_run) return;
  const int save = m_slider->value();
  m_job.start(
      [run = m_run, save, scope = m_scope, known = m_layout,
       figure = static_cast<RunFigure>(m_figure->currentIndex()),
       againstSiblings = m_againstSiblings->isChecked()](const Work&) {
        return mapOfSave(
            *run, save,
            known ? known
                  : std::make_shared<const LayerLayout>(LayoutOfSnapshot(*run->latest, scope)),
            figure, againstSiblings);
      },
      [this, name = displayText(m_run->history.snapshots[save]->address().name())](
          LayerMap::Contents contents) {
        m_layout = contents.layout;
        m_saveName->setText(name);
        m_againstSiblings->setVisible(m_layout->HasSiblings());
        m_pane->map().setTitle(tr("%1 – %2").arg(name, m_figure->currentText()));
        m_pane->showContents(std::move(contents), tr("There are no weights here."));
      });
}

}  // namespace ckptscope::ui
