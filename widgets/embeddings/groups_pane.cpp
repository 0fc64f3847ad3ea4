#include "widgets/embeddings/groups_pane.h"

#include <QLabel>

#include "core/base/numbers.h"
#include "widgets/common/controls.h"
#include "widgets/common/text.h"
#include "widgets/common/text_table.h"
#include "widgets/jobs/string_literals.h"

namespace ckptscope::ui {

GroupsPane::GroupsPane(JobRunner& runner, QWidget* parent)
    : QWidget(parent),
      m_job(runner),
      m_choice(new ColumnChoice(tr("Group by"), tr("The column whose values make the groups"),
                                ColumnChoice::Kind::Groups)),
      m_table(new TextTable(tr("Groups"))),
      m_hint(makeCaption()) {
  m_hint->setWordWrap(true);
  letShrink(m_hint);
  auto* layout = new QVBoxLayout(this);
  layout->setContentsMargins(4, 4, 4, 4);
  layout->addWidget(m_choice);
  layout->addWidget(m_table, 1);
  layout->addWidget(m_hint);
  connect(m_choice, &QComboBox::activated, this, &GroupsPane::refresh);
  connect(m_table, &TextTable::rowChosen, this, [this](int row) {
    Q_EMIT picked([column = m_column, group = m_groups[row].group](const RowTable& table) {
      return RowsInGroup(table.columns[column], group);
    });
  });
}

void GroupsPane::setTable(const RowTable& table, const RowColumn* usual) {
  m_table->clear();
  m_choice->setTable(table, usual);
}

void GroupsPane::setSelection(const RowSelection& selection) {
  m_selection = selection;
  refresh();
}

void GroupsPane::refresh() {
  m_job.stop();
  const std::optional<size_t> chosen = m_choice->column();
  m_hint->setText(chosen ? tr("Click a group to select its rows.")
                         : tr("Choose a label file with a column such as a category."));
  if (!m_selection.table || !chosen) {
    m_table->setColumns({tr("Group")}, 1);
    return;
  }
  m_job.start(
      [selection = m_selection, column = *chosen](const Work&) {
        return SummarizeGroups(*selection.table, selection.table->columns[column], *selection.mask);
      },
      [this, column = *chosen](std::vector<RowGroup> groups) {
        showGroups(column, std::move(groups));
      });
}

void GroupsPane::showGroups(size_t column, std::vector<RowGroup> groups) {
  const RowTable& table = *m_selection.table;
  const bool isPair = table.set->is_pair();
  m_column = column;
  m_groups = std::move(groups);
  QStringList titles = {tr("Group"), isPair ? tr("Mean drift") : tr("Mean norm"), tr("Rows")};
  if (!m_selection.isAll()) titles << tr("Selected");
  std::vector<std::pair<size_t, size_t>> counted;  // A side, and a TrainingState.
  for (const auto& [state, title] : {std::pair(TrainingState::kNeverTrained, tr("Never trained")),
                                     {TrainingState::kStale, tr("Stale")}}) {
    for (size_t side = 0; side < table.set->sides().size(); ++side) {
      if (table.StatesOf(side) == nullptr) continue;
      counted.emplace_back(side, static_cast<size_t>(state));
      titles << (isPair ? tr("%1 in %2").arg(title, side == 0 ? u"A"_s : u"B"_s) : title);
    }
  }
  m_table->setColumns(titles, 1);
  for (const auto& [number, all, chosen] : m_groups) {
    QStringList cells = {
        number != RowColumn::kNoGroup ? displayText(table.columns[column].group_names[number])
                                      : tr("(empty)"),
        all.measured > 0 ? roundedText(all.Mean()) : QString(), countText(all.rows)};
    if (!m_selection.isAll()) cells << countText(chosen);
    for (const auto& [side, state] : counted)
      cells << displayText(FormatShare(all.states.at(side).at(state), all.rows));
    m_table->addRow(cells);
  }
  m_table->fitColumns();
}

}  // namespace ckptscope::ui
