#include "widgets/plots/plot.h"

#include <QAction>
#include <QSignalBlocker>
#include <QToolTip>

#include "widgets/common/controls.h"
#include "widgets/common/icons.h"
#include "widgets/common/text.h"
#include "widgets/common/theme.h"
#include "widgets/jobs/string_literals.h"
#include "widgets/plots/qcustomplot_include.h"

namespace ckptscope::ui {
namespace {

constexpr std::array kOrientations = {Qt::Horizontal, Qt::Vertical};

class DataLayer : public QCPLayerable {
 public:
  DataLayer(QCustomPlot* plot, std::function<void(QPainter&)> draw)
      : QCPLayerable(plot, u"main"_s), m_draw(std::move(draw)) {}

 protected:
  QRect clipRect() const override { return parentPlot()->axisRect()->rect(); }
  void applyDefaultAntialiasingHint(QCPPainter* painter) const override {
    painter->setAntialiasing(false);
  }
  void draw(QCPPainter* painter) override { m_draw(*painter); }

 private:
  std::function<void(QPainter&)> m_draw;
};

class Ticker : public QCPAxisTicker {
 public:
  Ticker(Ticks ticks, const QCPAxis& axis) : m_ticks(std::move(ticks)), m_axis(axis) {}

  void generate(const QCPRange& range, const QLocale& locale, QChar format, int precision,
                QVector<double>& ticks, QVector<double>* subTicks,
                QVector<QString>* labels) override {
    QCPAxisTicker::generate(range, locale, format, precision, ticks, subTicks, labels);
    if (labels != nullptr && m_axis.orientation() == Qt::Horizontal) {
      dropOverlapping(range, ticks, *labels);
    }
  }

 protected:
  double getTickStep(const QCPRange& range) override {
    const double step = QCPAxisTicker::getTickStep(range);
    return m_ticks.wholeNumbers ? std::max(1.0, std::floor(step)) : step;
  }
  QVector<double> createTickVector(double step, const QCPRange& range) override {
    if (!m_ticks.places) return QCPAxisTicker::createTickVector(step, range);
    const std::vector<double> places = m_ticks.places({range.lower, range.upper});
    return {places.begin(), places.end()};
  }
  QString getTickLabel(double tick, const QLocale& /*locale*/, QChar /*format*/,
                       int /*precision*/) override {
    return m_ticks.text(tick);
  }

 private:
  void dropOverlapping(const QCPRange& range, const QVector<double>& ticks,
                       QVector<QString>& labels) const {
    const QFontMetricsF metrics(m_axis.tickLabelFont());
    // Ticks are made before the layout, so the axis does not know its length yet.
    constexpr int kUsualMargins = 80;
    const double length = m_axis.parentPlot()->viewport().width() - kUsualMargins;
    QRectF previous;
    for (qsizetype i = 0; i < labels.size(); ++i) {
      const double width = metrics.horizontalAdvance(labels[i] + u"   "_s);
      const QRectF place(((ticks[i] - range.lower) / range.size() * length) - (width / 2), 0, width,
                         1);
      if (place.intersects(previous)) {
        labels[i].clear();
      } else {
        previous = place;
      }
    }
  }

