#pragma once

#include <array>
#include <vector>

#include <QWidget>

#include "core/findings/findings.h"
#include "widgets/session/session.h"

class QLabel;
class QStackedWidget;
class QTabWidget;

namespace ckptscope::ui {

class ElementText;
class FiguresGrid;
class MeaningLine;
class MessageBar;
class NormsView;
class RowsView;
class TensorView;
class ValuesView;

// The details of one tensor: its description, its statistics, and the views that support it.
class TensorPanel : public QWidget {
  Q_OBJECT

 public:
  explicit TensorPanel(Session& session, QWidget* parent = nullptr);

  // An empty reference stops all of the panel's jobs.
  void setTensor(const TensorRef& tensor);

  // These two refer to the current tensor.
  bool hasViews() const;
  bool offers(size_t view) const;

  void showView(size_t number);
  const std::vector<TensorView*>& views() const { return m_views; }

  void askForIndex();
  void showCell(const Index& index);
  void showRow(const std::string& id);
  void showEvidence(Evidence evidence);

 Q_SIGNALS:
  // Empty `cells` means the whole tensor.
  void cellsEdited(const ckptscope::ui::TensorRef& tensor, const ckptscope::Box& cells,
                   const QString& text);

 private:
  void chooseBody();
  void showTabs();
  // The worst, or null.
  const Finding* findingOfTensor() const;
  void showStatistics();

  Session& m_session;
  TensorRef m_tensor;
  QLabel* m_facts;
  MeaningLine* m_meaning;
  MessageBar* m_problem;
  FiguresGrid* m_figures;
  QStackedWidget* m_body;
  QTabWidget* m_tabs;
  ElementText* m_element;
  QLabel* m_nothing;
  ValuesView* m_values;
  RowsView* m_rows;
  NormsView* m_norms;
  std::vector<TensorView*> m_views;
  std::array<TensorView*, 4> m_viewOfEvidence{};
  int m_preferredTab = 0;
  bool m_changingTabs = false;
};

}  // namespace ckptscope::ui
