#pragma once

#include <array>

#include "widgets/warmstart/dialogs/fill_dialog.h"

class QLineEdit;

namespace ckptscope::ui {

class MessageBar;
class TextTable;

// A FillDialog that also asks for two vocabulary files, and lists the kept, new and dropped tokens.
class VocabularyDialog : public FillDialog {
  Q_OBJECT

 public:
  VocabularyDialog(PlanDocument& document, size_t item, QWidget* parent);

 protected:
  Rule rule() const override;

 private:
  QLineEdit* addFileRow(int row, const QString& name);
  void findVocabularies(size_t item);
  void refresh();
  void showMap(const absl::StatusOr<VocabularyPtr>& map);
  void showTokens(const VocabularyMap& map);

  Job m_job;
  Job m_searchJob;
  std::shared_ptr<VocabularyCache> m_vocabularies;
  QLineEdit* m_old;
  QLineEdit* m_new;
  QComboBox* m_axis;
  QLabel* m_summary;
  MessageBar* m_error;
  std::array<TextTable*, 3> m_lists{};  // Kept, new, dropped.
};

}  // namespace ckptscope::ui
