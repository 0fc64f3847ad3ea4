#pragma once

#include <QDialog>

#include "widgets/warmstart/plan_document.h"

class QCheckBox;
class QLabel;
class QLineEdit;

namespace ckptscope::ui {

class TextTable;

// Asks for a rename, and previews the variables that it would pair. Accepting the dialog adds the
// rule.
class RenameDialog : public QDialog {
  Q_OBJECT

 public:
  // The document must have a preview.
  RenameDialog(PlanDocument& document, const std::string& from, const std::string& to,
               QWidget* parent);

 private:
  struct Pairs;

  Rule rule() const;
  void refresh();
  void showPairs(const absl::StatusOr<Pairs>& pairs);

  PreviewPtr m_preview;
  size_t m_source;
  Job m_job;
  QLineEdit* m_from;
  QLineEdit* m_to;
  QCheckBox* m_isPattern;
  QLabel* m_summary;
  TextTable* m_pairs;
  QPushButton* m_accept = nullptr;
};

}  // namespace ckptscope::ui
