#include "widgets/browse/scope_panel.h"

#include <QHeaderView>
#include <QLabel>
#include <QScrollBar>
#include <QTabWidget>
#include <QToolButton>
#include <QWheelEvent>

#include "core/base/numbers.h"
#include "core/findings/findings.h"
#include "widgets/browse/details_panel.h"
#include "widgets/browse/model_summary.h"
#include "widgets/browse/weight_map_panel.h"
#include "widgets/common/controls.h"
#include "widgets/common/elided_label.h"
#include "widgets/common/icons.h"
#include "widgets/common/text.h"
#include "widgets/common/text_table.h"
#include "widgets/jobs/string_literals.h"
#include "widgets/plots/spread_plot.h"
#include "widgets/plots/treemap.h"

namespace ckptscope::ui {
namespace {

QWidget* makeSection(const QString& hint, Figure* figure, QWidget* body) {
  auto* caption = new ElidedLabel;
  caption->setText(hint);
  caption->setForegroundRole(QPalette::PlaceholderText);
  auto* header = makeFlush<QHBoxLayout>();
  header->setSpacing(8);

  header->addWidget(caption, 1);
  header->addWidget(makeButton(figure->exportAction()));
  auto* section = new QWidget;
  auto* layout = new QVBoxLayout(section);
  layout->setContentsMargins(6, 4, 4, 4);
  layout->setSpacing(2);
  layout->addLayout(header);
  layout->addWidget(body, 1);
  return section;
}

// Shortens a long path to the part from its numbered block on, to leave room for a finding's
// figure.
std::string fromItsBlock(const std::string& path) {
  constexpr size_t kLongest = 32;
  const size_t slash = path.rfind('/', path.find_first_of("0123456789"));
  const bool hasBlock = slash != std::string::npos && slash != path.rfind('/');
  return path.size() > kLongest && hasBlock ? "…" + path.substr(slash) : path;
}

// Forwards wheel events from the content to the scroll bar beside it.
class ScrolledBox : public QWidget {
 public:
  ScrolledBox(QWidget* content, QScrollBar* bar) : m_bar(bar) {
    auto* layout = makeFlush<QHBoxLayout>(this);
    layout->setSpacing(0);
    layout->addWidget(content, 1);
    layout->addWidget(bar);
  }

 protected:
  void wheelEvent(QWheelEvent* event) override { m_bar->event(event); }

