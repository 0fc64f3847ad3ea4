#pragma once

#include <QSet>
#include <QTreeView>

#include "widgets/tree/branch_model.h"

namespace ckptscope::ui {

// The view of a BranchModel. It keeps the selected name when the tree is replaced.
class BranchView : public QTreeView {
  Q_OBJECT

 public:
  // The role for a bar behind the cell's text, as a fraction of the cell's width.
  static constexpr int kBarRole = BranchModel::kSortRole + 1;

  // Takes ownership of `model`. `name` is for tests and screen readers.
  BranchView(BranchModel* model, const QString& name, QWidget* parent = nullptr);

  // Null if there is nothing to show.
  const std::shared_ptr<const Branches>& branches() const { return m_model->branches(); }
  // Shows only these nodes and their ancestors, until the tree is replaced. An empty vector shows
  // all nodes.
  void setMatches(std::vector<bool> matches);

  // The root if nothing is selected.
  NodeId selectedNode() const;
  std::string selectedPath() const;
  // Returns an invalid index if the path does not exist or is filtered out.
  QModelIndex indexOf(std::string_view path) const;
  QModelIndex indexOf(NodeId node) const;
  // The root for an invalid index.
  NodeId nodeOf(const QModelIndex& index) const;
  // The selection also applies to a tree that is set later.
  void select(std::string_view path);
  // Expands the scopes above the first few items, and scrolls to the first item.
  void reveal(const std::vector<size_t>& items);

  // Sets the widths, in characters, of the columns after the name. The name column takes the
  // remaining space.
  void setColumnLetters(const QList<int>& letters);
  void setEmptyTexts(const QString& withoutTree, const QString& withoutMatches);

 Q_SIGNALS:
  // Also emitted when the tree is replaced.
  void nodeSelected();

 protected:
  bool event(QEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;
  void paintEvent(QPaintEvent* event) override;
  void selectionChanged(const QItemSelection& selected, const QItemSelection& deselected) override;

 private:
  class FilterProxy;

  void showNewTree();
  void showStates();
  void expandScopes();

  BranchModel* m_model;
  FilterProxy* m_proxy;
  std::string m_wanted;
  QSet<NodeId> m_collapsed;  // Collapsed by the user, so never expanded automatically.
  bool m_wasFiltered = false;
  QString m_withoutTree;
  QString m_withoutMatches;
};

}  // namespace ckptscope::ui
