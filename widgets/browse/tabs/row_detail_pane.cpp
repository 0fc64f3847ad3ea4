#include "widgets/browse/tabs/row_detail_pane.h"

#include <QLabel>

#include "core/tensor/elements.h"
#include "widgets/common/controls.h"
#include "widgets/common/message_bar.h"
#include "widgets/common/result_pane.h"
#include "widgets/common/text.h"
#include "widgets/common/text_table.h"
#include "widgets/jobs/string_literals.h"

namespace ckptscope::ui {

RowDetailPane::RowDetailPane(JobRunner& runner, QWidget* parent)
    : QWidget(parent),
      m_job(runner, tr("Looking up")),
      m_neighbourJob(runner, tr("Finding neighbours")),
      m_heading(makeLabel()),
      m_mismatch(new MessageBar),
      m_vector(new TextTable(tr("Vector"))),
      m_neighbours(new TextTable(tr("Neighbours"))) {
  m_heading->setObjectName(u"rowHeading"_s);
  m_heading->setWordWrap(true);
  letShrink(m_heading);
  m_mismatch->setDismissible(false);
  auto* tables = makeFlush<QHBoxLayout>();
  tables->addWidget(m_vector, 5);
  tables->addWidget(m_neighbours, 4);
  auto* content = new QWidget;
  auto* layout = makeFlush<QVBoxLayout>(content);
  layout->addWidget(m_heading);
  layout->addWidget(m_mismatch);
  layout->addLayout(tables, 1);
  m_pane = new ResultPane(content, m_job);
  makeFlush<QVBoxLayout>(this)->addWidget(m_pane);
  connect(m_pane, &ResultPane::retryRequested, this,
          [this] { lookUp(m_tensor, m_query, m_labels); });
  connect(m_neighbours, &TextTable::rowChosen, this,
          [this](int row) { Q_EMIT idChosen(std::string(m_row.neighbours[row].id)); });
  clear();
}

void RowDetailPane::lookUp(const TensorRef& tensor, const std::string& query,
                           const LabelsPtr& labels, bool isPartOfLabels) {
  m_neighbourJob.stop();
  std::tie(m_tensor, m_query, m_labels) = std::tuple(tensor, query, labels);
  m_pane->showProgress();
  m_job.start(
      [tensor, query, labels](const Work& work) {
        return LookUpRow(tensor.model(), tensor.variable(), query, labels.get(), 0, work);
      },
      [this, isPartOfLabels](absl::StatusOr<RowDetail> row) {
        if (row.ok() && !row->IsAnywhere() && isPartOfLabels) {
          m_pane->showText(tr("Click one of the matching rows."));
          return;
        }
        row.ok() ? showRow(*std::move(row)) : m_pane->showText(errorText(row.status()));
      });
}

void RowDetailPane::clear() {
  m_job.stop();
  m_neighbourJob.stop();
  m_tensor = {};
  m_pane->showText(tr("Click a row, or type an id or a label above."));
}

void RowDetailPane::showRow(RowDetail row) {
  constexpr size_t kNeighbours = 20;
  m_row = std::move(row);
  if (!m_row.IsAnywhere()) {
    m_pane->showText(tr("No row has the id or label “%1”.").arg(displayText(m_row.id)));
    return;
  }
  QStringList parts = {tr("Id %1").arg(displayText(m_row.id))};
  if (!m_row.label.empty()) parts << u"“%1”"_s.arg(displayText(m_row.label));
  if (const std::optional<RowSummary>& summary = m_row.summary) {
    parts << tr("norm %1").arg(roundedText(summary->norm));
    if (summary->version)
      parts << (*summary->version < 0 ? tr("last update unknown")
                                      : tr("last updated at step %1").arg(*summary->version));
    if (summary->frequency) parts << tr("frequency %1").arg(countText(*summary->frequency));
    m_neighbourJob.start(
        [tensor = m_tensor, own = summary->row](const Work& work) {
          return FindNeighbours(Rows(tensor.model(), tensor.variable()), own, kNeighbours, work);
        },
        [this](const absl::StatusOr<std::vector<Neighbour>>& neighbours) {
          if (!neighbours.ok())
            m_mismatch->showMessage(MessageBar::Kind::Error, errorText(neighbours.status()));
          m_row.neighbours = neighbours.value_or(std::vector<Neighbour>());
          showNeighbours();
        });
  }
  m_heading->setText(parts.join(u" · "_s));
  const QString mismatch = displayText(m_row.Mismatch());
  mismatch.isEmpty() ? m_mismatch->clear()
                     : m_mismatch->showMessage(MessageBar::Kind::Warning, mismatch);
  showVector();
  showNeighbours();
  m_pane->showContent();
}

void RowDetailPane::showVector() {
  constexpr size_t kMostShown = 4096;
  QStringList titles = {u"#"_s, tr("Value")};
  std::vector<std::span<const double>> columns = {m_row.values};
  for (const std::vector<double>& earlier : m_row.earlier_rows) {
    titles << tr("Earlier row");
    columns.emplace_back(earlier);
  }
  for (const SlotRow& slot : m_row.slots) {
    titles << displayText(slot.slot);
    columns.push_back(slot.values ? std::span(*slot.values) : std::span<const double>());
  }
  m_vector->setColumns(titles, 0);
  const size_t length = std::ranges::max(columns, {}, &std::span<const double>::size).size();
  for (size_t i = 0; i < std::min(length, kMostShown); ++i) {
    QStringList cells = {QString::number(i)};
    QStringList exact = cells;
    for (const std::span<const double> column : columns) {
      cells << (i < column.size() ? roundedText(column[i]) : u"–"_s);
      exact << (i < column.size() ? displayText(FormatExactAs(m_row.dtype, column[i])) : QString());
    }
    m_vector->addRow(cells, exact);
  }
  if (length > kMostShown) m_vector->addRow({u"…"_s, tr("see the Values tab for the rest")});
  m_vector->fitColumns();
}

void RowDetailPane::showNeighbours() {
  m_neighbours->setColumns({tr("Nearest"), tr("Cosine")}, 1);
  for (const Neighbour& near : m_row.neighbours) {
    const std::string label(m_labels ? m_labels->Of(near.row) : "");
    const QString name = displayText(label.empty() ? near.id : label + " (" + near.id + ")");
    m_neighbours->addRow({name, roundedText(near.cosine)}, {name, exactText(near.cosine)});
  }
  m_neighbours->fitColumns();
}

}  // namespace ckptscope::ui
