#include "widgets/start/start_page.h"

#include <QAction>
#include <QLabel>
#include <QPushButton>

#include "core/model/format.h"
#include "widgets/common/controls.h"
#include "widgets/common/text.h"
#include "widgets/jobs/string_literals.h"
#include "widgets/start/link_list.h"

namespace ckptscope::ui {

StartPage::StartPage(const QList<QAction*>& openActions, QWidget* parent)
    : QWidget(parent),
      m_recent(new LinkList(tr("Recent"))),
      m_noRecent(makeCaption(tr("Checkpoints that you open will be listed here."))) {
  const int line = fontMetrics().height();
  auto* buttons = makeFlush<QHBoxLayout>();
  for (QAction* action : openActions) {
    auto* button = new QPushButton(action->icon(), action->iconText());
    button->setToolTip(action->toolTip());
    button->setMinimumSize(10 * line, (2 * line) + 4);
    connect(button, &QPushButton::clicked, action, &QAction::trigger);
    buttons->addWidget(button);
  }
  buttons->addSpacing(line / 2);
  buttons->addWidget(makeCaption(tr("or drop a run, a model or any of its files here")), 1);

  auto* sampleList = new LinkList(tr("Samples"));
  const std::vector<Sample> samples = bundledSamples();
  for (const Sample& sample : samples) sampleList->addLink(sample.title, sample.description);
  (new QVBoxLayout(m_recent))->addWidget(m_noRecent, 0, Qt::AlignCenter);
  connect(sampleList, &LinkList::chosen, this,
          [this, samples](int row) { Q_EMIT sampleChosen(samples[row]); });
  connect(m_recent, &LinkList::chosen, this,
          [this](int row) { Q_EMIT pathChosen(m_recentPaths.value(row)); });

  auto* lists = makeFlush<QGridLayout>();
  lists->setHorizontalSpacing(line);
  for (int place = 0; LinkList* list : {m_recent, sampleList}) {
    list->setFixedHeight(17 * line);
    lists->addWidget(makeHeading(list->accessibleName(), 1), 0, place);
    lists->addWidget(list, 1, place++);
  }

  auto* column = makeCentredColumn(this, 58 * line);
  column->addWidget(makeHeading(u"ckptscope"_s, 2.4));
  column->addWidget(makeLabel(tr("Look inside %1 checkpoints. No framework is needed.")
                                  .arg(displayText(ReadableFormatTitles("and")))));
  column->addSpacing(line);
  column->addLayout(buttons);
  column->addSpacing(2 * line);
  column->addLayout(lists);
}

void StartPage::setRecent(const QStringList& paths) {
  m_recentPaths = paths;
  m_recent->clear();
  for (const QString& path : paths) {
    const QString shown = displayText(path.toStdString());
    m_recent->addLink(shown.section(u'/', -2), shown.section(u'/', 0, -3));
  }
  m_noRecent->setVisible(paths.isEmpty());
}

}  // namespace ckptscope::ui
