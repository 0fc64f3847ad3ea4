#pragma once

#include <QDialog>

#include "widgets/warmstart/plan_document.h"

class QComboBox;
class QDoubleSpinBox;
class QFormLayout;
class QLabel;
class QVBoxLayout;

namespace ckptscope::ui {

// Asks how to fill the part of a variable that the source does not cover. Accepting the dialog adds
// a rule that copies the overlap.
class FillDialog : public QDialog {
  Q_OBJECT

 public:
  // In the document's preview, `item` must have an origin.
  FillDialog(PlanDocument& document, size_t item, QWidget* parent);

 protected:
  virtual Rule rule() const;

  const Item& variable() const { return m_preview->mapping.target()[m_item]; }
  const Item& origin() const { return m_origin; }
  const Mapping& mapping() const { return m_preview->mapping; }

  // Subclasses add their own widgets to these layouts.
  QFormLayout* m_fields;
  QVBoxLayout* m_details;
  QPushButton* m_accept = nullptr;

 private:
  PreviewPtr m_preview;
  size_t m_item;
  Item m_origin;
  QComboBox* m_kind;
  QDoubleSpinBox* m_deviation;
};

}  // namespace ckptscope::ui
