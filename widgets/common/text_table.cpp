#include "widgets/common/text_table.h"

#include <QClipboard>
#include <QGuiApplication>
#include <QHeaderView>
#include <QKeyEvent>

#include "widgets/common/controls.h"
#include "widgets/common/icons.h"
#include "widgets/common/text.h"

namespace ckptscope::ui {
namespace {

constexpr int kExactRole = Qt::UserRole;

}  // namespace

TextTable::TextTable(const QString& name, QWidget* parent) : QTreeWidget(parent) {
  setAccessibleName(name);
  setRootIsDecorated(false);
  setUniformRowHeights(true);
  setAlternatingRowColors(true);
  setAllColumnsShowFocus(true);
  setSelectionMode(ExtendedSelection);
  setTextElideMode(Qt::ElideMiddle);
  setMinimumSize(6 * fontMetrics().height(), 4 * fontMetrics().height());
  header()->setSectionsMovable(false);
  header()->setStretchLastSection(false);
  addAction(themedIcon("copy"), tr("Copy Rows"), this, &TextTable::copyRows);
  setContextMenuPolicy(Qt::ActionsContextMenu);
  connect(this, &QTreeView::clicked, this,
          [this](const QModelIndex& index) { Q_EMIT rowChosen(index.row()); });
}

void TextTable::setColumns(const QStringList& titles, int firstNumber) {
  clear();
  m_firstNumber = firstNumber;
  setColumnCount(static_cast<int>(titles.size()));
  setHeaderLabels(titles);
  for (int column = 0; column < columnCount(); ++column) {
    headerItem()->setTextAlignment(
        column, (column >= firstNumber ? Qt::AlignRight : Qt::AlignLeft) | Qt::AlignVCenter);
  }
}

QTreeWidgetItem* TextTable::addRow(const QStringList& cells, const QStringList& exact) {
  auto* item = new QTreeWidgetItem(cells);
  for (int column = 0; column < cells.size(); ++column) {
    const QString whole = exact.value(column, cells[column]);
    item->setData(column, kExactRole, whole);
    if (!whole.isEmpty()) item->setToolTip(column, toolTipOf({whole}));
    if (column >= m_firstNumber) item->setTextAlignment(column, Qt::AlignRight | Qt::AlignVCenter);
  }
  const int first = isColumnHidden(0) ? 1 : 0;
  item->setSizeHint(first, {fontMetrics().horizontalAdvance(cells.value(first)) + 12,
                            fontMetrics().height() + 5});
  addTopLevelItem(item);
  return item;
}

void TextTable::fitColumns() {
  for (int column = 0; column < columnCount(); ++column) {
    resizeColumnToContents(column);
    setColumnWidth(column,
                   std::min(columnWidth(column) + 4, 64 * fontMetrics().averageCharWidth()));
  }
}

bool TextTable::event(QEvent* event) {
  // Here Copy copies the rows, not the variable's name.
  return claimCopyShortcut(*event) || QTreeWidget::event(event);
}

void TextTable::keyPressEvent(QKeyEvent* event) {
  if (event->matches(QKeySequence::Copy)) {
    copyRows();
  } else if ((event->key() == Qt::Key_Return || event->key() == Qt::Key_Enter) &&
             currentIndex().isValid()) {
    Q_EMIT rowChosen(currentIndex().row());
  } else {
    QTreeWidget::keyPressEvent(event);
  }
}

void TextTable::copyRows() const {
  QStringList lines;
  for (int row = 0; row < topLevelItemCount(); ++row) {
    if (!topLevelItem(row)->isSelected()) continue;
    QStringList cells;
    for (int column = 0; column < columnCount(); ++column)
      cells << topLevelItem(row)->data(column, kExactRole).toString();
    lines << cells.join(u'\t');
  }
  QGuiApplication::clipboard()->setText(lines.join(u'\n'));
}

}  // namespace ckptscope::ui