  Ticks m_ticks;
  const QCPAxis& m_axis;
};

void configure(QCPAxis& target, const Axis& axis) {
  const QSignalBlocker notByUser(target);
  target.setLabel(axis.label);
  target.setTicker(QSharedPointer<Ticker>::create(axis.ticks, target));
  target.setRangeReversed(axis.reversed);
  target.setRange(axis.limits.low, axis.limits.high);
}

void restyle(QCPAxis& axis, const QWidget& owner) {
  const Colors colors(owner.palette());
  const QPen line(mix(colors.rule, colors.quiet, 0.5));
  axis.setBasePen(line);
  axis.setTickPen(line);
  axis.setTickLength(0, 4);
  axis.setSubTicks(false);
  axis.setNumberFormat(u"g"_s);  // Write exponents as plain text, like the rest of the window.
  axis.setTickLabelColor(colors.quiet);
  axis.setTickLabelFont(owner.font());
  axis.setLabelColor(owner.palette().color(QPalette::Text));
  axis.setLabelFont(owner.font());
  axis.grid()->setPen(QPen(mix(colors.rule, owner.palette().color(QPalette::Base), 0.4)));
  axis.grid()->setZeroLinePen(Qt::NoPen);
}

}  // namespace

Plot::Plot(QWidget* parent)
    : Figure(parent),
      // Without a parent, the canvas would allocate a window-sized buffer while hidden.
      m_canvas(new QCustomPlot(this)),
      m_resetZoom(new QAction(themedIcon("fit"), tr("Reset Zoom"), this)) {
  makeFlush<QVBoxLayout>(this)->addWidget(m_canvas);
  new DataLayer(m_canvas, [this](QPainter& painter) {
    painter.setFont(font());
    drawData(painter);
  });
  setFocusPolicy(Qt::StrongFocus);
  m_canvas->setFocusProxy(this);
  m_canvas->installEventFilter(this);
  m_canvas->setInteractions(QCP::iRangeDrag | QCP::iRangeZoom);
  m_canvas->axisRect()->setRangeZoomFactor(0.75);
  m_canvas->axisRect()->setMinimumMargins({12, 12, 28, 12});

  m_resetZoom->setToolTip(
      tr("Show everything (Home). Zoom with the wheel or + and −, and drag to pan."));
  m_resetZoom->setEnabled(false);
  connect(m_resetZoom, &QAction::triggered, this, &Plot::resetZoom);
  insertAction(exportAction(), m_resetZoom);

  m_settle.setSingleShot(true);
  m_settle.setInterval(100);
  connect(&m_settle, &QTimer::timeout, this, &Plot::viewChanged);
  for (const Qt::Orientation orientation : kOrientations) {
    connect(qcpAxis(orientation),
            qOverload<const QCPRange&, const QCPRange&>(&QCPAxis::rangeChanged), this,
            [this, orientation](const QCPRange&, const QCPRange& before) {
              keepWithinLimits(orientation, {before.lower, before.upper});
              m_resetZoom->setEnabled(isZoomed());
              m_settle.start();
            });
  }
  applyPalette();
}

Interval Plot::view(Qt::Orientation orientation) const {
  const QCPRange range = qcpAxis(orientation)->range();
  return {range.lower, range.upper};
}

bool Plot::isZoomed() const {
  return (m_axes[0].narrowestView > 0 && view(Qt::Horizontal) != m_axes[0].limits) ||
         (m_axes[1].narrowestView > 0 && view(Qt::Vertical) != m_axes[1].limits);
}

QRect Plot::dataRect() const { return m_canvas->axisRect()->rect(); }

QPointF Plot::toPixel(QPointF point) const {
  return {m_canvas->xAxis->coordToPixel(point.x()), m_canvas->yAxis->coordToPixel(point.y())};
}

void Plot::setAxis(Qt::Orientation orientation, const Axis& axis) {
  axisOf(orientation) = axis;
  configure(*qcpAxis(orientation), axis);
  m_canvas->axisRect()->setRangeDrag(axesToZoom(false));
  m_resetZoom->setEnabled(isZoomed());
}

void Plot::setColorScale(const Axis& axis, const QGradientStops& colors) {
  if (m_colorScale == nullptr) {
    m_colorScale = new QCPColorScale(m_canvas);
    m_canvas->plotLayout()->addElement(0, 1, m_colorScale);
    m_colorScale->setBarWidth(fontMetrics().height() * 3 / 4);
    m_colorScale->setRangeDrag(false);
    m_colorScale->setRangeZoom(false);
    auto* margins = new QCPMarginGroup(m_canvas);
    m_colorScale->setMarginGroup(QCP::msTop | QCP::msBottom, margins);
    m_canvas->axisRect()->setMarginGroup(QCP::msTop | QCP::msBottom, margins);
    m_canvas->axisRect()->setMinimumMargins({12, 12, 8, 12});
    applyPalette();
  }
  QCPColorGradient gradient;
  for (const auto& [place, color] : colors) gradient.setColorStopAt(place, color);
  m_colorScale->setGradient(gradient);
  configure(*m_colorScale->axis(), axis);
}

QRectF Plot::toPixels(Interval x, Interval y) const {
  // Clamp, since coordinates far outside the view would overflow the painter's integers.
  const auto pixelOf = [&](double dataX, double dataY) {
    const QPointF pixel = toPixel({dataX, dataY});
    return QPointF(std::clamp(pixel.x(), -1e6, 1e6), std::clamp(pixel.y(), -1e6, 1e6));
  };
  return QRectF(pixelOf(x.low, y.low), pixelOf(x.high, y.high)).normalized();
}

void Plot::redraw() { m_canvas->replot(); }

void Plot::redrawSoon() { m_canvas->replot(QCustomPlot::rpQueuedReplot); }

void Plot::paintFigure(QPainter& painter) {
  // QCustomPlot draws only with a QCPPainter, so record the drawing and play it back.
  QPicture picture;
  QCPPainter recorder(&picture);
  recorder.setMode(QCPPainter::pmVectorized);
  m_canvas->toPainter(&recorder, width(), height());
  recorder.end();
  painter.drawPicture(0, 0, picture);
}

void Plot::changeEvent(QEvent* event) {
  if (event->type() == QEvent::PaletteChange || event->type() == QEvent::FontChange) {
    applyPalette();
    recolor();
    redraw();
  }
  Figure::changeEvent(event);
}

void Plot::resizeEvent(QResizeEvent* event) {
  Figure::resizeEvent(event);
  m_settle.start();
}

void Plot::keyPressEvent(QKeyEvent* event) {
  constexpr double kStep = 0.2;
  switch (event->key()) {
    case Qt::Key_Plus:
    case Qt::Key_Equal:
      zoomAndPan(0.5, {});
      break;
    case Qt::Key_Minus:
      zoomAndPan(2, {});
      break;
    case Qt::Key_Left:
    case Qt::Key_Right:
      zoomAndPan(1, {event->key() == Qt::Key_Left ? -kStep : kStep, 0});
      break;
    case Qt::Key_Down:
    case Qt::Key_Up:
      zoomAndPan(1, {0, event->key() == Qt::Key_Down ? -kStep : kStep});
      break;
    case Qt::Key_Home:
      resetZoom();
      break;
    default:
      Figure::keyPressEvent(event);
  }
}

bool Plot::eventFilter(QObject* watched, QEvent* event) {
  if (event->type() == QEvent::MouseMove) {
    const auto* mouse = static_cast<QMouseEvent*>(event);
    const std::optional<QPointF> point =
        mouse->buttons() == Qt::NoButton ? pointAt(mouse->position()) : std::nullopt;
    QToolTip::showText(mouse->globalPosition().toPoint(),
                       toolTipOf(point ? describe(*point) : QStringList()), m_canvas);
  } else if (event->type() == QEvent::MouseButtonDblClick) {
    if (const auto point = pointAt(static_cast<QMouseEvent*>(event)->position())) activate(*point);
    return true;
  } else if (event->type() == QEvent::Wheel) {
    const Qt::Orientations axes =
        axesToZoom(static_cast<QWheelEvent*>(event)->angleDelta().y() > 0);
    m_canvas->axisRect()->setRangeZoom(axes);
    event->setAccepted(axes != Qt::Orientations());  // Otherwise let the parent scroll.
    return !event->isAccepted();
  }
  return Figure::eventFilter(watched, event);
}

QCPAxis* Plot::qcpAxis(Qt::Orientation orientation) const {
  return orientation == Qt::Horizontal ? m_canvas->xAxis : m_canvas->yAxis;
}

std::optional<QPointF> Plot::pointAt(QPointF pixel) const {
  if (!dataRect().contains(pixel.toPoint())) return std::nullopt;
  return QPointF(m_canvas->xAxis->pixelToCoord(pixel.x()),
                 m_canvas->yAxis->pixelToCoord(pixel.y()));
}

QPointF Plot::pointNear(QPointF pixel) const {
  const QRectF area = dataRect();
  return {m_canvas->xAxis->pixelToCoord(qBound(area.left(), pixel.x(), area.right())),
          m_canvas->yAxis->pixelToCoord(qBound(area.top(), pixel.y(), area.bottom()))};
}

// When zooming into a long, narrow matrix, zoom only the long side until both sides have a similar
// length.
Qt::Orientations Plot::axesToZoom(bool in) {
  const auto lengthOf = [&](Qt::Orientation orientation) {
    return axisOf(orientation).narrowestView > 0 ? qcpAxis(orientation)->range().size() : 0;
  };
  const double least = in ? std::max(lengthOf(Qt::Horizontal), lengthOf(Qt::Vertical)) / 2 : 0;
  Qt::Orientations axes;
  for (const Qt::Orientation each : kOrientations) axes.setFlag(each, lengthOf(each) > least);
  return axes;
}

void Plot::keepWithinLimits(Qt::Orientation orientation, Interval before) {
  const Axis& axis = axisOf(orientation);
  QCPRange range = qcpAxis(orientation)->range();
  if (range.size() < axis.narrowestView) {
    const double middle = std::midpoint(before.low, before.high);
    range = {middle - (axis.narrowestView / 2), middle + (axis.narrowestView / 2)};
  }
  const bool showsAll = range.size() >= (axis.limits.high - axis.limits.low) * (1 - 1e-9);
  const QSignalBlocker noEcho(qcpAxis(orientation));
  qcpAxis(orientation)
      ->setRange(showsAll ? QCPRange(axis.limits.low, axis.limits.high)
                          : range.bounded(axis.limits.low, axis.limits.high));
}

void Plot::zoomAndPan(double factor, QPointF shift) {
  const Qt::Orientations axes = axesToZoom(factor < 1);
  for (const Qt::Orientation orientation : kOrientations) {
    if (!axes.testFlag(orientation)) continue;
    QCPAxis& axis = *qcpAxis(orientation);
    const double share =
        (orientation == Qt::Horizontal ? shift.x() : shift.y()) * (axis.rangeReversed() ? -1 : 1);
    axis.setRange(axis.range().center() + (share * axis.range().size()),
                  factor * axis.range().size(), Qt::AlignCenter);
  }
  redraw();
}

void Plot::resetZoom() {
  for (const Qt::Orientation orientation : kOrientations) {
    qcpAxis(orientation)->setRange(axisOf(orientation).limits.low, axisOf(orientation).limits.high);
  }
  redraw();
}

void Plot::applyPalette() {
  m_canvas->setBackground(palette().base());
  restyle(*m_canvas->xAxis, *this);
  restyle(*m_canvas->yAxis, *this);
  if (m_colorScale == nullptr) return;
  for (const QCPAxisRect* bar : m_canvas->findChildren<QCPAxisRect*>()) {
    if (bar == m_canvas->axisRect()) continue;
    for (QCPAxis* side : bar->axes()) {
      restyle(*side, *this);
      side->setTicks(side == m_colorScale->axis());
    }
  }
}

}  // namespace ckptscope::ui
