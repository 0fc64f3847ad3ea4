#pragma once

#include <vector>

#include <QTimer>
#include <QTreeView>

#include "widgets/tree/column_header.h"
#include "widgets/tree/variable_model.h"

namespace ckptscope::ui {

// The view of a VariableModel. What is selected and expanded survives filtering and sorting, and
// carries over by name to the next save.
class VariableTree : public QTreeView {
  Q_OBJECT

 public:
  explicit VariableTree(Session& session, QWidget* parent = nullptr);

  VariableModel& variables() const { return *m_model; }
  ColumnHeader& columns() const { return *m_header; }

  // The root if nothing is selected.
  NodeId selectedNode() const { return m_selected; }
  void selectNode(NodeId node);
  // Also if its rows are still being arranged.
  void expandSelected();
  void expandEverything();
  void collapseEverything();

 Q_SIGNALS:
  // Also when the document changes.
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
  std::vector<bool> m_expanded;  // Without a filter.
  QTimer m_expandTimer;
  NodeId m_nextToExpand = 0;
  bool m_restoring = false;
};

}  // namespace ckptscope::ui
