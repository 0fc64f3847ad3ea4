#include "widgets/common/icons.h"

#include <QApplication>
#include <QIconEngine>
#include <QImageReader>
#include <QPainter>
#include <QPixmapCache>

#include "core/findings/findings.h"
#include "widgets/common/theme.h"

namespace ckptscope::ui {
namespace {

class TintedIconEngine : public QIconEngine {
 public:
  TintedIconEngine(QString path, Tint tint) : m_path(std::move(path)), m_tint(tint) {}

  QIconEngine* clone() const override { return new TintedIconEngine(m_path, m_tint); }

  void paint(QPainter* painter, const QRect& rect, QIcon::Mode mode, QIcon::State state) override {
    painter->drawPixmap(rect,
                        pixmap(rect.size() * painter->device()->devicePixelRatio(), mode, state));
  }

  QPixmap pixmap(const QSize& size, QIcon::Mode mode, QIcon::State /*state*/) override {
    const QColor color = colorFor(mode);
    const int side = std::min(size.width(), size.height());
    const QString key = m_path + color.name() + QString::number(side);
    QPixmap pixmap;
    if (QPixmapCache::find(key, &pixmap)) return pixmap;
    QImageReader reader(m_path);
    reader.setScaledSize({side, side});
    pixmap = QPixmap::fromImageReader(&reader);
    if (!pixmap.isNull()) {
      QPainter painter(&pixmap);
      painter.setCompositionMode(QPainter::CompositionMode_SourceIn);
      painter.fillRect(pixmap.rect(), color);
    }
    QPixmapCache::insert(key, pixmap);
    return pixmap;
  }

 private:
  QColor colorFor(QIcon::Mode mode) const {
    const QPalette palette = QApplication::palette();
    if (mode == QIcon::Disabled) return palette.color(QPalette::Disabled, QPalette::Text);
    if (mode == QIcon::Selected) return palette.color(QPalette::HighlightedText);
    const Colors colors(palette);
    switch (m_tint) {
      case Tint::Accent:
        return colors.data;
      case Tint::Warning:
        return colors.warning;
      case Tint::Error:
        return colors.error;
      case Tint::Text:
        break;
    }
    return mix(palette.color(QPalette::Text), colors.quiet, 0.5);
  }

  QString m_path;
  Tint m_tint;
};

}  // namespace

QIcon themedIcon(const char* name, Tint tint) {
  return QIcon(
      new TintedIconEngine(QStringLiteral(":/icons/%1.svg").arg(QLatin1String(name)), tint));
}

QIcon iconOf(Severity severity) {
  if (severity == Severity::kError) return themedIcon("error", Tint::Error);
  return severity == Severity::kWarning ? themedIcon("warning", Tint::Warning)
                                        : themedIcon("note", Tint::Accent);
}

}  // namespace ckptscope::ui
