#pragma once

#include <QWidget>

#include "widgets/warmstart/preview.h"

class QLabel;

namespace ckptscope::ui {

// A text summary of the plan, and a bar that shows the fraction of parameters loaded.
class PlanSummary : public QWidget {
  Q_OBJECT

 public:
  explicit PlanSummary(QWidget* parent = nullptr);

  void setPreview(const PreviewPtr& preview);

 protected:
  void paintEvent(QPaintEvent* event) override;

 private:
  QLabel* m_verdict;
  QWidget* m_barPlace;
  QLabel* m_caption;
  std::array<int64_t, kLoadStates.size()> m_parameters{};
};

}  // namespace ckptscope::ui
