#pragma once

#include <QWidget>

#include "widgets/compare/row_study.h"

class QComboBox;
class QLabel;
class QStackedWidget;

namespace ckptscope::ui {

class JointPlot;
class LinePlot;

// A choice of plots that show how an embedding's rows moved.
class DriftPlots : public QWidget {
  Q_OBJECT

 public:
  explicit DriftPlots(JobRunner& runner, QWidget* parent = nullptr);

  void setStudy(RowStudyPtr study);
  // The joint PCA draws an arrow from A to B for each of these rows.
  void setChosenRows(std::vector<RowComparison> rows);

 private:
  enum class Kind : std::uint8_t { Distance, Angle, Frequency, Age, Joint };

  void refresh();
  void showCounts(const Drift::LogCounts& counts, const QString& label);
  void showGroups(const Drift::Groups& groups, const QString& label, const QString& whenAbsent);
  void project();
  void showText(const QString& text);

  Job m_job;
  RowStudyPtr m_study;
  std::vector<RowComparison> m_chosen;
  QComboBox* m_kind;
  QStackedWidget* m_stack;
  LinePlot* m_lines;
  JointPlot* m_joint;
  QLabel* m_text;
};

}  // namespace ckptscope::ui
