#pragma once

#include <functional>
#include <optional>

#include <QLineEdit>

namespace ckptscope::ui {

// A line edit placed over the text that it edits. Enter commits; Escape or losing the focus
// cancels.
class InlineEditor : public QLineEdit {
  Q_OBJECT

 public:
  // The editor deletes itself, and returns the focus to the view whose viewport is `surface`.
  static InlineEditor* open(QWidget* surface, const QRect& place, const QString& text,
                            std::function<void(const QString&)> commit);

  // If the key starts editing a value, returns the typed text: empty for Enter and F2, or the first
  // character of a number.
  static std::optional<QString> startedBy(const QKeyEvent& event);
  // Opens an editor that holds `typed`, or the `current` value if `typed` is empty.
  static InlineEditor* openOnValue(QWidget* surface, const QRect& place, const QString& current,
                                   const QString& typed,
                                   std::function<void(const QString&)> commit);

 protected:
  bool event(QEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;
  void focusOutEvent(QFocusEvent* event) override;

 private:
  InlineEditor(QWidget* surface, std::function<void(const QString&)> commit);

  std::function<void(const QString&)> m_commit;
};

}  // namespace ckptscope::ui
