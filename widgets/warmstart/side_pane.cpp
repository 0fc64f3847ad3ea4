#include "widgets/warmstart/side_pane.h"

#include <QComboBox>
#include <QLabel>
#include <QToolButton>

#include "widgets/common/controls.h"
#include "widgets/common/icons.h"
#include "widgets/common/text.h"
#include "widgets/session/checkpoint_button.h"

namespace ckptscope::ui {

SidePane::SidePane(PlanDocument& document, bool isTarget, QWidget* parent)
    : QWidget(parent),
      m_document(document),
      m_isTarget(isTarget),
      m_path(new CheckpointButton(isTarget ? tr("Target") : tr("Source"),
                                  isTarget ? tr("Same names as the source") : tr("Choose…"),
                                  document.session())),
      m_tree(new PlanTree(new PlanTreeModel(isTarget))) {
  letShrink(m_path);
  if (isTarget) m_path->offerNone(tr("Same Names as the Source"));
  auto* header = makeFlush<QHBoxLayout>();
  header->addWidget(makeHeading(m_path->accessibleName(), 1));
  header->addWidget(m_path, 1);

  // In the order of PlanTreeModel::Filter.
  QComboBox* filter =
      makeChoice(isTarget ? tr("Target filter") : tr("Source filter"),
                 {tr("All"), isTarget ? tr("Loaded") : tr("Used"),
                  isTarget ? tr("Fresh") : tr("Unused"), tr("Conflicts"), tr("Matches")},
                 tr("Filter the variables. “Matches” uses the pattern under Rules."));
  filter->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
  filter->setMinimumContentsLength(4);
  header->addWidget(filter);
  auto* layout = makeFlush<QVBoxLayout>(this);
  layout->addLayout(header);
  layout->addWidget(m_tree, 1);
  if (!isTarget) header->addLayout(makeSourceControls());

  connect(filter, &QComboBox::currentIndexChanged, this, [this](int index) {
    m_tree->plan().setFilter(static_cast<PlanTreeModel::Filter>(index));
  });
  connect(m_path, &CheckpointButton::chosen, this, [this](const std::filesystem::path& path) {
    m_isTarget ? m_document.setTarget(path)
               : m_document.setSource(m_document.currentSource(), path);
  });
  connect(&m_tree->plan(), &PlanTreeModel::tickRequested, this,
          [this](const std::string& path, bool isTicked) {
            m_document.addRule({.action = isTicked ? Rule::Action::kTick : Rule::Action::kUntick,
                                .subject = path,
                                .names_source = !m_isTarget && !m_document.plan().target.empty()});
          });
  connect(&document, &PlanDocument::planChanged, this, &SidePane::showPlan);
  connect(&document, &PlanDocument::previewChanged, this, &SidePane::showPreview);
  connect(&document, &PlanDocument::currentSourceChanged, this, [this] {
    showPlan();
    showPreview();
  });
  showPlan();
}

QLayout* SidePane::makeSourceControls() {
  m_sources =
      makeChoice(tr("Current source"), {},
                 tr("The source that is shown, and that new selections and rules load from"));
  auto* add = new CheckpointButton(tr("Add a source"), QString(), m_document.session());
  add->setIcon(themedIcon("add"));
  add->setFlat(true);
  add->setToolTip(tr("Add a source"));
  add->setFixedSize(fontMetrics().height() * 5 / 2, m_sources->sizeHint().height());
  auto* remove = new QAction(themedIcon("close"), tr("Remove This Source"), this);
  m_remove = makeButton(remove);
  auto* controls = makeFlush<QHBoxLayout>();
  controls->addWidget(m_sources);
  controls->addWidget(m_remove);
  controls->setSpacing(0);
  controls->addWidget(add);

  connect(m_sources, &QComboBox::activated, &m_document, &PlanDocument::setCurrentSource);
  connect(add, &CheckpointButton::chosen, this, [this](const std::filesystem::path& path) {
    m_document.setSource(m_document.plan().sources.size(), path);
  });
  connect(remove, &QAction::triggered, this, [this] {
    m_document.edit(tr("Remove a source"),
                    [&](Plan& plan) { plan.RemoveSource(m_document.currentSource()); });
  });
  return controls;
}

void SidePane::showPlan() {
  const Plan& plan = m_document.plan();
  if (m_isTarget) {
    m_path->setPath(plan.target);
    return;
  }
  m_path->setPath(plan.sources.empty() ? std::filesystem::path()
                                       : plan.sources[m_document.currentSource()]);
  m_sources->clear();
  for (size_t i = 1; i <= plan.sources.size(); ++i)
    m_sources->addItem(tr("%1 of %2").arg(i).arg(plan.sources.size()));
  m_sources->setCurrentIndex(static_cast<int>(m_document.currentSource()));
  m_sources->setVisible(plan.sources.size() > 1);
  m_remove->setVisible(plan.sources.size() > 1);
}

void SidePane::showPreview() {
  m_tree->plan().setPreview(m_document.preview(), m_document.currentSource());
}

}  // namespace ckptscope::ui
