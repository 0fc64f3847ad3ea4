#pragma once

#include <vector>

#include <QTimer>
#include <QWidget>

#include "widgets/session/session.h"

class QLabel;
class QScrollBar;

namespace ckptscope::ui {

class DetailsPanel;
class ModelSummary;
class SpreadPlot;
class Treemap;

// The overview of a scope or of the whole checkpoint: its total size, a treemap of its tensors'
// sizes, and a box plot for each tensor.
class ScopePanel : public QWidget {
  Q_OBJECT

 public:
  explicit ScopePanel(Session& session, QWidget* parent = nullptr);

  // A null document clears the panel.
  void setScope(DocumentPtr document, NodeId scope);

 Q_SIGNALS:
  void nodeChosen(ckptscope::NodeId node);

 private:
  void listSpreads();
  void fitScrollBar();
  void showVerdict();

  Session& m_session;
  DocumentPtr m_document;
  NodeId m_scope = NameTree::kRoot;
  std::vector<std::pair<NodeId, TensorId>> m_spreadRows;
  QLabel* m_totals;
  QLabel* m_verdict;
  ModelSummary* m_summary;
  DetailsPanel* m_details;
  Treemap* m_treemap;
  SpreadPlot* m_spread;
  QScrollBar* m_scrollBar;
  QWidget* m_sizesSection = nullptr;
  QWidget* m_spreadSection = nullptr;
  QTimer m_refresh;
};

}  // namespace ckptscope::ui
