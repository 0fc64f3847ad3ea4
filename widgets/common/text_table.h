#pragma once

#include <QTreeWidget>

namespace ckptscope::ui {

// A short, read-only table of plain text, whose rows can be copied.
class TextTable : public QTreeWidget {
  Q_OBJECT

 public:
  // `name` is for tests and screen readers.
  explicit TextTable(const QString& name, QWidget* parent = nullptr);

  // Also clears the rows. Columns from `firstNumber` on are right-aligned.
  void setColumns(const QStringList& titles, int firstNumber);
  // `exact` is the text for tooltips and copying, if it differs from `cells`.
  QTreeWidgetItem* addRow(const QStringList& cells, const QStringList& exact = {});
  void fitColumns();

 Q_SIGNALS:
  // Emitted on a click or Enter.
  void rowChosen(int row);

 protected:
  bool event(QEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;

 private:
  void copyRows() const;

  int m_firstNumber = 0;
};

}  // namespace ckptscope::ui
