#pragma once

#include <functional>
#include <memory>
#include <vector>

#include <QAbstractItemModel>

#include "core/model/names/name_tree.h"

namespace ckptscope::ui {

// A NameTree with child lists and row numbers, so that a Qt model can navigate it quickly. It is
// immutable.
struct Branches {
  explicit Branches(NameTree names);

  // Returns the node's item, as numbered by the code that built the tree, or nullopt for a plain
  // scope.
  std::optional<size_t> itemOf(NodeId node) const;
  NodeId nodeOf(size_t item) const { return tree.Find(TensorAt(item)).value(); }
  // Returns the scopes at or below `top` that directly hold a variable for which `counts` is true.
  // Such a variable directly in `top` is returned itself.
  std::vector<NodeId> layersIn(NodeId top, const std::function<bool(size_t)>& counts) const;
  // Returns the path of `node` relative to `top`.
  std::string pathWithin(NodeId top, NodeId node) const;

  NameTree tree;
  std::vector<std::vector<NodeId>> children;
  std::vector<int> rows;  // Each node's index among its siblings.
};

// A Qt model of a Branches tree. Each page's subclass provides the data.
class BranchModel : public QAbstractItemModel {
  Q_OBJECT

 public:
  // The role that holds a cell's numeric sort key.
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
  // The text, filter result or sort key of any row may have changed. One signal is cheaper than a
  // dataChanged() for each scope.
  void statesChanged();

 protected:
  // The headers of the columns from `firstNumber` on are right-aligned.
  BranchModel(QStringList titles, int firstNumber, QObject* parent);

  // Calls `adopt` to store the subclass's new data. Views keep their state if the tree is the same.
  void change(std::shared_ptr<const Branches> branches, const std::function<void()>& adopt);

 private:
  QStringList m_titles;
  int m_firstNumber;
  std::shared_ptr<const Branches> m_branches;
};

}  // namespace ckptscope::ui
