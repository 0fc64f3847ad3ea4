#include "widgets/tree/column_header.h"

#include <QAction>
#include <QSettings>

#include "widgets/jobs/string_literals.h"
#include "widgets/tree/columns.h"

namespace ckptscope::ui {
namespace {

// Keys use the column's id, so that the settings stay valid when columns are added.
QString keyOf(const ColumnSpec& spec, const char* property) {
  return u"columns/%1/%2"_s.arg(QLatin1String(spec.id), QLatin1String(property));
}

}  // namespace

ColumnHeader::ColumnHeader(QWidget* parent)
    : QHeaderView(Qt::Horizontal, parent), m_widths(columnSpecs().size()) {
  setSectionsClickable(true);
  setContextMenuPolicy(Qt::ActionsContextMenu);
  for (int column = 1; column < std::ssize(columnSpecs()); ++column) {
    auto* action = new QAction(columnSpecs()[column].title, this);
    action->setCheckable(true);
    action->setChecked(true);
    action->setStatusTip(columnSpecs()[column].toolTip);
    connect(action, &QAction::toggled, this, [this, column](bool shown) {
      const int width = m_widths[column];
      setSectionHidden(column, !shown);
      if (shown) resizeSection(column, width);
    });
    addAction(action);
  }
  connect(this, &QHeaderView::sectionResized, this, [this](int column, int /*before*/, int width) {
    if (width > 0) m_widths[column] = width;
    if (column > 0) fitName();
  });
}

void ColumnHeader::restoreLayout(const QSettings& settings) {
  const int digit = fontMetrics().horizontalAdvance(u'0');
  for (int column = 1; column < count(); ++column) {
    const ColumnSpec& spec = columnSpecs()[column];
    m_widths[column] = std::clamp(
        settings.value(keyOf(spec, "width"), (spec.width * digit) + 4).toInt(), digit, 4096);
    resizeSection(column, m_widths[column]);
    actions()[column - 1]->setChecked(
        settings.value(keyOf(spec, "shown"), spec.isShownAtFirst).toBool());
  }
}

void ColumnHeader::saveLayout(QSettings& settings) const {
  for (int column = 1; column < count(); ++column) {
    settings.setValue(keyOf(columnSpecs()[column], "width"), m_widths[column]);
    settings.setValue(keyOf(columnSpecs()[column], "shown"), !isSectionHidden(column));
  }
}

void ColumnHeader::resizeEvent(QResizeEvent* event) {
  QHeaderView::resizeEvent(event);
  fitName();
}

void ColumnHeader::fitName() {
  if (count() == 0) return;
  const int least = columnSpecs().front().width * fontMetrics().horizontalAdvance(u'0');
  resizeSection(0, std::max(least, width() - (length() - sectionSize(0))));
}

}  // namespace ckptscope::ui
