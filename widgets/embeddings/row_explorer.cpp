#include "widgets/embeddings/row_explorer.h"

#include <QLabel>
#include <QLineEdit>
#include <QPushButton>
#include <QSplitter>
#include <QTabWidget>

#include "core/base/numbers.h"
#include "core/embeddings/row_files.h"
#include "widgets/common/controls.h"
#include "widgets/common/file_dialogs.h"
#include "widgets/common/icons.h"
#include "widgets/common/text.h"
#include "widgets/embeddings/density_pane.h"
#include "widgets/embeddings/groups_pane.h"
#include "widgets/embeddings/histogram_pane.h"
#include "widgets/embeddings/labels_bar.h"
#include "widgets/embeddings/map_pane.h"
#include "widgets/embeddings/neighbours_table.h"
#include "widgets/embeddings/row_list.h"
#include "widgets/jobs/string_literals.h"
#include "widgets/session/session.h"

namespace ckptscope::ui {
namespace {

QString statisticsText(const RowSelection& selection, const RowStatistics& statistics) {
  const RowTable& table = *selection.table;
  const QString all = countedText(table.size(), "row");
  QStringList parts = {
      selection.isAll() ? all : RowExplorer::tr("%1 of %2").arg(countText(statistics.rows), all)};
  if (statistics.measured > 0)
    parts << (table.set->is_pair() ? RowExplorer::tr("mean drift %1")
                                   : RowExplorer::tr("mean norm %1"))
                 .arg(roundedText(statistics.Mean()));
  for (const auto& [state, text] :
       {std::pair(TrainingState::kNeverTrained, RowExplorer::tr("never trained %1")),
        {TrainingState::kStale, RowExplorer::tr("stale %1")}}) {
    QStringList shares;
    int64_t total = 0;
    for (size_t side = 0; side < table.set->sides().size(); ++side) {
      if (table.StatesOf(side) == nullptr) continue;
      const int64_t count = statistics.states.at(side).at(static_cast<size_t>(state));
      total += count;
      shares << displayText(FormatShare(count, statistics.rows));
      if (table.set->is_pair()) shares.back() += side == 0 ? u" in A"_s : u" in B"_s;
    }
    if (total > 0) parts << text.arg(shares.join(u", "_s));
  }
  return parts.join(u" · "_s);
}

std::vector<int64_t> firstOf(std::span<const int64_t> rows, size_t most) {
  rows = rows.first(std::min(most, rows.size()));
  return {rows.begin(), rows.end()};
}

}  // namespace

RowExplorer::RowExplorer(Session& session, QWidget* view)
    : m_labels(session.labels()),
      m_studyJob(session.runner(), tr("Measuring")),
      m_selectJob(session.runner()),
      m_exportJob(session.runner(), tr("Exporting")),
      m_search(new QLineEdit),
      m_headline(makeHeading({}, 1)),
      m_labelsBar(new LabelsBar),
      m_messages(new MessageBar),
      m_map(new MapPane(session.runner())),
      m_statistics(makeLabel()),
      m_clear(new QAction(themedIcon("close"), tr("Clear the Selection"), this)),
      m_export(new QAction(themedIcon("export"), tr("Export Rows…"), this)),
      m_retry(new QAction(tr("Measure Again"), this)),
      m_list(new RowList(session.runner())),
      m_neighbours(new NeighboursTable(session.runner())),
      m_groups(new GroupsPane(session.runner())),
      m_histogram(new HistogramPane(session.runner())),
      m_density(new DensityPane(session.runner())) {
  m_search->setAccessibleName(tr("Search rows"));
  m_search->setPlaceholderText(tr("Search the labels"));
  m_search->setToolTip(
      tr("Select the rows with this text in any column of their labels, or this id"));
  m_search->setClearButtonEnabled(true);
  m_headline->setObjectName(u"explanation"_s);
  m_statistics->setObjectName(u"selection"_s);
  for (QLabel* label : {m_headline, m_statistics}) {
    label->setWordWrap(true);
    letShrink(label);
  }
  m_export->setToolTip(tr("Save the selected rows, or else all, as CSV"));
  m_map->plot().fillAction()->setTarget(view);
  auto* splitter = new QSplitter;
  splitter->addWidget(m_map);
  splitter->addWidget(makeSidePane());
  splitter->setSizes({5800, 4200});
  auto* layout = makeFlush<QVBoxLayout>(this);
  layout->setSpacing(4);
  for (QWidget* line : std::initializer_list<QWidget*>{m_headline, m_labelsBar, m_messages})
    layout->addWidget(line);
  layout->addWidget(splitter, 1);
  connectParts();
  setRows(nullptr);
}

QWidget* RowExplorer::makeSidePane() {
  auto* rows = new QSplitter(Qt::Vertical);
  rows->addWidget(m_list);
  rows->addWidget(m_neighbours);
  rows->setSizes({6000, 4000});
  auto* tabs = new QTabWidget;
  tabs->addTab(rows, tr("Table"));
  tabs->addTab(m_groups, tr("Groups"));
  tabs->addTab(m_histogram, tr("Histogram"));
  tabs->addTab(m_density, tr("Density"));
  squeezeTabs(*tabs);
  auto* header = makeFlush<QHBoxLayout>();
  header->addWidget(m_statistics, 1);
  for (QAction* action : {m_clear, m_export})
    header->addWidget(makeButton(action), 0, Qt::AlignTop);
  auto* pane = new QWidget;
  auto* layout = makeFlush<QVBoxLayout>(pane);
  layout->addLayout(header);
  layout->addWidget(tabs, 1);
  return pane;
}

void RowExplorer::connectParts() {
  m_typing.setSingleShot(true);
  m_typing.setInterval(300);
  connect(m_search, &QLineEdit::textEdited, &m_typing, qOverload<>(&QTimer::start));
  connect(m_search, &QLineEdit::returnPressed, this, &RowExplorer::search);
  connect(&m_typing, &QTimer::timeout, this, &RowExplorer::search);
  connect(&m_labels, &LabelStore::labelsChanged, this, &RowExplorer::study);
  connect(m_labelsBar, &LabelsBar::fileChosen, this, &RowExplorer::chooseLabels);
  connect(&m_studyJob, &Job::interrupted, this, [this] {
    m_statistics->setText(tr("Measuring was cancelled."));
    m_messages->showOffer(MessageBar::Kind::Note, tr("The rows have not been measured."),
                          {m_retry});
  });
  connect(m_retry, &QAction::triggered, this, &RowExplorer::study);
  connect(m_map, &MapPane::picked, this, &RowExplorer::pick);
  connect(m_groups, &GroupsPane::picked, this, &RowExplorer::pick);
  connect(m_histogram, &HistogramPane::picked, this, &RowExplorer::pick);
  connect(m_clear, &QAction::triggered, this,
          [this] { pick([](const RowTable&) { return RowMask(); }); });
  connect(m_export, &QAction::triggered, this, &RowExplorer::exportRows);
  connect(m_list, &RowList::listed, this, [this] {
    m_export->setEnabled(true);
    showCurrentRows({});
  });
  connect(m_list, &RowList::currentRowsChanged, this,
          [this] { showCurrentRows(m_list->currentRows()); });
  connect(&m_map->plot(), &RowMapPlot::rowClicked, this, [this](int64_t row) {
    m_list->clearSelection();
    showCurrentRows({row});
  });
  connect(&m_map->plot(), &RowMapPlot::rowActivated, this, [this](int64_t row) {
    if (m_study.table) Q_EMIT idActivated(m_study.table->IdOf(row));
  });
}

QList<QWidget*> RowExplorer::controls() const { return {m_search, m_labelsBar->button()}; }

void RowExplorer::setRows(RowSetPtr set) {
  m_set = std::move(set);
  m_search->clear();
  m_selectJob.stop();
  m_study = {};
  m_headline->hide();
  m_labelsBar->clear();
  m_map->setRows(m_set);
  if (m_set) m_map->plot().setTitle(plotTitleOf(*m_set));
  showSelection({}, {});
  study();
}

void RowExplorer::study() {
  m_studyJob.stop();
  m_messages->clear();
  if (!m_set) return;
  m_studyJob.start([set = m_set, loader = m_labels.loader()](
                       const Work& work) { return RowStudy::of(set, loader, work); },
                   [this](absl::StatusOr<RowStudy> made) {
                     made.ok() ? showStudy(*std::move(made))
                               : m_messages->showOffer(MessageBar::Kind::Error,
                                                       errorText(made.status()), {m_retry});
                   });
}

void RowExplorer::showStudy(RowStudy study) {
  m_study = std::move(study);
  const RowTable& table = *m_study.table;
  const QString explanation = m_explains ? displayText(m_study.explanation.text) : QString();
  m_headline->setText(explanation);
  m_headline->setVisible(!explanation.isEmpty());
  m_map->plot().setTitle((plotTitleOf(*m_set) + u'\n' + explanation).trimmed());
  const bool hasNoteOnB = m_study.labels[0].note.isEmpty() && !m_study.labels[1].note.isEmpty();
  m_labelsBar->showLabels(m_study.labels.at(hasNoteOnB ? 1 : 0),
                          m_set->sides().front().model->save().address.path().parent_path());
  const RowColumn* groups = m_study.mainGroups();
  m_map->setTable(m_study.table, groups != nullptr ? groups : m_study.mainFigure());
  m_groups->setTable(table, groups);
  m_histogram->setTable(table, m_study.mainFigure());
  m_density->setTable(table, m_study.mainCause(), m_study.mainFigure());
  showSelection({}, {});
  search();
  Q_EMIT studied(m_study);
}

// B takes a file of the same name from its own folder, if it has one, and otherwise follows A.
void RowExplorer::chooseLabels(const std::filesystem::path& file) {
  if (!m_set) return;
  const RowSetPtr set = m_set;
  const std::vector<std::filesystem::path>& nearA = m_study.labels[0].offers;
  const std::vector<std::filesystem::path>& nearB = m_study.labels[1].offers;
  const auto twin = std::ranges::find(nearB, file.filename(), &std::filesystem::path::filename);
  const std::filesystem::path ofB =
      twin != nearB.end() && std::ranges::count(nearA, file) > 0 ? *twin : file;
  const auto sides = set->sides();
  if (set->is_pair() && (ofB != file || sides[0].rows.is_keyed() || file.empty() ||
                         sides[0].rows.count() == sides[1].rows.count()))
    m_labels.choose(*sides[1].model, sides[1].variable, ofB);
  m_labels.choose(*sides[0].model, sides[0].variable, file);
}

void RowExplorer::search() {
  m_typing.stop();
  select([text = m_search->text().trimmed().toStdString()](const RowTable& table) {
    return text.empty() ? RowMask() : SearchRows(table, text);
  });
}

void RowExplorer::pick(const RowPicker& picker) {
  m_typing.stop();
  m_search->clear();
  select(picker);
}

void RowExplorer::select(const RowPicker& picker) {
  if (!m_study.table) return;
  m_selectJob.start(
      [table = m_study.table, picker](const Work&) {
        const RowSelection selection{table, std::make_shared<const RowMask>(picker(*table))};
        return std::pair(selection, SummarizeRows(*table, *selection.mask));
      },
      [this](const auto& result) { showSelection(result.first, result.second); });
}

void RowExplorer::showSelection(const RowSelection& selection, const RowStatistics& statistics) {
  m_selection = selection;
  m_statistics->setText(selection.table ? statisticsText(selection, statistics)
                                        : tr("Measuring the rows…"));
  m_clear->setEnabled(!selection.isAll());
  m_export->setEnabled(false);
  if (selection.table) m_map->setSelection(selection);
  m_list->listRows(selection);
  m_groups->setSelection(selection);
  m_histogram->setSelection(selection);
  m_density->setSelection(selection);
  if (!selection.table) m_neighbours->setRow(nullptr, std::nullopt);
}

void RowExplorer::showCurrentRows(std::vector<int64_t> rows) {
  constexpr size_t kMostArrows = 200;
  constexpr size_t kMostFollowed = 5;
  const RowTablePtr& table = m_selection.table;
  if (!table) return;
  const std::vector<int64_t>& listed = *m_list->order();
  m_neighbours->setRow(table, rows.empty() ? std::nullopt : std::optional(rows.back()));
  m_map->setMarks(
      {firstOf(rows, kMostArrows),
       firstOf(m_selection.isAll() ? m_study.explanation.movers : listed, kMostArrows)});
  if (rows.empty() && (m_set->is_pair() || !m_selection.isAll()))
    rows = firstOf(listed, kMostFollowed);
  std::vector<std::string> ids;
  for (const int64_t row : firstOf(rows, kMostFollowed)) {
    if (m_set->Has(0, row) || !table->ids.empty()) ids.push_back(table->IdOf(row));
  }
  const RowSet::Side& side = m_set->sides().front();
  if (!ids.empty()) m_labels.follow(*side.model, side.variable, std::move(ids));
}

void RowExplorer::exportRows() {
  const RowTablePtr table = m_selection.table;
  const RowList::Order rows = m_list->order();
  const QString path = askForNewFile(this, tr("Export Rows"), u"rows"_s, {{tr("CSV"), u"csv"_s}});
  if (path.isEmpty()) return;
  m_exportJob.start([table, rows, file = toPath(path)](
                        const Work& work) { return WriteRowsCsv(*table, *rows, file, work); },
                    [this, path, count = std::ssize(*rows)](const absl::Status& status) {
                      m_messages->showMessage(
                          status.ok() ? MessageBar::Kind::Note : MessageBar::Kind::Error,
                          status.ok() ? tr("Wrote %1 to %2.").arg(countedText(count, "row"), path)
                                      : errorText(status));
                    });
}

}  // namespace ckptscope::ui
