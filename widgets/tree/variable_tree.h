#pragma once

#include <vector>

#include <QTimer>
#include <QTreeView>

#include "widgets/tree/column_header.h"
#include "widgets/tree/variable_model.h"

namespace ckptscope::ui {

// The view of a VariableModel. The selection and the expanded scopes survive filtering and sorting,
// and carry over by name to the next save.
class VariableTree : public QTreeView {
  Q_OBJECT

 public:
  explicit VariableTree(Session& session, QWidget* parent = nullptr);

  VariableModel& variables() const { return *m_model; }
  ColumnHeader& columns() const { return *m_header; }

  // The root if nothing is selected.
  NodeId selectedNode() const { return m_selected; }
  void selectNode(NodeId node);
  // Works even while the rows are still being arranged.
  void expandSelected();
  void expandEverything();
  void collapseEverything();

 Q_SIGNALS:
  // Also emitted when the document changes.
  void nodeSelected(ckptscope::NodeId node);

 protected:
  void selectionChanged(const QItemSelection& selected, const QItemSelection& deselected) override;
  void keyPressEvent(QKeyEvent* event) override;
  void paintEvent(QPaintEvent* event) override;

 private:
  void takeDocument();
  void restoreView();
  void expandAtFirst();
  void expandFrom(NodeId node);
  void expandMatches();
  void showSelection();
  void noteExpanded(const QModelIndex& index, bool expanded);
  void reportVisibleRows();

  Session& m_session;
  VariableModel* m_model;
  ColumnHeader* m_header;
  DocumentPtr m_document;
  NodeId m_selected = NameTree::kRoot;
  std::vector<bool> m_expanded;  // The state when no filter is active.
  QTimer m_expandTimer;
  NodeId m_nextToExpand = 0;
  bool m_restoring = false;
};

}  // namespace ckptscope::ui
