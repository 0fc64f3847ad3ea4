#pragma once

#include <vector>

#include <QTimer>
#include <QWidget>

#include "widgets/session/session.h"

class QLabel;
class QScrollBar;
class QTabWidget;

namespace ckptscope::ui {

class DetailsPanel;
class ModelSummary;
class SpreadPlot;
class TextTable;
class Treemap;
class WeightMapPanel;

// The overview of a scope or of the whole checkpoint: the verdict and the worst findings, and then
// the layer map, the sizes, the distributions and what the files say about themselves.
class ScopePanel : public QWidget {
  Q_OBJECT

 public:
  explicit ScopePanel(Session& session, QWidget* parent = nullptr);

  // A null document clears the panel.
  void setScope(DocumentPtr document, NodeId scope);
  // Limits the overview to these nodes. An empty vector shows all.
  void setMatches(std::vector<bool> matches);

 Q_SIGNALS:
  void nodeChosen(ckptscope::NodeId node);
  void findingChosen(const ckptscope::Finding& finding);

 private:
  bool isMatch(NodeId node) const { return node >= m_matches.size() || m_matches[node]; }
  void showMatches();
  void showTotals();
  void listSpreads();
  void fitScrollBar();
  void showVerdict();
  void listFindings();

  Session& m_session;
  DocumentPtr m_document;
  NodeId m_scope = NameTree::kRoot;
  std::vector<bool> m_matches;
  std::vector<std::pair<NodeId, TensorId>> m_spreadRows;
  QLabel* m_totals;
  QLabel* m_verdict;
  TextTable* m_findingList;
  std::vector<Finding> m_listed;
  ModelSummary* m_summary;
  QTabWidget* m_tabs;
  WeightMapPanel* m_map;
  DetailsPanel* m_details;
  Treemap* m_treemap;
  SpreadPlot* m_spread;
  QScrollBar* m_scrollBar;
  QWidget* m_sizesSection = nullptr;
  QWidget* m_spreadSection = nullptr;
  QTimer m_refresh;
};

}  // namespace ckptscope::ui
