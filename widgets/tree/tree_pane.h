#pragma once

#include <QWidget>

#include "widgets/common/filter_edit.h"
#include "widgets/tree/variable_tree.h"

class QComboBox;
class QLabel;

namespace ckptscope::ui {

class MessageBar;

// The left half of a page: the variable tree, its filter and its commands.
class TreePane : public QWidget {
  Q_OBJECT

 public:
  struct Actions {
    QAction* find;
    QAction* jump;
    QAction* copyName;
    QAction* flat;
    QAction* keys;
    QAction* expandAll;
    QAction* collapseAll;
  };

  explicit TreePane(Session& session, QWidget* parent = nullptr);

  VariableTree& tree() const { return *m_tree; }
  const Actions& commands() const { return m_actions; }

  // Selects the node, and clears the filters if they hide it.
  void reveal(NodeId node);

  // Returns the stored tensors of the rows at or below `scope` that pass the filters.
  std::vector<TensorId> matchesIn(NodeId scope) const;

  void restoreLayout(const QSettings& settings);
  void saveLayout(QSettings& settings) const;

 Q_SIGNALS:
  // The user chose a name in the Jump popup.
  void jumped(const std::string& path);

 private:
  void createActions();
  void enableActions();
  void applyFilter();
  void applyRole();
  void showMatchCount();
  void copyName();
  void jump();

  Session& m_session;
  VariableTree* m_tree;
  FilterEdit* m_filter;
  QComboBox* m_role;
  QLabel* m_matchCount;
  MessageBar* m_filterError;
  Actions m_actions{};
};

}  // namespace ckptscope::ui
