#include "widgets/plots/layer_map/layer_map_pane.h"

#include <QEvent>
#include <QHBoxLayout>
#include <QLabel>
#include <QPainter>
#include <QScrollArea>
#include <QToolButton>

#include "widgets/common/controls.h"
#include "widgets/common/text.h"

namespace ckptscope::ui {
namespace {

class MapColorBar : public QWidget {
 public:
  explicit MapColorBar(const LayerMap& map) : m_map(map) {
    setFixedSize(30 * fontMetrics().averageCharWidth(), fontMetrics().height());
    setToolTip(
        LayerMapPane::tr("A hatched cell has no figure, no siblings or does not pass the filter, "
                         "and ✕ is NaN or infinity"));
  }

 protected:
  void paintEvent(QPaintEvent* /*event*/) override {
    const MapScale& scale = m_map.scale();
    const QString low = displayText(scale.Format(scale.low));
    const QString high = displayText(scale.Format(scale.high));
    QPainter painter(this);
    painter.setPen(palette().color(QPalette::PlaceholderText));
    painter.drawText(rect(), Qt::AlignLeft | Qt::AlignVCenter, low);
    painter.drawText(rect(), Qt::AlignRight | Qt::AlignVCenter, high);
    const QRect bar = rect().adjusted(fontMetrics().horizontalAdvance(low) + 4, 3,
                                      -fontMetrics().horizontalAdvance(high) - 4, -3);
    for (int x = 0; x < bar.width(); ++x)
      painter.fillRect(bar.left() + x, bar.top(), 1, bar.height(),
                       m_map.colorAt((x + 0.5) / bar.width()));
  }

 private:
  const LayerMap& m_map;
};

}  // namespace

LayerMapPane::LayerMapPane(const QList<QWidget*>& controls, QWidget* parent)
    : QWidget(parent),
      m_map(new LayerMap),
      m_colorBar(new MapColorBar(*m_map)),
      m_scroller(new QScrollArea),
      m_absent(makeCaption()) {
  m_map->setLegend(m_colorBar);
  m_scroller->setWidget(m_map);
  m_scroller->setWidgetResizable(true);
  m_scroller->setFrameShape(QFrame::NoFrame);
  m_scroller->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  m_scroller->setAccessibleName(tr("Layer map scroller"));
  m_scroller->installEventFilter(this);
  m_absent->setAlignment(Qt::AlignCenter);
  m_absent->setWordWrap(true);

  auto* header = makeFlush<QHBoxLayout>();
  for (QWidget* control : controls) header->addWidget(control);
  header->addStretch();
  header->addWidget(m_colorBar);
  m_map->fillAction()->setTarget(this);
  header->addWidget(makeButton(m_map->fillAction()));
  header->addWidget(makeButton(m_map->exportAction()));
  auto* layout = makeFlush<QVBoxLayout>(this);
  layout->setSpacing(2);
  layout->addLayout(header);
  layout->addWidget(m_scroller, 1);
  layout->addWidget(m_absent, 1);
  showContents({}, {});
}

void LayerMapPane::showContents(LayerMap::Contents contents, const QString& text) {
  const bool hasWeights = contents.layout && !contents.layout->weights.empty();
  const bool hasValues = hasWeights && !contents.lookOf;
  m_map->setContents(std::move(contents));
  m_map->exportAction()->setEnabled(hasWeights);
  m_scroller->setVisible(hasWeights);
  m_colorBar->setVisible(hasValues);
  m_colorBar->update();
  m_absent->setVisible(!hasWeights);
  m_absent->setText(text);
}

bool LayerMapPane::eventFilter(QObject* watched, QEvent* event) {
  if (event->type() == QEvent::Resize) m_map->setRoom(m_scroller->height());
  return QWidget::eventFilter(watched, event);
}

}  // namespace ckptscope::ui
