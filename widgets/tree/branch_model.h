#pragma once

#include <functional>
#include <memory>
#include <vector>

#include <QAbstractItemModel>

#include "core/model/names/name_tree.h"

namespace ckptscope::ui {

// A tree of names with what a model needs to walk it at once. It never changes.
struct Branches {
  explicit Branches(NameTree names);

  // What a node stands for, in its maker's numbering, if it is more than a scope.
  std::optional<size_t> itemOf(NodeId node) const;
  NodeId nodeOf(size_t item) const { return tree.Find(TensorAt(item)).value(); }
  // The scopes at or below `top` that directly hold a variable for which `counts` is true. Such a
  // variable directly in `top` stands for itself.
  std::vector<NodeId> layersIn(NodeId top, const std::function<bool(size_t)>& counts) const;
  // Without the path of `top` in front.
  std::string pathWithin(NodeId top, NodeId node) const;

  NameTree tree;
  std::vector<std::vector<NodeId>> children;
  std::vector<int> rows;  // Each node's place among its siblings.
};

// The rows of such a tree. A page's own model says what is in them.
class BranchModel : public QAbstractItemModel {
  Q_OBJECT

 public:
  // The number that a column sorts by.
  static constexpr int kSortRole = Qt::UserRole;

  // Null if there is nothing to show.
  const std::shared_ptr<const Branches>& branches() const { return m_branches; }
  static NodeId nodeAt(const QModelIndex& index) { return static_cast<NodeId>(index.internalId()); }
  QModelIndex indexOf(NodeId node) const;

  virtual bool isFiltered() const { return false; }
  virtual bool passes(NodeId /*node*/) const { return true; }

  QModelIndex index(int row, int column, const QModelIndex& parent) const override;
  QModelIndex parent(const QModelIndex& child) const override;
  int rowCount(const QModelIndex& parent) const override;
  int columnCount(const QModelIndex& parent) const override;
  QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

 Q_SIGNALS:
  // Any row may read, pass or sort otherwise. One signal costs less than one for each scope.
  void statesChanged();

 protected:
  // The columns from `firstNumber` on are headed as numbers.
  BranchModel(QStringList titles, int firstNumber, QObject* parent);

  // `adopt` takes in what the rows will show. Views keep their state if the tree is the same.
  void change(std::shared_ptr<const Branches> branches, const std::function<void()>& adopt);

 private:
  QStringList m_titles;
  int m_firstNumber;
  std::shared_ptr<const Branches> m_branches;
};

}  // namespace ckptscope::ui