 private:
  QScrollBar* m_bar;
};

}  // namespace

ScopePanel::ScopePanel(Session& session, QWidget* parent)
    : QWidget(parent),
      m_session(session),
      m_totals(makeCaption()),
      m_verdict(makeLabel()),
      m_findingList(new TextTable(tr("Worst findings"))),
      m_summary(new ModelSummary),
      m_tabs(new QTabWidget),
      m_map(new WeightMapPanel(session)),
      m_details(new DetailsPanel),
      m_treemap(new Treemap),
      m_spread(new SpreadPlot),
      m_scrollBar(new QScrollBar(Qt::Vertical)) {
  m_totals->setObjectName(u"totals"_s);
  m_verdict->setObjectName(u"verdict"_s);
  m_spread->setAccessibleName(tr("Distributions"));
  m_sizesSection =
      makeSection(tr("The area shows bytes. Click a tile to open it."), m_treemap, m_treemap);
  m_spreadSection =
      makeSection(tr("Without slots. The box is p25–p75, the line p1–p99, the dots min and max."),
                  m_spread, new ScrolledBox(m_spread, m_scrollBar));
  m_tabs->addTab(m_map, tr("Layer map"));
  m_tabs->addTab(m_sizesSection, tr("Sizes"));
  m_tabs->addTab(m_spreadSection, tr("Distributions"));
  m_tabs->addTab(m_details, {});
  m_findingList->setHeaderHidden(true);
  m_findingList->header()->setSectionResizeMode(QHeaderView::Stretch);
  m_findingList->setTextElideMode(Qt::ElideRight);
  m_findingList->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  m_findingList->setCursor(Qt::PointingHandCursor);
  auto* layout = makeFlush<QVBoxLayout>(this);
  for (QLabel* label : {m_totals, m_verdict}) {
    label->setWordWrap(true);
    letShrink(label);
    layout->addWidget(label);
  }
  layout->addWidget(m_findingList);
  layout->addWidget(m_summary);
  layout->addWidget(m_tabs, 1);

  connect(m_map, &WeightMapPanel::nodeChosen, this, &ScopePanel::nodeChosen);
  connect(m_map, &WeightMapPanel::findingChosen, this, &ScopePanel::findingChosen);
  connect(m_findingList, &TextTable::rowChosen, this,
          [this](int row) { Q_EMIT findingChosen(Finding(m_listed[row])); });

  connect(m_treemap, &Treemap::nodeClicked, this, &ScopePanel::nodeChosen);
  connect(m_spread, &SpreadPlot::rowActivated, this,
          [this](int row) { Q_EMIT nodeChosen(NodeId{m_spreadRows[row].first}); });
  connect(m_spread, &SpreadPlot::capacityChanged, this, &ScopePanel::fitScrollBar);
  connect(m_scrollBar, &QScrollBar::valueChanged, m_spread, &SpreadPlot::setFirstRow);

  const auto refresh = [this] {
    m_refresh.stop();
    if (!m_document || m_document != m_session.document()) return;
    m_spread->refresh();
    m_map->refresh();
    showVerdict();
  };
  m_refresh.setInterval(200);
  connect(&m_refresh, &QTimer::timeout, this, refresh);
  connect(&session.statistics(), &StatisticsStore::stateChanged, this, refresh);
  connect(&session.findings(), &FindingsStore::changed, this, refresh);
  connect(&session.statistics(), &StatisticsStore::arrived, this, [this] {
    if (!m_refresh.isActive()) m_refresh.start();
  });
}

void ScopePanel::setScope(DocumentPtr document, NodeId scope) {
  m_spread->setSource({});
  m_document = std::move(document);
  m_scope = scope;
  m_map->setScope(m_document, scope);
  if (!m_document) {
    m_treemap->setScope(nullptr, scope, {});
    return;
  }
  const NameTree& tree = m_document->tree;
  const bool isRoot = scope == NameTree::kRoot;
  const QString name = displayText(isRoot ? m_session.save()->address.name() : tree.PathOf(scope));
  m_treemap->setTitle(tr("%1 – Sizes").arg(name));
  m_spread->setTitle(tr("%1 – Distributions").arg(name));

  if (isRoot) m_summary->setDocument(*m_document);
  if (isRoot) m_details->setModel(*m_document->model);
  m_tabs->setTabText(m_tabs->indexOf(m_details), withoutMnemonics(m_details->title()));
  offerTab(*m_tabs, m_details, isRoot && !m_details->title().isEmpty());
  showMatches();
}

void ScopePanel::showMatches() {
  m_treemap->setScope({m_document, &m_document->tree}, m_scope, m_matches);
  showTotals();
  listSpreads();
  showVerdict();
}

void ScopePanel::showTotals() {
  const NameTree& tree = m_document->tree;
  const Totals totals =
      m_matches.empty() ? tree.node(m_scope).totals : tree.TotalsOfMatches(m_matches)[m_scope];
  const bool isAll = m_scope == NameTree::kRoot && m_matches.empty();
  const QString share =
      displayText(FormatShare(totals.bytes, tree.node(NameTree::kRoot).totals.bytes));
  const QString stored = countedText(totals.tensors, m_document->view ? "variable" : "tensor") +
                         u" · "_s + countedText(totals.parameters, "value");
  const Summary& summary = m_document->summary;
  const QString text =
      QStringList{isAll && summary.weights > 0 ? displayText(summary.DescribeSize()) : stored,
                  bytesText(totals.bytes),
                  isAll ? displayText(m_document->checkpoint->format())
                        : tr("%1 of the checkpoint").arg(share)}
          .join(u" · "_s);
  m_totals->setText(m_matches.empty() ? text : tr("With the filter: %1").arg(text));
  m_totals->setToolTip(tr("All that is stored, optimizer state included: %1").arg(stored));
  m_summary->setVisible(isAll);
  offerTab(*m_tabs, m_sizesSection, totals.bytes > 0);
}

void ScopePanel::setMatches(std::vector<bool> matches) {
  if (std::exchange(m_matches, std::move(matches)) == m_matches) return;
  m_map->setMatches(m_matches);
  if (m_document && m_document == m_session.document()) showMatches();
}

void ScopePanel::listSpreads() {
  const NameTree& tree = m_document->tree;
  m_spreadRows.clear();
  for (NodeId node = m_scope + 1; node < tree.node(m_scope).end; ++node) {
    const std::optional<TensorId> tensor = tree.node(node).tensor;
    if (!tensor || !isMatch(node)) continue;
    const TensorInfo& info = m_document->checkpoint->tensor(*tensor);
    if (KindOf(info.dtype) != DTypeKind::kFloat || info.StoredElementCount() < 2) continue;
    // Skip slots, whose scale is very different from that of the weights.
    if (info.problem.ok() && m_document->meaningOf(*tensor).role != Role::kSlot)
      m_spreadRows.emplace_back(node, *tensor);
  }
  const size_t prefix = m_scope == NameTree::kRoot ? 0 : tree.PathOf(m_scope).size() + 1;
  offerTab(*m_tabs, m_spreadSection, !m_spreadRows.empty());
  m_scrollBar->setValue(0);
  m_spread->setSource(
      {.count = static_cast<int>(m_spreadRows.size()),
       .name =
           [this, prefix](int row) {
             return displayName(m_document->tree.PathOf(m_spreadRows[row].first).substr(prefix));
           },
       .statistics =
           [this](int row) { return m_session.statistics().find(m_spreadRows[row].second); }});
  fitScrollBar();
}

void ScopePanel::fitScrollBar() {
  m_scrollBar->setPageStep(m_spread->rowCapacity());
  m_scrollBar->setRange(
      0, std::max(0, static_cast<int>(m_spreadRows.size()) - m_spread->rowCapacity()));
  m_scrollBar->setVisible(m_scrollBar->maximum() > 0);
}

void ScopePanel::showVerdict() {
  const NameTree& tree = m_document->tree;
  int64_t waiting = 0;
  int64_t unreadable = 0;
  int64_t nonFinite = 0;
  int64_t harmless = 0;
  for (NodeId node = m_scope; node < tree.node(m_scope).end; ++node) {
    const std::optional<TensorId> tensor = tree.node(node).tensor;
    if (!tensor || !isMatch(node)) continue;
    const StatisticsStore::Result* result = m_session.statistics().find(*tensor);
    if (result == nullptr) {
      ++waiting;
    } else if (!result->ok()) {
      ++unreadable;
    } else if ((*result)->non_finite() > 0) {
      ++(m_document->meaningOf(*tensor).may_be_infinite ? harmless : nonFinite);
    }
  }
  QStringList sentences;
  if (!m_document->checkpoint->is_listing_complete())
    sentences << tr("Part of the index is lost, so tensors may be missing here.");
  if (const Save& save = m_document->model->save();
      !save.has_values && !save.format->holds_summaries)
    sentences << tr("This graph has no stored values.");
  if (unreadable > 0) sentences << tr("%1 cannot be read.").arg(countedText(unreadable, "tensor"));
  if (nonFinite > 0)
    sentences << tr("NaN or infinity found in %1.").arg(countedText(nonFinite, "tensor"));
  if (nonFinite == 0 && harmless > 0)
    sentences << tr("Only masks or the trainer's own values are NaN or infinite.");
  if (waiting > 0) sentences << tr("%1 not scanned yet.").arg(countedText(waiting, "tensor"));
  if (tree.node(m_scope).totals.tensors == 0) sentences << tr("This checkpoint holds no tensors.");
  if (sentences.isEmpty() && m_document->original()->stored().has_checksums()) {
    sentences << tr("All checksums match, and no value is NaN or infinite.");
  } else if (sentences.isEmpty()) {
    sentences << tr("No value is NaN or infinite.")
              << displayText(m_document->original()->description().note_on_checksums);
  }
  listFindings();
  if (!m_listed.empty()) sentences.prepend(displayText(DescribeFindings(m_listed)));
  m_verdict->setText(sentences.join(u' '));
}

void ScopePanel::listFindings() {
  constexpr size_t kFindingsShown = 4;
  const NameTree& tree = m_document->tree;
  m_listed.clear();
  m_findingList->setColumns({QString()}, 1);
  const std::optional<std::vector<Finding>>& findings = m_session.findings().findings();
  for (const Finding& finding : findings ? std::span(*findings) : std::span<const Finding>()) {
    const NodeId node = finding.tensor
                            ? m_document->nodeOfStored(*finding.tensor).value_or(NameTree::kRoot)
                            : NameTree::kRoot;
    if (node < m_scope || node >= tree.node(m_scope).end || !isMatch(node)) continue;
    // The rest are only counted.
    m_listed.push_back(m_listed.size() < kFindingsShown ? finding
                                                        : Finding{.severity = finding.severity});
    if (m_listed.size() > kFindingsShown) continue;
    const std::string path = tree.PathOf(node);
    const auto lineOf = [&](const std::string& name) {
      return displayText(name.empty() ? finding.message : name + ": " + finding.message);
    };
    m_findingList->addRow({lineOf(fromItsBlock(path))}, {lineOf(path)})
        ->setIcon(0, iconOf(finding.severity));
  }
  m_findingList->setVisible(!m_listed.empty());
  m_findingList->setFixedHeight(
      (m_findingList->topLevelItemCount() * std::max(0, m_findingList->sizeHintForRow(0))) +
      (2 * m_findingList->frameWidth()));
}

}  // namespace ckptscope::ui
