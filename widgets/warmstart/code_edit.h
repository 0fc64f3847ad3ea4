#pragma once

#include <QPlainTextEdit>

namespace ckptscope::ui {

// An editor for Python or JSON in a fixed-width font, with strings, comments and keywords coloured.
class CodeEdit : public QPlainTextEdit {
  Q_OBJECT

 public:
  // `name` is for tests and screen readers.
  explicit CodeEdit(const QString& name, QWidget* parent = nullptr);

  // `position` is a byte offset into the UTF-8 text; nullopt removes the mark.
  void markError(std::optional<size_t> position);

 protected:
  void changeEvent(QEvent* event) override;

 private:
  class Highlighter;

  Highlighter* m_highlighter = nullptr;
};

}  // namespace ckptscope::ui
