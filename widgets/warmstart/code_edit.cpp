#include "widgets/warmstart/code_edit.h"

#include <QRegularExpression>
#include <QSyntaxHighlighter>

#include "widgets/common/theme.h"
#include "widgets/jobs/string_literals.h"

namespace ckptscope::ui {

class CodeEdit::Highlighter : public QSyntaxHighlighter {
 public:
  explicit Highlighter(CodeEdit& edit) : QSyntaxHighlighter(edit.document()), m_edit(edit) {}

 protected:
  void highlightBlock(const QString& text) override {
    static const QRegularExpression kToken(
        uR"((#.*)|("(?:\\.|[^"\\])*+"|'(?:\\.|[^'\\])*+')|\b(?:def|import|as|for|in|if|else|not|or|return|raise|with|lambda|None)\b)"_s);
    const Colors colors(m_edit.palette());
    const qsizetype docstringMarks = text.count(uR"(""")"_s);
    const bool startsInDocstring = previousBlockState() == 1;
    setCurrentBlockState(startsInDocstring != (docstringMarks % 2 == 1) ? 1 : 0);
    if (startsInDocstring || docstringMarks > 0) {
      setFormat(0, static_cast<int>(text.size()), colors.quiet);
      return;
    }
    for (const QRegularExpressionMatch& token : kToken.globalMatch(text)) {
      const std::array byGroup = {colors.negative, colors.quiet, colors.positive};
      setFormat(static_cast<int>(token.capturedStart()), static_cast<int>(token.capturedLength()),
                byGroup.at(token.lastCapturedIndex()));
    }
  }

 private:
  const CodeEdit& m_edit;
};

CodeEdit::CodeEdit(const QString& name, QWidget* parent) : QPlainTextEdit(parent) {
  setAccessibleName(name);
  QFont fixed = QFontDatabase::systemFont(QFontDatabase::FixedFont);
  fixed.setPointSizeF(font().pointSizeF() * 0.95);
  setFont(fixed);
  setTabChangesFocus(true);
  m_highlighter = new Highlighter(*this);
}

void CodeEdit::markError(std::optional<size_t> position) {
  QList<QTextEdit::ExtraSelection> marks;
  if (position && !document()->isEmpty()) {
    const qsizetype before =
        QString::fromUtf8(toPlainText().toUtf8().left(static_cast<qsizetype>(*position))).size();
    QTextEdit::ExtraSelection mark{QTextCursor(document()), {}};
    mark.cursor.setPosition(std::min(static_cast<int>(before), document()->characterCount() - 2));
    mark.cursor.movePosition(QTextCursor::NextCharacter, QTextCursor::KeepAnchor);
    const QColor error = Colors(palette()).error;
    mark.format.setBackground(error);
    mark.format.setForeground(inkOn(error));
    marks << mark;
  }
  setExtraSelections(marks);
}

void CodeEdit::changeEvent(QEvent* event) {
  QPlainTextEdit::changeEvent(event);
  if (event->type() == QEvent::PaletteChange && m_highlighter != nullptr)
    m_highlighter->rehighlight();
}

}  // namespace ckptscope::ui
