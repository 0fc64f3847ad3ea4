#pragma once

#include <QWidget>

#include "widgets/session/document.h"

class QLabel;

namespace ckptscope::ui {

class RoleBar;

// Says what optimizer state a checkpoint holds, and how its bytes divide by role.
class ModelSummary : public QWidget {
  Q_OBJECT

 public:
  explicit ModelSummary(QWidget* parent = nullptr);

  void setDocument(const Document& document);

 private:
  QLabel* m_sentence;
  RoleBar* m_bar;
  QLabel* m_shares;
};

}  // namespace ckptscope::ui
