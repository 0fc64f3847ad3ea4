#pragma once

#include <QTreeWidget>

namespace ckptscope::ui {

// A short, read-only table of plain text, whose rows can be copied.
class TextTable : public QTreeWidget {
  Q_OBJECT

 public:
  // `name` is for tests and screen readers.
  explicit TextTable(const QString& name, QWidget* parent = nullptr);

  // Also clears the rows. The columns from `firstNumber` on are aligned right.
  void setColumns(const QStringList& titles, int firstNumber);
  // `exact` is for hovering and copying, where it differs.
  QTreeWidgetItem* addRow(const QStringList& cells, const QStringList& exact = {});
  void fitColumns();

 Q_SIGNALS:
  // By a click or Enter.
  void rowChosen(int row);

 protected:
  bool event(QEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;

 private:
  void copyRows() const;

  int m_firstNumber = 0;
};

}  // namespace ckptscope::ui
