#include "widgets/browse/element_text.h"

#include <QFontDatabase>
#include <QPainter>

#include "core/base/text.h"
#include "core/tensor/region.h"
#include "widgets/common/inline_editor.h"
#include "widgets/common/text.h"
#include "widgets/jobs/string_literals.h"

namespace ckptscope::ui {
namespace {

constexpr int64_t kMostBytesShown = 16 << 10;

QString hexDump(const std::string& bytes) {
  constexpr qsizetype kPerLine = 12;
  const QByteArray all = QByteArray::fromStdString(bytes);
  QStringList lines;
  for (qsizetype at = 0; at < all.size(); at += kPerLine) {
    QByteArray line = all.mid(at, kPerLine);
    const QString hex = QString::fromLatin1(line.toHex(' ')).leftJustified(3 * kPerLine);
    std::ranges::replace_if(line, [](char byte) { return byte < ' ' || byte > '~'; }, '.');
    lines << u"%1  %2 %3"_s.arg(QString::number(at, 16).rightJustified(4, u'0'), hex,
                                QString::fromLatin1(line));
  }
  return lines.join(u'\n');
}

QString describe(const StringValue& value) {
  if (value.size == 0) return ElementText::tr("(empty)");
  std::string_view text = value.head;
  const bool isCut = std::ssize(text) < value.size;
  // Truncation may have split a UTF-8 character.
  for (int i = 0; isCut && i < 3 && !IsText(text); ++i) text.remove_suffix(1);
  QString shown = IsText(text)
                      ? clipboardText(text)
                      : ElementText::tr("%1, not text\n\n").arg(countedText(value.size, "byte")) +
                            hexDump(value.head);
  if (isCut)
    shown += ElementText::tr("\n\n… truncated; %1 in total. “ckpt cat” prints the whole value.")
                 .arg(bytesText(value.size));
  return shown;
}

QString readElement(const TensorRef& tensor, const Index& index) {
  Box box;
  for (const int64_t position : index) box.push_back({position, 1});
  const auto region = ReadRegion(tensor.checkpoint(), tensor.id, box, kMostBytesShown);
  if (!region.ok()) return errorText(region.status());
  if (!region->IsStored(0)) return ElementText::tr("not stored");
  return region->strings.empty() ? displayText(region->Format(0, Precision::kExact))
                                 : describe(region->strings.front());
}

}  // namespace

ElementText::ElementText(JobRunner& runner, QWidget* parent)
    : QPlainTextEdit(parent), m_job(runner) {
  setReadOnly(true);
  setTabChangesFocus(true);
  setAccessibleName(tr("Value"));
  document()->setDocumentMargin(fontMetrics().height() * 0.75);
}

void ElementText::showElement(const TensorRef& tensor, const Index& index) {
  QFont face = QFontDatabase::systemFont(QFontDatabase::FixedFont);
  face.setPointSizeF(parentWidget()->font().pointSizeF() *
                     (IsNumeric(tensor.info().dtype) ? 2.5 : 1));
  clear();
  setFont(face);
  m_editable = {};
  m_job.start([tensor, index](const Work&) { return readElement(tensor, index); },
              [this, tensor](const QString& text) {
                setPlainText(text);
                const TensorInfo& info = tensor.info();
                const bool isLine = info.dtype == DType::kString && info.shape.empty() &&
                                    !tensor.document->meaningOf(tensor.id).is_bookkeeping &&
                                    !text.contains(u'\n');
                if (isLine || (IsNumeric(info.dtype) && ElementCount(info.shape) == 1))
                  m_editable = tensor;
              });
}

void ElementText::keyPressEvent(QKeyEvent* event) {
  const std::optional<QString> typed = InlineEditor::startedBy(*event);
  m_editable&& typed ? edit(*typed) : QPlainTextEdit::keyPressEvent(event);
}

void ElementText::mouseDoubleClickEvent(QMouseEvent* event) {
  m_editable ? edit({}) : QPlainTextEdit::mouseDoubleClickEvent(event);
}

void ElementText::paintEvent(QPaintEvent* event) {
  QPlainTextEdit::paintEvent(event);
  if (!m_editable) return;
  QPainter painter(viewport());
  // Set the family and size explicitly, or the hint would inherit the value's font.
  painter.setFont(QFont(parentWidget()->font().family(), parentWidget()->font().pointSize()));
  painter.setPen(palette().color(QPalette::PlaceholderText));
  const auto margin = static_cast<int>(document()->documentMargin());
  const int below = (2 * margin) + (fontMetrics().height() * std::max(1, document()->lineCount()));
  painter.drawText(viewport()->rect().adjusted(margin, below, -margin, 0), Qt::AlignTop,
                   tr("Double-click or press Enter to edit."));
}

void ElementText::edit(const QString& typed) {
  const auto margin = static_cast<int>(document()->documentMargin()) - 4;
  const QRect place(margin, margin, viewport()->width() - (2 * margin), fontMetrics().height() + 8);
  InlineEditor::openOnValue(
      viewport(), place, toPlainText(), typed,
      [this, tensor = m_editable, current = toPlainText()](const QString& text) {
        if (text != current) Q_EMIT edited(tensor, text);
      })
      ->setFont(font());
}

}  // namespace ckptscope::ui
