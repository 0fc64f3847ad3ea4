#include "widgets/common/fill_action.h"

#include <QEvent>
#include <QSplitterHandle>
#include <QWidget>

#include "widgets/common/icons.h"

namespace ckptscope::ui {

FillAction::FillAction(QWidget* owner)
    : QAction(themedIcon("fill"), tr("Fill the Window"), owner),
      m_target(owner),
      m_leave(new QAction(this)) {
  setCheckable(true);
  setToolTip(tr("Let this fill the window. Esc goes back."));
  m_leave->setShortcut(Qt::Key_Escape);
  connect(m_leave, &QAction::triggered, this, [this] { setChecked(false); });
  connect(this, &QAction::toggled, this, [this](bool fills) { fills ? fill() : restore(); });
}

bool FillAction::eventFilter(QObject* watched, QEvent* event) {
  // The rest of the page must come back when the user moves on to something else.
  if (event->type() == QEvent::Hide && !event->spontaneous())
    QMetaObject::invokeMethod(this, [this] { setChecked(false); }, Qt::QueuedConnection);
  return QAction::eventFilter(watched, event);
}

void FillAction::fill() {
  for (const QWidget* kept = m_target; !kept->isWindow() && !kept->parentWidget()->isWindow();
       kept = kept->parentWidget()) {
    for (QWidget* other :
         kept->parentWidget()->findChildren<QWidget*>(Qt::FindDirectChildrenOnly)) {
      if (other == kept || !other->isVisible() || qobject_cast<QSplitterHandle*>(other) != nullptr)
        continue;
      m_hidden << other;
      other->hide();
    }
  }
  m_target->addAction(m_leave);
  m_target->installEventFilter(this);
}

void FillAction::restore() {
  m_target->removeEventFilter(this);
  m_target->removeAction(m_leave);
  for (const QPointer<QWidget>& widget : std::exchange(m_hidden, {})) {
    if (widget != nullptr) widget->show();
  }
}

}  // namespace ckptscope::ui
