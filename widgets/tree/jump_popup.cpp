#include "widgets/tree/jump_popup.h"

#include <QCoreApplication>
#include <QKeyEvent>
#include <QLineEdit>
#include <QListWidget>
#include <QVBoxLayout>

#include "core/model/names/name_search.h"
#include "widgets/common/text.h"

namespace ckptscope::ui {

JumpPopup::JumpPopup(Session& session, QWidget* parent)
    : QFrame(parent, Qt::Popup),
      m_document(session.document()),
      m_query(new QLineEdit),
      m_list(new QListWidget),
      m_job(session.runner()) {
  setAttribute(Qt::WA_DeleteOnClose);
  setFrameShape(StyledPanel);
  m_query->setPlaceholderText(tr("Jump to a variable or scope: type parts of its name"));
  m_query->setAccessibleName(tr("Jump to"));
  m_list->setAccessibleName(tr("Matches"));
  m_query->setToolTip(tr("Type parts of a name, and press Enter to go to the selected match"));
  m_query->installEventFilter(this);
  m_list->setFocusProxy(m_query);
  m_list->setSpacing(2);
  m_list->setTextElideMode(Qt::ElideMiddle);
  m_list->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  auto* layout = new QVBoxLayout(this);
  layout->addWidget(m_query);
  layout->addWidget(m_list);

  connect(m_query, &QLineEdit::textChanged, this, &JumpPopup::search);
  connect(m_query, &QLineEdit::returnPressed, this, &JumpPopup::choose);
  connect(m_list, &QListWidget::itemClicked, this, &JumpPopup::choose);
  connect(&session, &Session::documentChanged, this, &QWidget::close);
  search();
}

void JumpPopup::showOver(const QWidget& window) {
  resize(window.width() / 2, window.height() / 2);
  move(window.mapToGlobal(QPoint(window.width() / 4, window.height() / 10)));
  show();
  m_query->setFocus();
}

bool JumpPopup::eventFilter(QObject* watched, QEvent* event) {
  if (event->type() == QEvent::KeyPress) {
    const int key = static_cast<QKeyEvent*>(event)->key();
    if (key == Qt::Key_Up || key == Qt::Key_Down || key == Qt::Key_PageUp ||
        key == Qt::Key_PageDown) {
      QCoreApplication::sendEvent(m_list, event);
      return true;
    }
  }
  return QFrame::eventFilter(watched, event);
}

void JumpPopup::search() {
  constexpr size_t kMostShown = 100;
  m_job.start(
      [document = m_document, query = m_query->text().toStdString()](const Work& work) {
        return SearchNames(document->tree, query, kMostShown, work);
      },
      [this](std::vector<NodeId> nodes) { showResults(std::move(nodes)); });
}

void JumpPopup::showResults(std::vector<NodeId> nodes) {
  m_nodes = std::move(nodes);
  m_list->clear();
  for (const NodeId node : m_nodes) m_list->addItem(displayName(m_document->tree.PathOf(node)));
  m_list->setCurrentRow(0);
  if (m_nodes.empty()) {
    m_list->addItem(tr("No matching names"));
    m_list->item(0)->setFlags({});
  }
  if (std::exchange(m_choosesWhenFound, false)) choose();
}

void JumpPopup::choose() {
  // A fast typist may press Enter before the search has finished.
  m_choosesWhenFound = m_job.isRunning();
  if (m_choosesWhenFound || m_nodes.empty() || !isVisible()) return;
  close();
  Q_EMIT chosen(m_nodes[std::max(0, m_list->currentRow())]);
}

}  // namespace ckptscope::ui
