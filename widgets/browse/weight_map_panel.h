#pragma once

#include <map>
#include <memory>

#include <QWidget>

#include "core/analysis/layer_map/weight_figures.h"
#include "core/analysis/layer_map/weight_map.h"
#include "core/findings/findings.h"
#include "widgets/jobs/job.h"
#include "widgets/session/document.h"

class QCheckBox;
class QComboBox;
class QLabel;

namespace ckptscope::ui {

class LayerMapPane;
class Session;

// The layer map of a scope, coloured by a figure of each weight, with the findings marked on it.
class WeightMapPanel : public QWidget {
  Q_OBJECT

 public:
  explicit WeightMapPanel(Session& session, QWidget* parent = nullptr);

  // A null document clears the panel.
  void setScope(DocumentPtr document, NodeId scope);
  // Blanks the cells of the nodes that are false here. An empty vector blanks none.
  void setMatches(std::vector<bool> matches);
  // Takes up new statistics and findings.
  void refresh();

 Q_SIGNALS:
  void nodeChosen(ckptscope::NodeId node);
  void findingChosen(const ckptscope::Finding& finding);

 protected:
  // The map of a large model takes memory, so it exists only while it is visible.
  void showEvent(QShowEvent* event) override;
  void hideEvent(QHideEvent* event) override;

 private:
  void layOut();
  WeightFacts factsOf(const WeightMap::Entry& entry) const;
  std::map<VariableId, const Finding*> findingsByWeight() const;
  QStringList describe(size_t weight) const;
  void choose(size_t weight);

  Session& m_session;
  DocumentPtr m_document;
  std::shared_ptr<const WeightMap> m_map;  // Null until the job has laid it out.
  NodeId m_scope = NameTree::kRoot;
  std::vector<bool> m_matches;
  QComboBox* m_figure;
  QCheckBox* m_againstSiblings;
  LayerMapPane* m_pane;
  QLabel* m_key;
  Job m_job;
};

}  // namespace ckptscope::ui
