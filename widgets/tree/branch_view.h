#pragma once

#include <QSet>
#include <QTreeView>

#include "widgets/tree/branch_model.h"

namespace ckptscope::ui {

// The view of a BranchModel. It keeps the selected name when the tree is replaced.
class BranchView : public QTreeView {
  Q_OBJECT

 public:
  // A share of the cell, from 0 to 1, to be drawn as a bar behind its text.
  static constexpr int kBarRole = BranchModel::kSortRole + 1;

  // It takes `model`. `name` is for tests and screen readers.
  BranchView(BranchModel* model, const QString& name, QWidget* parent = nullptr);

  // Null if there is nothing to show.
  const std::shared_ptr<const Branches>& branches() const { return m_model->branches(); }
  // Shows only these nodes and the scopes above them, until the tree is replaced. Empty for all.
  void setMatches(std::vector<bool> matches);

  // The root if nothing is selected.
  NodeId selectedNode() const;
  std::string selectedPath() const;
  // Invalid if there is none, or the filter hides it.
  QModelIndex indexOf(std::string_view path) const;
  // It holds for a tree that is still to come.
  void select(std::string_view path);
  // Opens the scopes above the first few, and scrolls to the first.
  void reveal(const std::vector<size_t>& items);

  // The name takes the room that the other columns, of so many letters each, leave.
  void setColumnLetters(const QList<int>& letters);
  void setEmptyTexts(const QString& withoutTree, const QString& withoutMatches);

 Q_SIGNALS:
  // Also when the tree has been replaced.
  void nodeSelected();

 protected:
  bool event(QEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;
  void paintEvent(QPaintEvent* event) override;
  void selectionChanged(const QItemSelection& selected, const QItemSelection& deselected) override;

 private:
  class Sieve;

  void showNewTree();
  void showStates();
  void expandScopes();

  BranchModel* m_model;
  Sieve* m_sieve;
  std::string m_wanted;
  QSet<NodeId> m_folded;  // By the user, so they stay so.
  bool m_wasFiltered = false;
  QString m_withoutTree;
  QString m_withoutMatches;
};

}  // namespace ckptscope::ui
