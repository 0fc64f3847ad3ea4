#include "widgets/browse/findings_dock.h"

#include <QAction>
#include <QLabel>
#include <QMainWindow>
#include <QPushButton>

#include "core/edit/fixes.h"
#include "widgets/common/controls.h"
#include "widgets/common/icons.h"
#include "widgets/common/text.h"
#include "widgets/common/text_table.h"
#include "widgets/edit/step_form.h"
#include "widgets/jobs/string_literals.h"

namespace ckptscope::ui {
namespace {

constexpr size_t kMostListed = 1000;

QString whereOf(const Finding& finding, const Document& document) {
  const std::optional<NodeId> node =
      finding.tensor ? document.nodeOfStored(*finding.tensor) : std::nullopt;
  return displayText(node ? document.tree.PathOf(*node) : LastPart(finding.subject));
}

}  // namespace

FindingsDock::FindingsDock(Session& session, QWidget* parent)
    : QDockWidget(tr("Findings"), parent),
      m_session(session),
      m_summary(new QAction(tr("F&indings"), this)),
      m_list(new TextTable(tr("Findings"))),
      m_explanation(makeLabel()),
      m_fix(new QPushButton) {
  setObjectName(u"findings"_s);
  setFeatures(DockWidgetClosable);
  m_summary->setCheckable(true);
  m_summary->setShortcut(Qt::CTRL | Qt::Key_I);
  m_summary->setToolTip(tr("Show the problems found in this checkpoint (Ctrl+I)"));
  m_explanation->setObjectName(u"explanation"_s);
  m_explanation->setWordWrap(true);
  m_explanation->setAlignment(Qt::AlignTop);
  m_explanation->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
  m_list->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Ignored);
  m_list->setMinimumHeight(8 * fontMetrics().height());
  setWidget(new QWidget);
  auto* layout = new QHBoxLayout(widget());
  layout->setContentsMargins(8, 0, 8, 0);
  layout->addWidget(m_list, 2);
  auto* right = makeFlush<QVBoxLayout>();
  right->addWidget(m_explanation, 1);
  right->addWidget(m_fix, 0, Qt::AlignLeft);
  layout->addLayout(right, 1);
  m_fix->setAccessibleName(tr("Fix"));
  m_fix->setToolTip(tr("Add a step that fixes this problem"));
  m_fix->setIcon(themedIcon("edit"));
  connect(m_fix, &QPushButton::clicked, this, [this] { Q_EMIT fixRequested(m_step.value()); });

  connect(m_summary, &QAction::triggered, this, [this](bool isChecked) {
    // If the dock is open but behind another dock, raise it instead of hiding it.
    const bool shown = isChecked || visibleRegion().isEmpty();
    m_summary->setChecked(shown);
    setVisible(shown);
    if (!shown) return;
    raise();
    // Set the height explicitly, so that it stops following the panes' size hints.
    if (auto* window = qobject_cast<QMainWindow*>(parentWidget()))
      window->resizeDocks({this}, {11 * fontMetrics().height()}, Qt::Vertical);
    m_list->setFocus();
    m_session.findings().checkIfReady();
    showFindings();
  });
  connect(toggleViewAction(), &QAction::toggled, m_summary, &QAction::setChecked);
  connect(&session, &Session::documentChanged, this, &FindingsDock::showFindings);
  connect(&session.findings(), &FindingsStore::changed, this, &FindingsDock::showFindings);
  connect(&session.statistics(), &StatisticsStore::stateChanged, this, &FindingsDock::showFindings);
  connect(m_list, &QTreeWidget::currentItemChanged, this, [this](QTreeWidgetItem* item) {
    if (item != nullptr) explain(m_list->indexOfTopLevelItem(item));
  });
  connect(m_list, &TextTable::rowChosen, this,
          [this](int row) { Q_EMIT chosen(m_session.findings().findings()->at(row)); });
}

void FindingsDock::showFindings() {
  m_list->setColumns({tr("Severity"), tr("Where"), tr("What")}, 3);
  m_fix->hide();
  showSummary();
  const auto& findings = m_session.findings().findings();
  if (!findings) return;
  for (const Finding& finding :
       std::span(*findings).first(std::min(findings->size(), kMostListed))) {
    QTreeWidgetItem* item =
        m_list->addRow({displayText(SeverityName(finding.severity)),
                        whereOf(finding, *m_session.document()), displayText(finding.message)});
    item->setIcon(0, iconOf(finding.severity));
  }
  m_list->fitColumns();
  m_list->setColumnWidth(0, 14 * fontMetrics().averageCharWidth());
  m_list->resizeColumnToContents(2);  // A sentence without its middle may say something else.
}

void FindingsDock::showSummary() {
  const auto& findings = m_session.findings().findings();
  const auto say = [&](const QIcon& icon, const QString& brief, const QString& whole) {
    m_summary->setIcon(icon);
    m_summary->setIconText(brief);
    m_explanation->setText(whole);
  };
  if (m_session.save() != nullptr && m_session.save()->format->holds_summaries) {
    say(themedIcon("note"), tr("Not checked"),
        tr("A summary holds no values. Open the save itself to check it."));
  } else if (m_session.save() != nullptr && m_session.statistics().isPaused() && !findings) {
    say(themedIcon("note"), tr("Not checked"),
        m_session.save()->address.is_remote()
            ? tr("The check runs after the scan, which the Browse page offers.")
            : tr("The check runs after the scan. Resume the scan in the status bar."));
  } else if (m_session.findings().isStopped()) {
    say(themedIcon("note"), tr("Not checked"),
        tr("The check was cancelled. Close and reopen this list to restart the check."));
  } else if (!findings) {
    say(themedIcon("note"), tr("Checking…"),
        tr("Findings appear when the whole checkpoint has been read."));
  } else if (findings->empty()) {
    const Model& model = *m_session.document()->original();
    QString checked = displayText(DescribeFindings({}));
    if (!model.stored().has_checksums() && model.save().has_values)
      checked += u' ' + displayText(model.description().note_on_checksums);
    say(themedIcon("sound", Tint::Accent), tr("No findings"), checked);
  } else {
    const QString rest =
        findings->size() > kMostListed
            ? tr(" The first %1 are listed; “ckpt check” prints all.").arg(countText(kMostListed))
            : QString();
    say(iconOf(findings->front().severity), countedText(std::ssize(*findings), "finding"),
        tr("Click a finding to see its tensor and an explanation.") + rest);
  }
}

void FindingsDock::explain(int row) {
  constexpr size_t kIdsShown = 5;
  const auto& findings = m_session.findings().findings();
  if (!findings || row >= std::ssize(*findings)) return;
  const Finding& finding = (*findings)[row];
  m_step = FixFor(*m_session.document()->model, finding);
  m_fix->setVisible(m_step.has_value());
  if (m_step) {
    m_fix->setText(StepForm::specOf(m_step->action).title + u'…');
    m_fix->setToolTip(toolTipOf({displayText(Describe(*m_step))}));
  }
  QStringList ids;
  for (const std::string& id :
       std::span(finding.ids).first(std::min(finding.ids.size(), kIdsShown)))
    ids << displayText(id);
  m_explanation->setText(
      displayText(finding.advice) +
      (ids.isEmpty() ? QString() : tr("\n\nFirst ids: %1").arg(ids.join(u", "_s))));
}

}  // namespace ckptscope::ui
