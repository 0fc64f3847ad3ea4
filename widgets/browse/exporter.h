#pragma once

#include "widgets/common/message_bar.h"
#include "widgets/tree/tree_pane.h"

namespace ckptscope::ui {

// The commands that export the tensors shown in the tree to an array file.
class Exporter : public QObject {
  Q_OBJECT

 public:
  Exporter(Session& session, TreePane& tree, QObject* parent);

  const QList<QAction*>& actions() const { return m_actions; }

 Q_SIGNALS:
  void finished(ckptscope::ui::MessageBar::Kind kind, const QString& message);

 private:
  void exportNode(NodeId node);

  Session& m_session;
  TreePane& m_tree;
  QList<QAction*> m_actions;
  Job m_job;
};

}  // namespace ckptscope::ui
