#pragma once

#include "core/analysis/rows/row_ranking.h"
#include "widgets/session/label_store.h"
#include "widgets/session/session.h"
#include "widgets/views/tensor_view.h"

class QLineEdit;

namespace ckptscope::ui {

class LabelsBar;
class MessageBar;
class RowDetailPane;
class TextTable;

// Lists the rows of a matrix or keyed table in sortable pages, with the details of the selected
// row.
class RowsView : public TensorView {
  Q_OBJECT

 public:
  explicit RowsView(Session& session);

  bool supports(const TensorRef& tensor) const override;
  void lookUp(const std::string& query);

 protected:
  void load() override;

 private:
  void loadPage();
  void showPage(RowPage page);
  void sortBy(int column);
  void search(const std::string& text);
  void showNotes();

  const FindingsStore& m_findings;
  LabelStore& m_labelStore;
  LoadedLabels m_labels;
  std::string m_subject;
  std::string m_query;
  RowPageRequest m_request;
  std::vector<std::optional<RowRank>> m_earlierPages;  // The start of each earlier page.
  std::vector<RowOrder> m_orders;                      // The sort order of each column.
  RowPage m_page;
  int64_t m_rowCount = 0;
  QLineEdit* m_search;
  QAction* m_previous;
  QAction* m_next;
  LabelsBar* m_labelsBar;
  MessageBar* m_notes;
  TextTable* m_list;
  RowDetailPane* m_detail;
};

}  // namespace ckptscope::ui
