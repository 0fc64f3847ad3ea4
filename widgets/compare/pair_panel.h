#pragma once

#include <QWidget>

#include "widgets/compare/pair_view.h"

class QLabel;
class QTabWidget;
class QToolButton;

namespace ckptscope::ui {

class ElidedLabel;
class Session;

// The details of the selection in a comparison: a text summary, and the views that support the
// selection.
class PairPanel : public QWidget {
  Q_OBJECT

 public:
  explicit PairPanel(Session& session, QWidget* parent = nullptr);

  void setSelected(PairRef selected);

 Q_SIGNALS:
  void pathChosen(const std::string& path);

 private:
  void showViews();

  PairRef m_selected;
  ElidedLabel* m_title;
  QToolButton* m_whole;
  QLabel* m_summary;
  QTabWidget* m_tabs;
  QLabel* m_noViews;
  TensorView* m_rows;
  std::vector<TensorView*> m_views;
};

}  // namespace ckptscope::ui
