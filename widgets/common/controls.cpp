#include "widgets/common/controls.h"

#include <QAction>
#include <QComboBox>
#include <QToolButton>

namespace ckptscope::ui {

QToolButton* makeButton(QAction* action) {
  auto* button = new QToolButton;
  button->setDefaultAction(action);
  button->setAutoRaise(true);
  button->setAccessibleName(action->iconText());
  return button;
}

QComboBox* makeChoice(const QString& name, const QStringList& items, const QString& toolTip) {
  auto* choice = new QComboBox;
  choice->setAccessibleName(name);
  choice->addItems(items);
  choice->setToolTip(toolTip);
  choice->setSizeAdjustPolicy(QComboBox::AdjustToContents);
  return choice;
}

QVBoxLayout* makeCentredColumn(QWidget* page, int widest) {
  auto* column = new QWidget;
  column->setMaximumWidth(widest);
  auto* layout = new QGridLayout(page);
  layout->addWidget(column, 1, 1);
  layout->setRowStretch(0, 2);
  layout->setRowStretch(2, 3);
  layout->setColumnStretch(0, 1);
  layout->setColumnStretch(1, 100);
  layout->setColumnStretch(2, 1);
  return makeFlush<QVBoxLayout>(column);
}

void letShrink(QWidget* widget) {
  QSizePolicy policy = widget->sizePolicy();
  policy.setHorizontalPolicy(QSizePolicy::Ignored);
  widget->setSizePolicy(policy);
}

}  // namespace ckptscope::ui
