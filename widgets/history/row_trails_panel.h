#pragma once

#include <QWidget>

#include "core/model/save.h"
#include "widgets/jobs/job.h"

class QComboBox;
class QLineEdit;

namespace ckptscope::ui {

class LabelStore;
class LinePlot;
class ResultPane;
class Session;

// Follows a few rows of an embedding across the saves. It starts with the rows that the user last
// looked at in Browse or Compare.
class RowTrailsPanel : public QWidget {
  Q_OBJECT

 public:
  explicit RowTrailsPanel(Session& session, QWidget* parent = nullptr);

  // `steps` has the place of each save on the horizontal axis.
  void setSubject(std::vector<Save> saves, std::vector<double> steps, const std::string& path);

 protected:
  void showEvent(QShowEvent* event) override;

 private:
  void follow();

  LabelStore& m_labels;
  Job m_job;
  std::vector<Save> m_saves;
  std::vector<double> m_steps;
  std::string m_path;
  QLineEdit* m_rows;
  QComboBox* m_figure;
  LinePlot* m_plot;
  ResultPane* m_pane;
};

}  // namespace ckptscope::ui
