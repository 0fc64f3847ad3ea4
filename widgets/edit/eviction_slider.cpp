#include "widgets/edit/eviction_slider.h"

#include <utility>

#include <QLabel>
#include <QPainter>
#include <QScopedValueRollback>
#include <QSlider>

#include "core/base/numbers.h"
#include "widgets/common/controls.h"
#include "widgets/common/text.h"
#include "widgets/jobs/string_literals.h"
#include "widgets/plots/histogram_plot.h"

namespace ckptscope::ui {
namespace {

constexpr int kPositions = 1000;

QString measureOf(Step::Action action) {
  if (action == Step::Action::kEvictSteps) return EvictionSlider::tr("Steps since the last update");
  return action == Step::Action::kEvictL2 ? EvictionSlider::tr("Half the sum of squares")
                                          : EvictionSlider::tr("Frequency");
}

}  // namespace

// Dims the part of the histogram that would be evicted.
class EvictionSlider::ThresholdPlot : public HistogramPlot {
 public:
  void setThreshold(std::optional<double> threshold, bool evictsAbove) {
    m_threshold = threshold;
    m_evictsAbove = evictsAbove;
    redraw();
  }

 protected:
  void drawData(QPainter& painter) const override {
    HistogramPlot::drawData(painter);
    if (!m_threshold) return;
    const auto [low, high] = view(Qt::Horizontal);
    const double border = std::clamp(*m_threshold, low, high);
    const QRectF evicted = toPixels(m_evictsAbove ? Interval{border, high} : Interval{low, border},
                                    view(Qt::Vertical));
    QColor overlay = palette().color(QPalette::Window);
    overlay.setAlphaF(0.72F);
    painter.fillRect(evicted, overlay);
    painter.setPen(palette().color(QPalette::Text));
    const double x = m_evictsAbove ? evicted.left() : evicted.right();
    painter.drawLine(QLineF(x, evicted.top(), x, evicted.bottom()));
    const QString word = EvictionSlider::tr("evicted");
    if (evicted.width() > painter.fontMetrics().horizontalAdvance(word) + 12)
      painter.drawText(evicted.adjusted(6, 2, -6, 0),
                       Qt::AlignTop | (m_evictsAbove ? Qt::AlignLeft : Qt::AlignRight), word);
  }

 private:
  std::optional<double> m_threshold;
  bool m_evictsAbove = false;
};

EvictionSlider::EvictionSlider(JobRunner& runner, EditStore::Replayer replayer, Recipe earlier,
                               QWidget* parent)
    : QWidget(parent),
      m_replayer(std::move(replayer)),
      m_earlier(std::move(earlier)),
      m_plot(new ThresholdPlot),
      m_slider(new QSlider(Qt::Horizontal)),
      m_kept(makeHeading({}, 1)),
      m_job(runner) {
  m_plot->setMinimumHeight(10 * fontMetrics().height());
  m_slider->setRange(0, kPositions);
  m_slider->setSingleStep(kPositions / 100);
  m_slider->setPageStep(kPositions / 10);
  m_slider->setAccessibleName(tr("Rows to evict"));
  m_slider->setToolTip(tr("Sets the threshold by the fraction of rows to evict"));
  m_kept->setObjectName(u"kept"_s);
  auto* layout = makeFlush<QVBoxLayout>(this);
  layout->addWidget(m_plot, 1);
  auto* row = makeFlush<QHBoxLayout>();
  row->addWidget(makeCaption(tr("Evict none")));
  row->addWidget(m_slider, 1);
  row->addWidget(makeCaption(tr("all")));
  layout->addLayout(row);
  layout->addWidget(m_kept);
  connect(m_slider, &QSlider::valueChanged, this, [this](int position) {
    const QScopedValueRollback sliding(m_isSliding, true);
    Q_EMIT thresholdChosen(QString::number(
        m_outlook->ThresholdEvicting(static_cast<double>(position) / kPositions), 'g', 12));
  });
}

void EvictionSlider::showStep(const Step& step) {
  const bool hasOtherTables = !m_step || m_step->subject != step.subject;
  m_step = step;
  hasOtherTables ? measure() : showThreshold();
}

void EvictionSlider::measure() {
  m_outlook.reset();
  m_slider->setEnabled(false);
  m_kept->setText(tr("Reading the tables…"));
  m_job.start(
      [replayer = m_replayer, earlier = m_earlier,
       step = *m_step](const Work& work) -> absl::StatusOr<std::shared_ptr<const EvictionOutlook>> {
        const Replay base = replayer(earlier, work);
        CKPT_RETURN_IF_ERROR(base.error);
        CKPT_ASSIGN_OR_RETURN(EvictionOutlook outlook,
                              EvictionOutlook::Of(*base.revision, step, work));
        return std::make_shared<const EvictionOutlook>(std::move(outlook));
      },
      [this](const absl::StatusOr<std::shared_ptr<const EvictionOutlook>>& outlook) {
        const bool canShow = outlook.ok() && HistogramPlot::canShow((*outlook)->histogram());
        m_plot->setVisible(canShow);
        m_kept->setText(outlook.ok() ? tr("The tables have no rows.")
                                     : errorText(outlook.status()));
        if (!canShow) return;
        m_outlook = *outlook;
        m_slider->setEnabled(true);
        m_plot->setWhole(m_outlook->histogram(), measureOf(m_step->action));
        m_plot->setLogCounts(m_step->action != Step::Action::kEvictSteps);
        if (m_step->value.empty()) Q_EMIT m_slider->valueChanged(m_slider->value());
        showThreshold();
      });
}

void EvictionSlider::showThreshold() {
  if (!m_outlook) return;
  bool isNumber = false;
  const double threshold = QString::fromStdString(m_step->value).toDouble(&isNumber);
  const bool isAge = m_step->action == Step::Action::kEvictSteps;
  // Rows whose age equals the threshold are kept, so draw the line after their bar.
  m_plot->setThreshold(isNumber ? std::optional(threshold + (isAge ? 1 : 0)) : std::nullopt, isAge);
  const EvictionOutlook::Kept all = m_outlook->all();
  const EvictionOutlook::Kept kept = isNumber ? m_outlook->KeptAt(threshold) : all;
  m_kept->setText(tr("Keeps %1 of %2 (%3), and %4 of %5.")
                      .arg(countText(kept.rows), countedText(all.rows, "row"),
                           displayText(FormatShare(kept.rows, all.rows)), bytesText(kept.bytes),
                           bytesText(all.bytes)));
  if (m_isSliding) return;
  const QSignalBlocker onlyFollows(m_slider);
  m_slider->setValue(static_cast<int>((all.rows - kept.rows) * kPositions / all.rows));
}

}  // namespace ckptscope::ui
