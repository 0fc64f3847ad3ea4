#pragma once

#include <QDialog>

#include "widgets/session/document.h"

class QComboBox;
class QSettings;

namespace ckptscope::ui {

// Asks which weight a slot belongs to, and records the answer for every save of the run.
class TieDialog : public QDialog {
  Q_OBJECT

 public:
  TieDialog(std::shared_ptr<const Model> model, VariableId slot, QWidget* parent);

  // Whether the slot's weight is a guess, a correction or unknown.
  static bool appliesTo(const Meaning& meaning);
  static void restoreCorrections(const QSettings& settings);
  static void saveCorrections(QSettings& settings);

  void accept() override;

 private:
  std::shared_ptr<const Model> m_model;
  VariableId m_slot;
  QComboBox* m_weight;
  std::vector<std::optional<VariableId>> m_choices;
};

}  // namespace ckptscope::ui
