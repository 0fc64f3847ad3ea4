#include "widgets/browse/browse_page.h"

#include <QAction>
#include <QSettings>
#include <QStackedWidget>
#include <QToolButton>

#include "widgets/browse/scope_panel.h"
#include "widgets/common/controls.h"
#include "widgets/common/elided_label.h"
#include "widgets/common/icons.h"
#include "widgets/common/text.h"
#include "widgets/jobs/string_literals.h"

namespace ckptscope::ui {

BrowsePage::BrowsePage(Session& session, QWidget* parent)
    : QSplitter(parent),
      m_session(session),
      m_treePane(new TreePane(session)),
      m_overview(new QAction(themedIcon("up"), tr("&Up to the Enclosing Scope"), this)),
      m_whole(new QAction(themedIcon("home"), tr("Show the Whole Model"), this)),
      m_title(new ElidedLabel),
      m_detail(new QStackedWidget),
      m_tensorPanel(new TensorPanel(session)),
      m_scopePanel(new ScopePanel(session)) {
  m_title->setObjectName(u"title"_s);
  emphasize(*m_title, 1.25);
  m_overview->setShortcut(Qt::ALT | Qt::Key_Up);
  m_overview->setToolTip(tr("Up to the enclosing scope (Alt+Up)"));
  m_whole->setToolTip(tr("Show the whole model"));
  m_detail->addWidget(m_scopePanel);
  m_detail->addWidget(m_tensorPanel);

  auto* header = makeFlush<QHBoxLayout>();
  header->addWidget(m_title, 1);
  header->addWidget(makeButton(m_treePane->commands().copyName));
  header->addWidget(makeButton(m_overview));
  header->addWidget(makeButton(m_whole));
  auto* right = new QWidget;
  auto* layout = makeFlush<QVBoxLayout>(right);
  layout->setSpacing(2);
  layout->addLayout(header);
  layout->addWidget(m_detail, 1);
  addWidget(m_treePane);
  addWidget(right);
  setChildrenCollapsible(false);
  setHandleWidth(fontMetrics().height());

  connect(&m_treePane->tree(), &VariableTree::nodeSelected, this, &BrowsePage::showNode);
  connect(&m_treePane->tree().variables(), &QAbstractItemModel::modelReset, this, [this] {
    m_scopePanel->setMatches(m_treePane->tree().variables().arrangement().matches());
  });
  connect(m_scopePanel, &ScopePanel::nodeChosen, m_treePane, &TreePane::reveal);
  connect(m_scopePanel, &ScopePanel::findingChosen, this, &BrowsePage::showFinding);
  connect(m_overview, &QAction::triggered, this, [this] {
    m_treePane->reveal(m_session.document()->tree.node(m_treePane->tree().selectedNode()).parent);
  });
  connect(m_whole, &QAction::triggered, this, [this] { m_treePane->reveal(NameTree::kRoot); });
  for (QAction* action : {m_overview, m_whole}) action->setEnabled(false);
}

bool BrowsePage::select(const std::string& name) {
  const DocumentPtr& document = m_session.document();
  if (!document) return false;
  const std::optional<TensorId> stored = document->model->stored().Find(name);
  const std::optional<NodeId> node =
      stored ? document->nodeOfStored(*stored)
             : document->tree.Find(document->model->format().AsPath(name));
  if (node) m_treePane->reveal(*node);
  return node.has_value();
}

std::string BrowsePage::selectedPath() const {
  const DocumentPtr& document = m_session.document();
  return document ? document->tree.PathOf(m_treePane->tree().selectedNode()) : std::string();
}

void BrowsePage::showFinding(const Finding& finding) {
  if (!finding.tensor) return;
  m_treePane->reveal(m_session.document()->nodeOfStored(*finding.tensor).value_or(NameTree::kRoot));
  if (finding.evidence) {
    m_tensorPanel->showEvidence(*finding.evidence);
    return;
  }
  if (!finding.ids.empty()) m_tensorPanel->showRow(finding.ids.front());
  if (finding.first_cell) m_tensorPanel->showCell(*finding.first_cell);
}

void BrowsePage::restoreLayout(const QSettings& settings) {
  m_treePane->restoreLayout(settings);
  m_session.labels().restore(settings);

  if (!restoreState(settings.value(u"browse/splitter"_s).toByteArray())) setSizes({4950, 5050});
}

void BrowsePage::saveLayout(QSettings& settings) const {
  m_treePane->saveLayout(settings);
  m_session.labels().save(settings);

  settings.setValue(u"browse/splitter"_s, saveState());
}

void BrowsePage::showNode(NodeId node) {
  const DocumentPtr& document = m_session.document();
  const std::optional<TensorId> tensor = document ? document->tree.node(node).tensor : std::nullopt;
  m_scopePanel->setScope(tensor ? nullptr : document, node);
  m_tensorPanel->setTensor(tensor ? TensorRef{document, *tensor} : TensorRef{});
  m_detail->setCurrentWidget(tensor ? static_cast<QWidget*>(m_tensorPanel) : m_scopePanel);
  for (QAction* action : {m_overview, m_whole}) action->setEnabled(node != NameTree::kRoot);
  if (!document) return;
  m_title->setText(node == NameTree::kRoot ? tr("The whole checkpoint")
                                           : displayName(document->tree.PathOf(node)));
}

std::optional<Page::Download> BrowsePage::pendingDownload() const {
  const StatisticsStore& statistics = m_session.statistics();
  if (m_session.save() == nullptr || !m_session.save()->address.is_remote() ||
      !statistics.isPaused() || statistics.isComplete())
    return std::nullopt;
  return Download{tr("Only what you select is downloaded. Statistics and findings for the whole "
                     "checkpoint need %1 more.")
                      .arg(bytesText(statistics.bytesLeft())),
                  tr("Download and Scan")};
}

void BrowsePage::acceptDownload() { m_session.statistics().resume(); }

}  // namespace ckptscope::ui
