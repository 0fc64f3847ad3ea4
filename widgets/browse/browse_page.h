#pragma once

#include <QSplitter>

#include "widgets/browse/tensor_panel.h"
#include "widgets/common/page.h"
#include "widgets/tree/tree_pane.h"

namespace ckptscope::ui {

class ElidedLabel;
class ScopePanel;

// The variable tree on the left, and the details of the selection on the right.
class BrowsePage : public QSplitter, public Page {  // NOLINT(misc-multiple-inheritance)
  Q_OBJECT

 public:
  explicit BrowsePage(Session& session, QWidget* parent = nullptr);

  TreePane& treePane() const { return *m_treePane; }
  TensorPanel& tensorPanel() const { return *m_tensorPanel; }
  QAction* overviewAction() const { return m_overview; }

  // Also accepts a tensor's stored key.
  bool select(const std::string& name) override;
  std::string selectedPath() const override;

  // Selects the finding's tensor, and shows its first affected cell or id.
  void showFinding(const Finding& finding);

  void takeFocus() override { m_treePane->tree().setFocus(); }
  std::optional<Download> pendingDownload() const override;
  void acceptDownload() override;
  void restoreLayout(const QSettings& settings) override;
  void saveLayout(QSettings& settings) const override;

 private:
  void showNode(NodeId node);

  Session& m_session;
  TreePane* m_treePane;
  QAction* m_overview;
  QAction* m_whole;
  ElidedLabel* m_title;
  QStackedWidget* m_detail;
  TensorPanel* m_tensorPanel;
  ScopePanel* m_scopePanel;
};

}  // namespace ckptscope::ui
