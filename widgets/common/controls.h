#pragma once

#include <QBoxLayout>
#include <QMessageBox>
#include <QString>

class QAction;
class QComboBox;
class QTabWidget;
class QToolButton;
class QUndoStack;

namespace ckptscope::ui {

// Helpers for the controls and layouts that every page uses.

QToolButton* makeButton(QAction* action);

// `name` is for tests and screen readers.
QComboBox* makeChoice(const QString& name, const QStringList& items, const QString& toolTip);

// The items are in the order of PairBy.
QComboBox* makePairingChoice();
QAction* makeUndoAction(const QUndoStack& stack, QObject* parent);
QAction* makeRedoAction(const QUndoStack& stack, QObject* parent);

// Asks a question in plain text, since it may contain names from the user's files.
QMessageBox::StandardButton ask(QWidget* parent, const QString& title, const QString& question,
                                QMessageBox::StandardButtons answers,
                                QMessageBox::StandardButton usual = QMessageBox::NoButton);

// A layout with no margins of its own.
template <typename Layout>
Layout* makeFlush(QWidget* parent = nullptr) {
  auto* layout = new Layout(parent);
  layout->setContentsMargins({});
  return layout;
}

// Adds a centred column to `page`, and returns the column's layout.
QVBoxLayout* makeCentredColumn(QWidget* page, int widest);

// Makes the tab order follow the layouts instead of the order in which widgets were created.
void orderTabsByLayout(QWidget* root);

// Keeps every tab in view. Qt 6.4 scrolls a bar with hidden tabs to the wrong place.
void squeezeTabs(QTabWidget& tabs);
void offerTab(QTabWidget& tabs, QWidget* page, bool isOffered);
// The title of the tab that is open in `root`. Empty if that is the first one offered.
QString chosenTabIn(const QWidget& root);
// Opens the tabs with this title, in any case. Returns false if `root` has none.
bool chooseTabIn(const QWidget& root, const QString& title);

// Call this from event() in a widget whose own Copy overrides the menu's. Returns true if it
// accepted the event.
bool claimCopyShortcut(QEvent& event);

// Lets a label be cut off or wrap, instead of forcing its pane to grow.
void letShrink(QWidget* widget);

}  // namespace ckptscope::ui
