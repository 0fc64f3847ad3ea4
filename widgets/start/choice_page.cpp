#include "widgets/start/choice_page.h"

#include <QPushButton>

#include "widgets/common/controls.h"
#include "widgets/common/elided_label.h"
#include "widgets/common/text.h"
#include "widgets/start/link_list.h"

namespace ckptscope::ui {

ChoicePage::ChoicePage(QWidget* parent)
    : QWidget(parent), m_folder(new ElidedLabel), m_list(new LinkList(tr("Checkpoints"))) {
  const int line = fontMetrics().height();
  m_list->setMinimumHeight(20 * line);
  auto* back = new QPushButton(tr("Back"));
  back->setToolTip(tr("Go back without opening a checkpoint"));
  back->setShortcut(Qt::Key_Escape);
  QVBoxLayout* column = makeCentredColumn(this, 44 * line);
  column->addWidget(makeHeading(tr("Which checkpoint?"), 1.6));
  column->addWidget(m_folder);
  column->addWidget(m_list);
  column->addWidget(back, 0, Qt::AlignLeft);
  setFocusProxy(m_list);
  connect(back, &QPushButton::clicked, this, &ChoicePage::declined);
  connect(m_list, &LinkList::chosen, this,
          [this](int row) { Q_EMIT chosen(m_location, m_offered[row]); });
}

void ChoicePage::offer(const Location& location, bool everySave) {
  m_location = location;
  m_offered.clear();
  m_list->clear();
  m_folder->setText(tr("%1 holds several checkpoints.").arg(displayText(location.folder.text())));
  const std::vector<Save>& saves = location.saves;
  int64_t inSeries = 0;
  for (size_t i = 0; i < saves.size(); ++i) {
    ++inSeries;
    if (!everySave && i + 1 < saves.size() && saves[i + 1].series == saves[i].series) continue;
    m_offered.push_back(i);
    m_list->addLink(displayText(location.NameOf(saves[i])),
                    inSeries > 1 ? tr("The last of %1").arg(countedText(inSeries, "save"))
                                 : tr("A single save"));
    inSeries = 0;
  }
  m_list->setCurrentRow(0);
}

}  // namespace ckptscope::ui
