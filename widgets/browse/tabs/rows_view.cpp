#include "widgets/browse/tabs/rows_view.h"

#include <QAction>
#include <QHeaderView>
#include <QLineEdit>
#include <QPushButton>
#include <QSplitter>
#include <QToolButton>

#include "widgets/browse/tabs/row_detail_pane.h"
#include "widgets/common/controls.h"
#include "widgets/common/icons.h"
#include "widgets/common/message_bar.h"
#include "widgets/common/text_table.h"
#include "widgets/embeddings/labels_bar.h"

namespace ckptscope::ui {
namespace {

QString titleOf(RowOrder order) {
  return RowsView::tr(std::array{"Row", "Id", "Label", "Norm", "Last update", "Frequency"}.at(
      static_cast<size_t>(order)));
}

QString cellOf(const RowSummary& row, RowOrder order, const Labels* labels) {
  switch (order) {
    case RowOrder::kLabel:
      return displayText(labels->Of(row.row));
    case RowOrder::kNorm:
      return roundedText(row.norm);
    case RowOrder::kVersion:
      return QString::number(row.version.value_or(0));
    case RowOrder::kFrequency:
      return countText(row.frequency.value_or(0));
    default:
      return displayText(row.id);
  }
}

}  // namespace

RowsView::RowsView(Session& session)
    : TensorView(session.runner(), tr("Rows")),
      m_findings(session.findings()),
      m_labelStore(session.labels()),
      m_search(new QLineEdit),
      m_previous(new QAction(themedIcon("previous"), tr("Previous Page"), this)),
      m_next(new QAction(themedIcon("next"), tr("Next Page"), this)),
      m_labelsBar(new LabelsBar),
      m_notes(new MessageBar),
      m_list(new TextTable(tr("Rows"))),
      m_detail(new RowDetailPane(session.runner())) {
  m_search->setAccessibleName(tr("Look up"));
  m_search->setPlaceholderText(tr("Look up an id or a label"));
  m_search->setToolTip(tr("Type an id, a label or a part of one, and press Enter"));

  controls().addWidget(m_search, 1);
  controls().addWidget(m_labelsBar->button());
  controls().addWidget(makeButton(m_previous));
  controls().addWidget(makeButton(m_next));
  m_list->header()->setSectionsClickable(true);
  m_list->header()->setSortIndicatorShown(true);

  auto* splitter = new QSplitter(Qt::Vertical);
  splitter->addWidget(m_list);
  splitter->addWidget(m_detail);
  splitter->setSizes({4000, 6000});
  auto* content = new QWidget;
  auto* layout = makeFlush<QVBoxLayout>(content);
  layout->addWidget(m_labelsBar);
  layout->addWidget(m_notes);
  layout->addWidget(splitter, 1);
  setContent(content);

  connect(m_search, &QLineEdit::returnPressed, this,
          [this] { search(m_search->text().trimmed().toStdString()); });
  connect(m_list, &TextTable::rowChosen, this, [this](int row) { lookUp(m_page.rows[row].id); });
  connect(m_detail, &RowDetailPane::idChosen, this, &RowsView::lookUp);
  connect(m_list->header(), &QHeaderView::sectionClicked, this, &RowsView::sortBy);
  connect(m_labelsBar, &LabelsBar::fileChosen, this, [this](const std::filesystem::path& file) {
    if (tensor()) m_labelStore.choose(tensor().model(), tensor().variable(), file);
  });
  connect(&m_labelStore, &LabelStore::labelsChanged, this, [this] { setTensor(tensor()); });
  connect(&m_findings, &FindingsStore::changed, this, &RowsView::showNotes);
  connect(m_next, &QAction::triggered, this, [this] {
    m_earlierPages.push_back(std::exchange(m_request.after, m_page.last));
    loadPage();
  });
  connect(m_previous, &QAction::triggered, this, [this] {
    m_request.after = m_earlierPages.back();
    m_earlierPages.pop_back();
    loadPage();
  });
}

bool RowsView::supports(const TensorRef& tensor) const {
  return Rows::CanView(tensor.model(), tensor.variable());
}

void RowsView::lookUp(const std::string& query) {
  ensureLoading();
  m_query = query;
  m_search->setText(clipboardText(query));
  // If the labels are still loading, load() does the look-up when it finishes.
  if (isLoaded()) m_detail->lookUp(tensor(), query, m_labels.labels);
}

void RowsView::load() {
  // Keep the looked-up id when another save of the same variable is opened.
  if (const std::string& subject = tensor().model().SubjectOf(tensor().variable());
      subject != m_subject) {
    m_subject = subject;
    m_query.clear();
    m_search->clear();
  }
  m_detail->clear();
  for (QAction* action : {m_previous, m_next}) action->setEnabled(false);
  const Rows rows(tensor().model(), tensor().variable());
  m_rowCount = rows.count();
  using Found = std::pair<LoadedLabels, RowPage>;
  loadWith(
      [loader = m_labelStore.loader(), rows](const TensorRef& from,
                                             const Work& work) -> absl::StatusOr<Found> {
        CKPT_ASSIGN_OR_RETURN(RowPage page, ListRows(rows, {}, work));
        return Found(loader.load(from.document->model, from.variable()), std::move(page));
      },
      [this, rows](Found found) {
        m_labels = std::move(found.first);
        m_request = {.labels = m_labels.labels};
        m_earlierPages.clear();
        m_orders = {rows.is_keyed() ? RowOrder::kId : RowOrder::kStored};
        if (m_labels.labels) m_orders.push_back(RowOrder::kLabel);
        m_orders.push_back(RowOrder::kNorm);
        if (rows.Has(Rows::Column::kVersions)) m_orders.push_back(RowOrder::kVersion);
        if (rows.Has(Rows::Column::kFreqs)) m_orders.push_back(RowOrder::kFrequency);
        showPage(std::move(found.second));
        m_labelsBar->showLabels(m_labels, tensor().model().save().address.path().parent_path());
        showNotes();
        if (!m_query.empty()) lookUp(m_query);
      });
}

void RowsView::loadPage() {
  for (QAction* action : {m_previous, m_next}) action->setEnabled(false);
  refineWith(
      [request = m_request](const TensorRef& from, const Work& work) {
        return ListRows(Rows(from.model(), from.variable()), request, work);
      },
      [this](RowPage page) { showPage(std::move(page)); });
}

void RowsView::showPage(RowPage page) {
  m_page = std::move(page);
  QStringList titles;
  std::ranges::transform(m_orders, std::back_inserter(titles), titleOf);
  const auto columnOf = [&](RowOrder order) {
    return static_cast<int>(std::ranges::find(m_orders, order) - m_orders.begin());
  };
  m_list->setColumns(titles, columnOf(RowOrder::kNorm));
  for (const RowSummary& row : m_page.rows) {
    QStringList cells;
    for (const RowOrder order : m_orders) cells << cellOf(row, order, m_labels.labels.get());
    QStringList exact = cells;
    exact[columnOf(RowOrder::kNorm)] = exactText(row.norm);
    m_list->addRow(cells, exact);
  }
  const bool isSorted = columnOf(m_request.order) < std::ssize(m_orders);
  m_list->header()->setSortIndicator(
      isSorted ? columnOf(m_request.order) : -1,
      m_request.descending ? Qt::DescendingOrder : Qt::AscendingOrder);
  m_list->fitColumns();

  const auto before = static_cast<int64_t>(m_earlierPages.size() * m_request.size);
  m_previous->setEnabled(before > 0);
  const auto& matches = m_request.matches;
  const int64_t count = matches ? std::count(matches->begin(), matches->end(), true) : m_rowCount;
  m_next->setEnabled(before + std::ssize(m_page.rows) < count);
  setCaption(tr("%1 to %2 of %3. Click a column title to sort all rows.")
                 .arg(countText(before + 1), countText(before + std::ssize(m_page.rows)),
                      countedText(count, matches ? "matching row" : "row")));
}

void RowsView::sortBy(int column) {
  if (!isLoaded() || column >= std::ssize(m_orders)) return;
  const RowOrder order = m_orders[column];
  m_request.descending =
      order == m_request.order ? !m_request.descending : order >= RowOrder::kNorm;
  m_request.order = order;
  m_request.after.reset();
  m_earlierPages.clear();
  loadPage();
}

// Lists the rows whose labels contain the text. An exact id or label is also looked up.
void RowsView::search(const std::string& text) {
  if (!isLoaded() || !m_labels.labels) {
    lookUp(text);
    return;
  }
  using Found = std::pair<RowPageRequest, RowPage>;
  refineWith(
      [text, request = m_request](const TensorRef& from,
                                  const Work& work) -> absl::StatusOr<Found> {
        Found found(request, {});
        found.first.after.reset();
        found.first.matches.reset();
        const std::vector<bool> matches = request.labels->Search(text, Labels::Where::kAnyColumn);
        if (!text.empty() && std::ranges::count(matches, true) > 0)
          found.first.matches = std::make_shared<const std::vector<bool>>(matches);
        CKPT_ASSIGN_OR_RETURN(found.second,
                              ListRows(Rows(from.model(), from.variable()), found.first, work));
        return found;
      },
      [this, text](Found found) {
        m_request = std::move(found.first);
        m_earlierPages.clear();
        showPage(std::move(found.second));
        m_query = text;
        m_detail->clear();
        if (!text.empty())
          m_detail->lookUp(tensor(), text, m_labels.labels, m_request.matches != nullptr);
      });
}

void RowsView::showNotes() {
  if (!isLoaded()) return;

  const auto saysIdsDiffer = [&](const Finding& finding) {
    return finding.subject == m_subject && (finding.kind == "slot_row_without_weights" ||
                                            finding.kind == "weights_without_slot_row");
  };
  if (m_findings.findings() && std::ranges::any_of(*m_findings.findings(), saysIdsDiffer)) {
    m_notes->showMessage(
        MessageBar::Kind::Warning,
        tr("The slots and the weights hold different ids. See Findings for the list."));
  } else {
    m_notes->clear();
  }
}

}  // namespace ckptscope::ui
