#include "app/gui/save_picker.h"

#include <QAction>
#include <QComboBox>
#include <QToolButton>

#include "widgets/common/controls.h"
#include "widgets/common/elided_label.h"
#include "widgets/common/icons.h"
#include "widgets/common/text.h"

namespace ckptscope::ui {

SavePicker::SavePicker(Session& session, QWidget* parent)
    : QWidget(parent),
      m_session(session),
      m_folder(new ElidedLabel),
      m_saves(makeChoice(tr("Save"), {}, tr("The saves in this folder"))),
      m_position(makeCaption()),
      m_previous(new QAction(themedIcon("previous"), tr("&Previous Save"), this)),
      m_next(new QAction(themedIcon("next"), tr("&Next Save"), this)) {
  m_previous->setShortcut(Qt::ALT | Qt::Key_Left);
  m_previous->setToolTip(tr("Previous save (Alt+Left)"));
  m_next->setShortcut(Qt::ALT | Qt::Key_Right);
  m_next->setToolTip(tr("Next save (Alt+Right)"));
  m_folder->setAlignment(Qt::AlignRight | Qt::AlignVCenter);
  m_folder->setForegroundRole(QPalette::PlaceholderText);
  m_saves->setMaximumWidth(50 * fontMetrics().averageCharWidth());
  setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Preferred);
  letShrink(m_folder);

  auto* layout = new QHBoxLayout(this);
  layout->setContentsMargins(8, 0, 6, 0);
  layout->addWidget(m_folder, 1);
  layout->addWidget(m_saves);
  layout->addWidget(makeButton(m_previous));
  layout->addWidget(m_position);
  layout->addWidget(makeButton(m_next));

  connect(m_saves, &QComboBox::activated, this, &SavePicker::choose);
  connect(m_previous, &QAction::triggered, this, [this] { choose(m_lastTried - 1); });
  connect(m_next, &QAction::triggered, this, [this] { choose(m_lastTried + 1); });
  for (const auto signal : {&Session::locationChanged, &Session::openInterrupted}) {
    connect(&session, signal, this, [this] {
      m_lastTried = static_cast<int>(m_session.location().chosen.value_or(0));
      showLocation();
    });
  }
  // After a failure, show the save that is still open.
  connect(&session, &Session::openFailed, this, &SavePicker::showLocation);

  showLocation();
}

void SavePicker::showLocation() {
  const Location& location = m_session.location();
  m_folder->setText(displayText(location.folder.text()));
  m_saves->clear();
  for (const Save& save : location.saves) m_saves->addItem(displayText(location.NameOf(save)));
  m_saves->setCurrentIndex(static_cast<int>(location.chosen.value_or(0)));
  showPosition();
}

void SavePicker::choose(int save) {
  m_lastTried = save;
  m_saves->setCurrentIndex(save);
  showPosition();
  m_session.openSave(m_session.location(), save);
}

void SavePicker::showPosition() {
  m_position->setText(tr("%1 of %2").arg(m_saves->currentIndex() + 1).arg(m_saves->count()));
  m_previous->setEnabled(m_lastTried > 0);
  m_next->setEnabled(m_lastTried + 1 < m_saves->count());
}

}  // namespace ckptscope::ui
