#pragma once

#include <QWidget>

#include "widgets/session/session.h"

class QComboBox;
class QLabel;

namespace ckptscope::ui {

class ElidedLabel;

// Shows the open run's folder, and steps through its saves.
class SavePicker : public QWidget {
  Q_OBJECT

 public:
  explicit SavePicker(Session& session, QWidget* parent = nullptr);

  QAction* previousAction() const { return m_previous; }
  QAction* nextAction() const { return m_next; }

 private:
  void showLocation();
  void choose(int save);
  void showPosition();

  Session& m_session;
  ElidedLabel* m_folder;
  QComboBox* m_saves;
  QLabel* m_position;
  QAction* m_previous;
  QAction* m_next;
  // Previous and Next start here, so they can get past a save that fails to open.
  int m_lastTried = 0;
};

}  // namespace ckptscope::ui
