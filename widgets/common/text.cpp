#include "widgets/common/text.h"

#include <QCoreApplication>
#include <QFile>
#include <QLabel>

#include "core/base/numbers.h"
#include "core/base/text.h"

namespace ckptscope::ui {

QString displayText(std::string_view bytes) { return QString::fromStdString(Printable(bytes)); }

QString displayName(std::string_view bytes) {
  return bytes.empty() ? QCoreApplication::translate("text", "(no name)") : displayText(bytes);
}

QString clipboardText(std::string_view bytes) { return QString::fromStdString(ValidUtf8(bytes)); }

QString linesText(const std::vector<std::string>& lines) {
  constexpr size_t kMostLines = 6;
  QStringList shown;
  for (size_t i = 0; i < std::min(lines.size(), kMostLines); ++i) shown << displayText(lines[i]);
  if (lines.size() > kMostLines)
    shown << QObject::tr("… and %1 more.").arg(lines.size() - kMostLines);
  return shown.join(u'\n');
}

QString errorText(const absl::Status& status) { return displayText(MessageOf(status)); }

QString toolTipOf(const QStringList& lines) {
  constexpr qsizetype kLongestLine = 600;
  constexpr qsizetype kLongestUnwrapped = 100;
  QString html;
  for (const QString& line : lines) {
    const QString shown = line.size() > kLongestLine ? line.left(kLongestLine) + u'…' : line;
    html +=
        QStringLiteral("<div style='white-space:%1'>%2</div>")
            .arg(shown.size() > kLongestUnwrapped ? u"pre-wrap" : u"pre", shown.toHtmlEscaped());
  }
  return html;
}

QString withoutMnemonics(QString text) { return text.replace(u'&', QStringLiteral("&&")); }

QLabel* makeLabel(const QString& text) {
  auto* label = new QLabel;
  label->setTextFormat(Qt::PlainText);
  label->setTextInteractionFlags(Qt::TextSelectableByMouse);
  label->setText(text);
  return label;
}

QLabel* makeCaption(const QString& text) {
  QLabel* label = makeLabel(text);
  label->setForegroundRole(QPalette::PlaceholderText);
  return label;
}

QLabel* makeHeading(const QString& text, double scale) {
  QLabel* label = makeLabel(text);
  emphasize(*label, scale);
  return label;
}

void emphasize(QLabel& label, double scale) {
  QFont font = label.font();
  font.setPointSizeF(font.pointSizeF() * scale);
  font.setBold(true);
  label.setFont(font);
}

QString countText(int64_t count) { return QString::fromStdString(FormatCount(count)); }

QString countedText(int64_t count, std::string_view noun) {
  return QString::fromStdString(Counted(count, noun));
}

QString bytesText(int64_t bytes) { return QString::fromStdString(FormatBytes(bytes)); }

QString roundedText(double value) { return QString::fromStdString(FormatRounded(value)); }

QString exactText(double value) { return QString::fromStdString(FormatExact(value)); }

QString shapeText(const Shape& shape) {
  if (shape.empty()) return QCoreApplication::translate("text", "scalar");
  QStringList sizes;
  for (const int64_t size : shape) sizes << QString::number(size);
  return sizes.join(u'×');
}

QString extentText(Extent extent) {
  const QString first = QString::number(extent.start);
  return extent.length > 1 ? first + u'–' + QString::number(extent.end() - 1) : first;
}

std::filesystem::path toPath(const QString& path) { return QFile::encodeName(path).toStdString(); }

QString fromPath(const std::filesystem::path& path) { return QFile::decodeName(path.c_str()); }

}  // namespace ckptscope::ui
