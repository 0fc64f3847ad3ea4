#pragma once

#include <QFrame>

#include "widgets/session/session.h"

class QLineEdit;
class QListWidget;

namespace ckptscope::ui {

// A popup that jumps to a variable by parts of its name. It deletes itself on closing.
class JumpPopup : public QFrame {
  Q_OBJECT

 public:
  JumpPopup(Session& session, QWidget* parent);

  void showOver(const QWidget& window);

 Q_SIGNALS:
  void chosen(ckptscope::NodeId node);

 protected:
  bool eventFilter(QObject* watched, QEvent* event) override;

 private:
  void search();
  void showResults(std::vector<NodeId> nodes);
  void choose();

  DocumentPtr m_document;
  QLineEdit* m_query;
  QListWidget* m_list;
  std::vector<NodeId> m_nodes;
  bool m_choosesWhenFound = false;
  Job m_job;
};

}  // namespace ckptscope::ui
