#pragma once

#include <QStyledItemDelegate>

#include "widgets/tree/variable_model.h"

namespace ckptscope::ui {

// Draws the size bar and the small histogram in the rows of a VariableModel.
class VariableDelegate : public QStyledItemDelegate {
  Q_OBJECT

 public:
  explicit VariableDelegate(const VariableModel& model, QObject* parent = nullptr);

  void paint(QPainter* painter, const QStyleOptionViewItem& option,
             const QModelIndex& index) const override;
  QSize sizeHint(const QStyleOptionViewItem& option, const QModelIndex& index) const override;

 private:
  const VariableModel& m_model;
};

}  // namespace ckptscope::ui
