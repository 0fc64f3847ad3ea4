#include "widgets/tree/branch_model.h"

#include <algorithm>

namespace ckptscope::ui {

Branches::Branches(NameTree names)
    : tree(std::move(names)), children(tree.size()), rows(tree.size()) {
  for (NodeId node = 1; node < tree.size(); ++node) {
    std::vector<NodeId>& siblings = children[tree.node(node).parent];
    rows[node] = static_cast<int>(siblings.size());
    siblings.push_back(node);
  }
}

std::optional<size_t> Branches::itemOf(NodeId node) const {
  const std::optional<TensorId> number = tree.node(node).tensor;
  return number ? std::optional(IndexOf(*number)) : std::nullopt;
}

std::vector<NodeId> Branches::layersIn(NodeId top,
                                       const std::function<bool(size_t)>& counts) const {
  const auto isCounted = [&](NodeId node) { return itemOf(node) && counts(*itemOf(node)); };
  // A scope with only one variable shares that variable's node.
  const auto isScope = [&](NodeId node) {
    return !itemOf(node) || pathWithin(tree.node(node).parent, node).find('/') != std::string::npos;
  };
  std::vector<NodeId> layers;
  for (NodeId node = top + 1; node < tree.node(top).end; ++node) {
    if (!isCounted(node)) continue;
    // If the parent also holds other layers, use the variable itself, since the parent's totals
    // would include them.
    const NodeId parent = tree.node(node).parent;
    if (!layers.empty() && layers.back() == parent) continue;
    layers.push_back(parent == top || std::ranges::any_of(children[parent], isScope) ? node
                                                                                     : parent);
  }
  return layers;
}

std::string Branches::pathWithin(NodeId top, NodeId node) const {
  return tree.PathOf(node).substr(top == NameTree::kRoot ? 0 : tree.PathOf(top).size() + 1);
}

BranchModel::BranchModel(QStringList titles, int firstNumber, QObject* parent)
    : QAbstractItemModel(parent), m_titles(std::move(titles)), m_firstNumber(firstNumber) {}

QModelIndex BranchModel::indexOf(NodeId node) const {
  return node == NameTree::kRoot ? QModelIndex() : createIndex(m_branches->rows[node], 0, node);
}

QModelIndex BranchModel::index(int row, int column, const QModelIndex& parent) const {
  // A sort calls this millions of times, and hasIndex() would double its time.
  if (!m_branches || parent.column() > 0 || column < 0 || column >= m_titles.size()) return {};
  const std::vector<NodeId>& children = m_branches->children[nodeAt(parent)];
  return row >= 0 && row < std::ssize(children) ? createIndex(row, column, children[row])
                                                : QModelIndex();
}

QModelIndex BranchModel::parent(const QModelIndex& child) const {
  return child.isValid() ? indexOf(m_branches->tree.node(nodeAt(child)).parent) : QModelIndex();
}

int BranchModel::rowCount(const QModelIndex& parent) const {
  return !m_branches || parent.column() > 0
             ? 0
             : static_cast<int>(m_branches->children[nodeAt(parent)].size());
}

int BranchModel::columnCount(const QModelIndex& /*parent*/) const {
  return static_cast<int>(m_titles.size());
}

QVariant BranchModel::headerData(int section, Qt::Orientation /*orientation*/, int role) const {
  if (role == Qt::TextAlignmentRole && section >= m_firstNumber)
    return (Qt::AlignRight | Qt::AlignVCenter).toInt();
  if (role == Qt::InitialSortOrderRole && section > 0) return Qt::DescendingOrder;
  return role == Qt::DisplayRole ? QVariant(m_titles.value(section)) : QVariant();
}

void BranchModel::change(std::shared_ptr<const Branches> branches,
                         const std::function<void()>& adopt) {
  const bool hasOtherRows = branches != m_branches;
  if (hasOtherRows) beginResetModel();
  m_branches = std::move(branches);
  adopt();
  if (hasOtherRows) endResetModel();
  Q_EMIT statesChanged();
}

}  // namespace ckptscope::ui
