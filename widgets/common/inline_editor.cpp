#include "widgets/common/inline_editor.h"

#include <utility>

#include <QKeyEvent>

#include "widgets/jobs/string_literals.h"

namespace ckptscope::ui {

InlineEditor::InlineEditor(QWidget* surface, std::function<void(const QString&)> commit)
    : QLineEdit(surface), m_commit(std::move(commit)) {
  setAttribute(Qt::WA_DeleteOnClose);
  setAccessibleName(tr("New text"));
  setToolTip(tr("Enter applies the change; Escape cancels"));
}

InlineEditor* InlineEditor::open(QWidget* surface, const QRect& place, const QString& text,
                                 std::function<void(const QString&)> commit) {
  auto* editor = new InlineEditor(surface, std::move(commit));
  editor->setText(text);
  editor->selectAll();
  const int wanted = editor->fontMetrics().horizontalAdvance(text + u"000"_s);
  QRect room(place.topLeft(),
             QSize(std::min(std::max(place.width(), wanted), surface->width()), place.height()));
  room.moveRight(std::min(room.right(), surface->width() - 1));
  editor->setGeometry(room);
  editor->show();
  editor->setFocus();
  return editor;
}

std::optional<QString> InlineEditor::startedBy(const QKeyEvent& event) {
  if (event.modifiers().testAnyFlags(Qt::ControlModifier | Qt::AltModifier)) return std::nullopt;
  if (event.key() == Qt::Key_Return || event.key() == Qt::Key_Enter || event.key() == Qt::Key_F2)
    return QString();
  const bool startsNumber = event.text().size() == 1 && u"0123456789-."_s.contains(event.text());
  return startsNumber ? std::optional(event.text()) : std::nullopt;
}

InlineEditor* InlineEditor::openOnValue(QWidget* surface, const QRect& place,
                                        const QString& current, const QString& typed,
                                        std::function<void(const QString&)> commit) {
  InlineEditor* editor = open(surface, place, current, std::move(commit));
  if (!typed.isEmpty()) editor->setText(typed);
  return editor;
}

bool InlineEditor::event(QEvent* event) {
  if (event->type() == QEvent::ShortcutOverride &&
      static_cast<QKeyEvent*>(event)->key() == Qt::Key_Escape) {
    event->accept();
    return true;
  }
  return QLineEdit::event(event);
}

void InlineEditor::keyPressEvent(QKeyEvent* event) {
  const bool commits = event->key() == Qt::Key_Return || event->key() == Qt::Key_Enter;
  if (commits || event->key() == Qt::Key_Escape) {
    const auto commit = m_commit;
    const QString typed = text();
    parentWidget()->parentWidget()->setFocus();
    close();
    if (commits) commit(typed);
  } else {
    QLineEdit::keyPressEvent(event);
  }
  // Accept every key, or the view below would move and leave the editor over another cell.
  event->accept();
}

void InlineEditor::focusOutEvent(QFocusEvent* event) {
  QLineEdit::focusOutEvent(event);
  if (event->reason() != Qt::PopupFocusReason && event->reason() != Qt::ActiveWindowFocusReason)
    close();
}

}  // namespace ckptscope::ui
