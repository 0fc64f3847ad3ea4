#pragma once

#include "core/analysis/rows/row_ranking.h"
#include "widgets/browse/tabs/label_files.h"
#include "widgets/session/session.h"
#include "widgets/views/tensor_view.h"

class QLineEdit;

namespace ckptscope::ui {

class MessageBar;
class RowDetailPane;
class TextTable;

// The rows of a matrix or table, a page at a time in any order, and the detail of one.
class RowsView : public TensorView {
  Q_OBJECT

 public:
  explicit RowsView(Session& session);

  bool suits(const TensorRef& tensor) const override;
  void lookUp(const std::string& query);
  const LabelFiles& labelFiles() const { return m_labelFiles; }

 Q_SIGNALS:
  void labelsChosen();

 protected:
  void load() override;

 private:
  void loadPage();
  void showPage(RowPage page);
  void sortBy(int column);
  void chooseLabels();
  void showNotes();

  const FindingsStore& m_findings;
  LabelFiles m_labelFiles;
  LoadedLabels m_labels;
  std::string m_subject;
  std::string m_query;
  RowPageRequest m_request;
  std::vector<std::optional<RowRank>> m_earlierPages;  // Where each starts.
  std::vector<RowOrder> m_orders;                      // Of the columns.
  RowPage m_page;
  int64_t m_rowCount = 0;
  QLineEdit* m_search;
  QAction* m_previous;
  QAction* m_next;
  MessageBar* m_notes;
  TextTable* m_list;
  RowDetailPane* m_detail;
};

}  // namespace ckptscope::ui
