#pragma once

#include "widgets/compare/row_study.h"

class QCheckBox;
class QComboBox;
class QLabel;
class QPushButton;

namespace ckptscope::ui {

class DriftPlots;
class MessageBar;
class TextTable;

// Shows which rows of a matrix or keyed table were added or removed, and how far the other rows
// moved.
class RowDriftView : public PairView {
  Q_OBJECT

 public:
  RowDriftView(JobRunner& runner, const PairRef& selected);

  bool supports(const TensorRef& tensor) const override;

 protected:
  void load() override;

 private:
  QLayout* makeListControls();
  std::string subject() const;
  void chooseVocabularies();
  void showStudy(RowStudyPtr study);
  void fetchPage(int64_t first);
  void showPage(std::vector<RowComparison> rows);
  void showChosenRows();

  Job m_pageJob;
  Job m_neighboursJob;
  RowStudyPtr m_study;
  std::map<std::string, std::array<std::filesystem::path, 2>> m_vocabularies;  // By subject.
  std::map<std::string, bool> m_isAligned;                                     // By subject.
  std::vector<RowComparison> m_rows;
  int64_t m_first = 0;
  QPushButton* m_byToken;
  QCheckBox* m_aligns;
  QLabel* m_summary;
  MessageBar* m_warning;
  DriftPlots* m_plots;
  TextTable* m_neighbours;
  QComboBox* m_list = nullptr;
  QLabel* m_position = nullptr;
  QAction* m_previous = nullptr;
  QAction* m_next = nullptr;
  TextTable* m_table;
};

}  // namespace ckptscope::ui
