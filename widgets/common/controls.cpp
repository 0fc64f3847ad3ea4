#include "widgets/common/controls.h"

#include <QAction>
#include <QComboBox>
#include <QKeyEvent>
#include <QSplitter>
#include <QTabBar>
#include <QTabWidget>
#include <QToolButton>
#include <QUndoStack>

#include "widgets/common/icons.h"
#include "widgets/common/text.h"

namespace ckptscope::ui {

namespace {

// Returns the children of a layout or a container, in reading order.
QObjectList partsOf(QObject* object) {
  QObjectList parts;
  if (const auto* layout = qobject_cast<QLayout*>(object)) {
    for (int i = 0; i < layout->count(); ++i) {
      QLayoutItem* item = layout->itemAt(i);
      parts << (item->widget() != nullptr ? static_cast<QObject*>(item->widget()) : item->layout());
    }
  } else if (const auto* splitter = qobject_cast<QSplitter*>(object)) {
    for (int i = 0; i < splitter->count(); ++i) parts << splitter->widget(i);
  } else if (const auto* tabs = qobject_cast<QTabWidget*>(object)) {
    parts << tabs->tabBar();
    for (int i = 0; i < tabs->count(); ++i) parts << tabs->widget(i);
  } else if (const auto* widget = qobject_cast<QWidget*>(object)) {
    parts << widget->layout();
  }
  return parts;
}

QAction* asHistoryAction(QAction* action, const char* icon, const QList<QKeySequence>& keys) {
  action->setIcon(themedIcon(icon));
  action->setShortcuts(keys);
  // The action's text contains names from the user's files, which a tooltip could parse as markup.
  QObject::connect(action, &QAction::changed, action, [action] {
    const QString plain = toolTipOf({action->iconText()});
    if (action->toolTip() != plain) action->setToolTip(plain);
  });
  return action;
}

}  // namespace

QComboBox* makePairingChoice() {
  return makeChoice(
      QComboBox::tr("Pairing"),
      {QComboBox::tr("Pair automatically"), QComboBox::tr("Pair by name"),
       QComboBox::tr("Pair by key")},
      QComboBox::tr("Pair variables by name or by stored key. Automatic pairing uses names, except "
                    "where Keras numbered the names and the keys match."));
}

QAction* makeUndoAction(const QUndoStack& stack, QObject* parent) {
  return asHistoryAction(stack.createUndoAction(parent, QObject::tr("&Undo")), "undo",
                         QKeySequence::keyBindings(QKeySequence::Undo));
}

QAction* makeRedoAction(const QUndoStack& stack, QObject* parent) {
  return asHistoryAction(stack.createRedoAction(parent, QObject::tr("&Redo")), "redo",
                         {Qt::CTRL | Qt::SHIFT | Qt::Key_Z, Qt::CTRL | Qt::Key_Y});
}

QMessageBox::StandardButton ask(QWidget* parent, const QString& title, const QString& question,
                                QMessageBox::StandardButtons answers,
                                QMessageBox::StandardButton usual) {
  QMessageBox box(QMessageBox::Question, title, question, answers, parent);
  box.setTextFormat(Qt::PlainText);
  box.setDefaultButton(usual);
  return static_cast<QMessageBox::StandardButton>(box.exec());
}

QToolButton* makeButton(QAction* action) {
  auto* button = new QToolButton;
  button->setDefaultAction(action);
  button->setAutoRaise(true);
  button->setAccessibleName(action->iconText());
  return button;
}

QComboBox* makeChoice(const QString& name, const QStringList& items, const QString& toolTip) {
  auto* choice = new QComboBox;
  choice->setAccessibleName(name);
  choice->addItems(items);
  choice->setToolTip(toolTip);
  choice->setSizeAdjustPolicy(QComboBox::AdjustToContents);
  return choice;
}

QVBoxLayout* makeCentredColumn(QWidget* page, int widest) {
  auto* column = new QWidget;
  column->setMaximumWidth(widest);
  auto* layout = new QGridLayout(page);
  layout->addWidget(column, 1, 1);
  layout->setRowStretch(0, 2);
  layout->setRowStretch(2, 3);
  layout->setColumnStretch(0, 1);
  layout->setColumnStretch(1, 100);
  layout->setColumnStretch(2, 1);
  return makeFlush<QVBoxLayout>(column);
}

void orderTabsByLayout(QWidget* root) {
  QWidget* previous = nullptr;
  for (QObjectList waiting = {root}; !waiting.isEmpty();) {
    QObject* next = waiting.takeFirst();
    auto* widget = qobject_cast<QWidget*>(next);
    // A QTabWidget would keep its old place in the tab order, and send the focus back to its tab
    // bar.
    if (qobject_cast<QTabWidget*>(next) != nullptr) {
      widget->setFocusProxy(nullptr);
      widget->setFocusPolicy(Qt::NoFocus);
    }
    if (widget != nullptr && (widget->focusPolicy() & Qt::TabFocus) != 0 &&
        widget->focusProxy() == nullptr) {
      if (previous != nullptr) QWidget::setTabOrder(previous, widget);
      previous = widget;
    } else {
      waiting = partsOf(next) + waiting;
    }
  }
}

void squeezeTabs(QTabWidget& tabs) {
  tabs.setUsesScrollButtons(false);
  tabs.setElideMode(Qt::ElideRight);
}

void offerTab(QTabWidget& tabs, QWidget* page, bool isOffered) {
  // Setting what is already set makes Qt forget to lay out an earlier change, which leaves a gap.
  if (tabs.isTabVisible(tabs.indexOf(page)) != isOffered)
    tabs.setTabVisible(tabs.indexOf(page), isOffered);
  // The arrow keys stop at a hidden tab, but not at a disabled one.
  tabs.tabBar()->setTabEnabled(tabs.indexOf(page), isOffered);
}

QString chosenTabIn(const QWidget& root) {
  for (const QTabWidget* tabs : root.findChildren<QTabWidget*>()) {
    for (int earlier = 0; tabs->isVisible() && earlier < tabs->currentIndex(); ++earlier) {
      if (tabs->isTabVisible(earlier)) return tabs->tabText(tabs->currentIndex());
    }
  }
  return {};
}

bool chooseTabIn(const QWidget& root, const QString& title) {
  bool isFound = false;
  for (QTabWidget* tabs : root.findChildren<QTabWidget*>()) {
    for (int tab = 0; tab < tabs->count() && !title.isEmpty(); ++tab) {
      if (tabs->tabText(tab).compare(title, Qt::CaseInsensitive) != 0) continue;
      tabs->setCurrentIndex(tab);
      isFound = true;
    }
  }
  return isFound;
}

bool claimCopyShortcut(QEvent& event) {
  const bool isCopy = event.type() == QEvent::ShortcutOverride &&
                      static_cast<QKeyEvent&>(event).matches(QKeySequence::Copy);
  if (isCopy) event.accept();
  return isCopy;
}

void letShrink(QWidget* widget) {
  QSizePolicy policy = widget->sizePolicy();
  policy.setHorizontalPolicy(QSizePolicy::Ignored);
  widget->setSizePolicy(policy);
}

}  // namespace ckptscope::ui
