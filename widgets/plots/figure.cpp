#include "widgets/plots/figure.h"

#include <QAction>
#include <QBuffer>
#include <QClipboard>
#include <QGuiApplication>
#include <QPainter>
#include <QPdfWriter>

#include "core/output/output.h"
#include "widgets/common/file_dialogs.h"
#include "widgets/common/icons.h"
#include "widgets/common/text.h"
#include "widgets/jobs/string_literals.h"

namespace ckptscope::ui {

namespace {

constexpr int kTitleFlags = Qt::AlignCenter | Qt::TextWordWrap;

}  // namespace

Figure::Figure(QWidget* parent)
    : QWidget(parent),
      m_export(new QAction(themedIcon("export"), tr("Export Plot…"), this)),
      m_fill(new FillAction(this)) {
  m_export->setToolTip(tr("Save this plot as PNG or PDF"));
  connect(m_export, &QAction::triggered, this, &Figure::askAndExport);
  auto* copy = new QAction(themedIcon("copy"), tr("Copy Plot"), this);
  connect(copy, &QAction::triggered, this,
          [this] { QGuiApplication::clipboard()->setImage(toImage()); });
  addActions({m_export, copy, m_fill});
  setContextMenuPolicy(Qt::ActionsContextMenu);
  setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Expanding);
  setMinimumSize(16 * fontMetrics().height(), 7 * fontMetrics().height());
}

absl::Status Figure::exportTo(const QString& path) {
  const bool isPdf = path.endsWith(u".pdf", Qt::CaseInsensitive);
  QBuffer buffer;
  buffer.open(QIODevice::WriteOnly);
  if (!(isPdf ? writePdf(buffer) : toImage().save(&buffer, "PNG")))
    return absl::InternalError(tr("cannot draw the plot for %1").arg(path).toStdString());
  return WriteOutput(toPath(path), buffer.data().toStdString());
}

void Figure::askAndExport() {
  const QString path = askForNewFile(this, tr("Export Plot"), m_title.section(u'\n', 0, 0),
                                     {{tr("PNG image"), u"png"_s}, {tr("PDF document"), u"pdf"_s}});
  if (path.isEmpty()) return;
  if (const absl::Status written = exportTo(path); !written.ok())
    Q_EMIT exportFailed(errorText(written));
}

int Figure::headingHeight() const {
  return fontMetrics().height() +
         fontMetrics().boundingRect(0, 0, width() - 16, 0, kTitleFlags, m_title).height();
}

QSize Figure::exportSize() const {
  const int legend = m_legend != nullptr ? m_legend->height() + fontMetrics().height() : 0;
  return size() + QSize(0, headingHeight() + legend);
}

void Figure::paintWithTitle(QPainter& painter) {
  const QRect heading(8, 0, width() - 16, headingHeight());
  painter.fillRect(QRect({}, exportSize()), palette().base());
  painter.setFont(font());
  painter.setPen(palette().color(QPalette::Text));
  painter.drawText(heading, kTitleFlags, m_title);
  painter.translate(0, heading.height());
  paintFigure(painter);
  if (m_legend != nullptr)
    m_legend->render(&painter, {(width() - m_legend->width()) / 2, height()}, {}, DrawChildren);
}

QImage Figure::toImage() {
  constexpr int kScale = 2;
  QImage image(exportSize() * kScale, QImage::Format_RGB32);
  image.setDevicePixelRatio(kScale);
  QPainter painter(&image);
  paintWithTitle(painter);
  return image;
}

bool Figure::writePdf(QIODevice& device) {
  QPdfWriter pdf(&device);
  pdf.setTitle(m_title);
  pdf.setResolution(logicalDpiY());
  pdf.setPageSize(
      QPageSize(QSizeF(exportSize()) / logicalDpiY(), QPageSize::Inch, {}, QPageSize::ExactMatch));
  pdf.setPageMargins({});
  QPainter painter;
  if (!painter.begin(&pdf)) return false;
  paintWithTitle(painter);
  return painter.end();
}

}  // namespace ckptscope::ui
