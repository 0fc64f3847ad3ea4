#include "widgets/browse/details_panel.h"

#include <ranges>

#include <QBoxLayout>
#include <QLabel>

#include "core/model/plain_values.h"
#include "widgets/common/controls.h"
#include "widgets/common/text.h"
#include "widgets/common/text_table.h"
#include "widgets/jobs/string_literals.h"

namespace ckptscope::ui {

DetailsPanel::DetailsPanel(QWidget* parent) : QWidget(parent) { new QHBoxLayout(this); }

void DetailsPanel::setModel(const Model& model) {
  qDeleteAll(std::exchange(m_sections, {}));
  m_titles.clear();
  for (const DetailTable& details : model.description().details) addTable(details);
  DetailTable metadata{tr("Metadata").toStdString(),
                       {tr("Key").toStdString(), tr("Value").toStdString()}};
  for (const PlainValue& item : model.stored().metadata())
    metadata.rows.push_back({item.key, item.text});
  if (!metadata.rows.empty()) addTable(metadata);
  DetailTable values{tr("Numbers").toStdString(), metadata.columns};
  for (const PlainValue* item : NotableValues(model.stored()))
    values.rows.push_back({item->key, item->text});
  if (!values.rows.empty()) addTable(values);
}

void DetailsPanel::addTable(const DetailTable& details) {
  constexpr size_t kMostRows = 1000;
  constexpr size_t kLongestCell = 2000;
  const QString title = displayText(details.title);
  m_titles << title;
  auto* table = new TextTable(title);
  QStringList columns;
  for (const std::string& column : details.columns) columns << displayText(column);
  table->setColumns(columns, static_cast<int>(columns.size()));
  for (const std::vector<std::string>& row : details.rows | std::views::take(kMostRows)) {
    QStringList cells;
    for (const std::string_view cell : row)
      cells << displayText(cell.substr(0, kLongestCell)) +
                   (cell.size() > kLongestCell ? u"…"_s : QString());
    table->addRow(cells);
  }
  table->fitColumns();
  table->setMinimumHeight(4 * fontMetrics().height());

  QWidget* section = m_sections.emplace_back(new QWidget);
  auto* column = makeFlush<QVBoxLayout>(section);
  column->setSpacing(2);
  column->addWidget(
      makeHeading(details.rows.size() > kMostRows
                      ? tr("%1 (first %2 of %3)")
                            .arg(title, countText(kMostRows), countText(std::ssize(details.rows)))
                      : title,
                  1));
  column->addWidget(table, 1);
  // A long table, such as a model's config, gets more of the width.
  section->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
  qobject_cast<QBoxLayout*>(layout())->addWidget(section, details.rows.size() > 8 ? 2 : 1);
}

}  // namespace ckptscope::ui
