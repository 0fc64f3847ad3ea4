#pragma once

#include <QAction>
#include <QPointer>

namespace ckptscope::ui {

// Lets one widget fill the window, by hiding the widgets around it. Esc goes back.
class FillAction : public QAction {
  Q_OBJECT

 public:
  explicit FillAction(QWidget* owner);

  // What fills the window. At first it is the owner.
  void setTarget(QWidget* target) { m_target = target; }

 protected:
  bool eventFilter(QObject* watched, QEvent* event) override;

 private:
  void fill();
  void restore();

  QWidget* m_target;
  QAction* m_leave;
  QList<QPointer<QWidget>> m_hidden;
};

}  // namespace ckptscope::ui
