#include "widgets/compare/row_drift_view.h"

#include <QCheckBox>
#include <QComboBox>
#include <QFileDialog>
#include <QHeaderView>
#include <QLabel>
#include <QPushButton>
#include <QToolButton>

#include "widgets/common/controls.h"
#include "widgets/common/icons.h"
#include "widgets/common/message_bar.h"
#include "widgets/common/text.h"
#include "widgets/common/text_table.h"
#include "widgets/compare/drift_plots.h"

namespace ckptscope::ui {
namespace {

using Side = RowComparison::Side;

QString summaryOf(const RowStudy& study) {
  const Drift& drift = study.drift;
  QString text =
      RowDriftView::tr("%1 kept, %2 added and %3 removed.")
          .arg(countedText(study.join.common(), study.join.a().is_keyed() ? "id" : "row"),
               countText(study.join.only_b()), countText(study.join.only_a()));
  if (drift.all.rows > 0) {
    text += RowDriftView::tr(" Of the kept rows, %1 moved; mean L2 drift %2, mean cosine %3.")
                .arg(countText(drift.all.rows - drift.unmoved), roundedText(drift.MeanL2()),
                     roundedText(drift.MeanCosine()));
  }
  if (drift.non_finite > 0)
    text += RowDriftView::tr(" Rows with NaN or infinity: %1.").arg(countText(drift.non_finite));
  if (study.overlap.share >= 0) {
    text += RowDriftView::tr(" Top-%1 neighbour overlap: %2% (%3).")
                .arg(study.overlap.neighbours)
                .arg(100 * study.overlap.share, 0, 'f', 0)
                .arg(countedText(study.overlap.sampled_rows, "sampled row"));
  }
  return text;
}

QStringList cellsOf(const RowComparison& row, const QString& name, bool hasAdam,
                    QString (*text)(double)) {
  const auto figure = [&](std::optional<double> value) { return value ? text(*value) : u"–"_qs; };
  const auto& [a, b] = row.sides;
  const std::optional<int64_t> frequency = (b ? b : a)->frequency;
  const QString id = displayText(row.id);
  QStringList cells = {name == id ? id : u"%1  %2"_qs.arg(id, name), figure(row.l2),
                       figure(row.cosine), frequency ? countText(*frequency) : u"–"_qs};
  for (const auto member : {&Side::m, &Side::v, &Side::step}) {
    if (hasAdam)
      cells << figure(a ? *a.*member : std::nullopt) << figure(b ? *b.*member : std::nullopt);
  }
  return cells;
}

}  // namespace

RowDriftView::RowDriftView(JobRunner& runner, const PairRef& selected)
    : PairView(runner, tr("Rows"), selected),
      m_pageJob(runner),
      m_neighboursJob(runner, tr("Searching")),
      m_byToken(new QPushButton(tr("Join by Token…"))),
      m_aligns(new QCheckBox(tr("Align B to A"))),
      m_summary(makeLabel()),
      m_warning(new MessageBar),
      m_plots(new DriftPlots(runner)),
      m_neighbours(new TextTable(tr("Neighbours"))),
      m_table(new TextTable(tr("Rows"))) {
  m_aligns->setToolTip(tr("Rotate B onto A before measuring (orthogonal Procrustes)"));
  m_summary->setObjectName(u"driftSummary"_qs);
  m_summary->setWordWrap(true);
  letShrink(m_summary);
  m_warning->setDismissible(false);
  m_neighbours->setColumns({tr("Nearest in A"), tr("Nearest in B")}, 2);
  m_neighbours->header()->setSectionResizeMode(QHeaderView::Stretch);
  controls().addWidget(m_aligns);
  m_byToken->setToolTip(tr("Pair rows by token, using two vocabulary files, or by row number"));
  controls().addWidget(m_byToken);
  controls().addStretch();
  auto* plotRow = makeFlush<QHBoxLayout>();
  plotRow->addWidget(m_plots, 5);
  plotRow->addWidget(m_neighbours, 3);
  auto* content = new QWidget;
  auto* layout = makeFlush<QVBoxLayout>(content);
  layout->addWidget(m_summary);
  layout->addWidget(m_warning);
  layout->addLayout(plotRow, 5);
  layout->addLayout(makeListControls());
  layout->addWidget(m_table, 4);
  setContent(content);

  connect(m_aligns, &QCheckBox::clicked, this, [this](bool aligns) {
    m_isAligned[subject()] = aligns;
    loadAgain();
  });
  connect(m_byToken, &QPushButton::clicked, this, &RowDriftView::chooseVocabularies);
  connect(m_table, &QTreeWidget::itemSelectionChanged, this, &RowDriftView::showChosenRows);
}

bool RowDriftView::supports(const TensorRef& /*tensor*/) const {
  return selected().pair() && CanJoinRowsOf(selected().comparison(), *selected().pair());
}

void RowDriftView::load() {
  m_pageJob.stop();
  m_neighboursJob.stop();
  m_aligns->setChecked(m_isAligned[subject()]);
  const RowStudy::Request request{selected(), m_vocabularies[subject()], m_aligns->isChecked()};
  m_byToken->setVisible(selected().comparison().ItemOf(selected().pair().value()).table == nullptr);
  m_byToken->setText(request.vocabularies[0].empty() ? tr("Join by Token…") : tr("Join by Row"));
  loadWith([request](const TensorRef&, const Work& work) { return RowStudy::make(request, work); },
           [this](RowStudyPtr study) { showStudy(std::move(study)); });
}

QLayout* RowDriftView::makeListControls() {
  // In the order of RowStudy::List.
  m_list =
      makeChoice(tr("Which rows"),
                 {tr("Moved most"), tr("Kept"), tr("Removed: only in A"), tr("Added: only in B")},
                 tr("Which rows to list. “Moved most” lists the top 500."));
  m_position = makeCaption();
  m_previous = new QAction(themedIcon("previous"), tr("Previous Rows"), this);
  m_next = new QAction(themedIcon("next"), tr("Next Rows"), this);
  connect(m_list, &QComboBox::currentIndexChanged, this, [this] { fetchPage(0); });
  connect(m_previous, &QAction::triggered, this,
          [this] { fetchPage(m_first - RowStudy::kPageSize); });
  connect(m_next, &QAction::triggered, this, [this] { fetchPage(m_first + RowStudy::kPageSize); });
  auto* row = makeFlush<QHBoxLayout>();
  row->addWidget(m_list);
  row->addStretch();
  row->addWidget(m_position);
  row->addWidget(makeButton(m_previous));
  row->addWidget(makeButton(m_next));
  return row;
}

// The key for vocabulary and alignment choices, which apply to a weight and its slots in this pair
// of checkpoints.
std::string RowDriftView::subject() const {
  const Comparison& comparison = selected().comparison();
  const size_t pair = selected().pair().value();
  return comparison.a().model().save().address.text() + '\n' +
         comparison.b().model().save().address.text() + '\n' +
         comparison.ItemOf(comparison.WeightOf(pair).value_or(pair)).path;
}

void RowDriftView::chooseVocabularies() {
  const std::string chosenFor = subject();
  std::array<std::filesystem::path, 2> files;
  if (m_vocabularies[chosenFor][0].empty()) {
    const QString ofA = QFileDialog::getOpenFileName(this, tr("Choose the Vocabulary of A"));
    const QString ofB =
        ofA.isEmpty() ? ofA
                      : QFileDialog::getOpenFileName(this, tr("Choose the Vocabulary of B"), ofA);
    if (ofB.isEmpty()) return;
    files = {toPath(ofA), toPath(ofB)};
  }
  m_vocabularies[chosenFor] = files;
  if (supports({})) loadAgain();
}

void RowDriftView::showStudy(RowStudyPtr study) {
  m_study = std::move(study);
  m_summary->setText(summaryOf(*m_study));

  m_warning->clear();
  if (m_study->looksRotated) {
    m_warning->showMessage(
        MessageBar::Kind::Warning,
        tr("A and B look like independent runs, rotated against each other, so distances are "
           "meaningless. Align B to A, or compare the neighbours."));
  }
  const Alignment* used = m_study->usedAlignment();
  if (used != nullptr && used->IsUnderdetermined())
    m_warning->showMessage(
        MessageBar::Kind::Warning,
        tr("The alignment is unreliable: there are too few rows for this dimension."));

  if (m_study->joinsOtherLabels) {
    m_warning->showMessage(MessageBar::Kind::Warning,
                           tr("Rows are joined by number, but A and B give them different labels. "
                              "Choose Join by Token."));
  }

  setCaption(used != nullptr ? tr("B is rotated, using a fit to %1. Adam's state is not rotated.")
                                   .arg(countedText(used->fitted_rows, "row"))
                             : tr("Adam's m, v and update are root mean squares. Select rows to "
                                  "see their neighbours and arrows."));
  m_plots->setStudy(m_study);
  fetchPage(0);
}

void RowDriftView::fetchPage(int64_t first) {
  if (!m_study) return;
  const auto list = static_cast<RowStudy::List>(m_list->currentIndex());
  const int64_t count = m_study->countOf(list);
  m_first = first;
  m_previous->setEnabled(first > 0);
  m_next->setEnabled(first + RowStudy::kPageSize < count);
  m_position->setText(
      count == 0
          ? tr("No rows.")
          : tr("%1 of %2")
                .arg(extentText({first + 1, std::min<int64_t>(RowStudy::kPageSize, count - first)}),
                     countText(count)));
  m_table->clear();
  m_pageJob.start(
      [study = m_study, list, first](const Work& work) { return study->page(list, first, work); },
      [this](absl::StatusOr<std::vector<RowComparison>> rows) {
        rows.ok() ? showPage(*std::move(rows)) : showText(errorText(rows.status()));
      });
}

void RowDriftView::showPage(std::vector<RowComparison> rows) {
  const bool hasAdam = std::ranges::any_of(rows, [](const RowComparison& row) {
    return (row.sides[0] && row.sides[0]->m) || (row.sides[1] && row.sides[1]->m);
  });
  QStringList titles = {tr("Id"), tr("L2 drift"), tr("Cosine"), tr("Frequency")};
  if (hasAdam)
    titles << tr("m in A") << tr("m in B") << tr("v in A") << tr("v in B") << tr("Adam update, A")
           << tr("Adam update, B");
  m_table->setColumns(titles, 1);
  m_table->setColumnHidden(3, !m_study->join.a().Has(Rows::Column::kFreqs) &&
                                  !m_study->join.b().Has(Rows::Column::kFreqs));
  m_rows = std::move(rows);
  for (const RowComparison& row : m_rows)
    m_table->addRow(cellsOf(row, m_study->nameOf(row), hasAdam, roundedText),
                    cellsOf(row, m_study->nameOf(row), hasAdam, exactText));
  m_table->fitColumns();
  m_table->setCurrentItem(m_table->topLevelItem(0));
}

void RowDriftView::showChosenRows() {
  std::vector<RowComparison> chosen;
  for (QTreeWidgetItem* item : m_table->selectedItems())
    chosen.push_back(m_rows[m_table->indexOfTopLevelItem(item)]);
  m_neighboursJob.stop();
  m_neighbours->clear();
  if (chosen.empty()) return;
  m_neighboursJob.start([study = m_study, row = chosen.back()](
                            const Work& work) { return study->neighboursOf(row, work); },
                        [this](const absl::StatusOr<QList<QStringList>>& lines) {
                          for (const QStringList& line :
                               lines.value_or(QList<QStringList>{{errorText(lines.status())}}))
                            m_neighbours->addRow(line);
                        });
  m_plots->setChosenRows(std::move(chosen));
}

}  // namespace ckptscope::ui
