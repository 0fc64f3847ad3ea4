#pragma once

#include <functional>
#include <optional>

#include <QLineEdit>

namespace ckptscope::ui {

// A line to type in, laid over what it changes. Enter commits; Escape or leaving it does not.
class InlineEditor : public QLineEdit {
  Q_OBJECT

 public:
  // It deletes itself, and hands the focus back to the view that `surface` is the viewport of.
  static InlineEditor* open(QWidget* surface, const QRect& place, const QString& text,
                            std::function<void(const QString&)> commit);

  // Whether a key begins the editing of a value: empty for Enter and F2, or the start of a number.
  static std::optional<QString> startedBy(const QKeyEvent& event);
  // Over a value that reads `current`, unless the start of another has been `typed`.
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
