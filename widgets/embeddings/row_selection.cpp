#include "widgets/embeddings/row_selection.h"

#include "widgets/common/text.h"
#include "widgets/jobs/string_literals.h"

namespace ckptscope::ui {

ColumnChoice::ColumnChoice(const QString& name, const QString& toolTip, Kind kind) : m_kind(kind) {
  setAccessibleName(name);
  setToolTip(toolTip);
  setSizeAdjustPolicy(AdjustToMinimumContentsLengthWithIcon);
  setMinimumContentsLength(9);
  connect(this, &QComboBox::activated, this, [this] { m_chosen = currentText(); });
}

void ColumnChoice::setTable(const RowTable& table, const RowColumn* usual) {
  clear();
  for (const RowColumn& each : table.columns) {
    if ((each.has_numbers() && m_kind != Kind::Groups) ||
        (each.has_groups() && m_kind != Kind::Numbers)) {
      addItem(displayText(each.title), static_cast<int>(table.IndexOf(each)));
      if (&each == usual) setCurrentIndex(count() - 1);
    }
  }
  if (const int kept = findText(m_chosen); kept >= 0) setCurrentIndex(kept);
  setEnabled(count() > 0);
}

std::optional<size_t> ColumnChoice::column() const {
  return count() > 0 ? std::optional<size_t>(currentData().toInt()) : std::nullopt;
}

QString plotTitleOf(const RowSet& set) {
  QStringList saves;
  for (const RowSet::Side& side : set.sides()) {
    const Address& address = side.model->save().address;
    saves << displayText((Address(address.parent().name()) / address.name()).text());
  }
  const RowSet::Side& first = set.sides().front();
  return u"%1 – %2"_s.arg(displayText(first.model->SubjectOf(first.variable)),
                          saves.join(u" → "_s));
}

Axis axisOf(const RowColumn& column, const ColumnScale& scale) {
  return {.label = displayText(column.title),
          .limits = scale.range,
          .ticks = scale.is_log ? Ticks::powersOfTen() : Ticks::numbers(),
          .narrowestView = (scale.range.high - scale.range.low) / 16};
}

}  // namespace ckptscope::ui
