#pragma once

#include <QWidget>

#include "widgets/session/document.h"

class QLabel;

namespace ckptscope::ui {

class RoleBar;
class TextTable;

// For the overview of a whole checkpoint: its optimizer, its bytes by role, and its signatures.
class ModelSummary : public QWidget {
  Q_OBJECT

 public:
  explicit ModelSummary(QWidget* parent = nullptr);

  void setDocument(const Document& document);

 private:
  void showSignatures(const std::vector<Signature>& signatures);

  QLabel* m_sentence;
  RoleBar* m_bar;
  QLabel* m_shares;
  TextTable* m_signatures;
};

}  // namespace ckptscope::ui
