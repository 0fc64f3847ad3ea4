#pragma once

#include <QPlainTextEdit>

namespace ckptscope::ui {

// Python or JSON in a fixed font, with strings, comments and keywords coloured.
class CodeEdit : public QPlainTextEdit {
  Q_OBJECT

 public:
  // `name` is for tests and screen readers.
  explicit CodeEdit(const QString& name, QWidget* parent = nullptr);

  // At a byte of the text in UTF-8; none takes the mark away.
  void markError(std::optional<size_t> position);

 protected:
  void changeEvent(QEvent* event) override;

 private:
  class Highlighter;

  Highlighter* m_highlighter = nullptr;
};

}  // namespace ckptscope::ui
