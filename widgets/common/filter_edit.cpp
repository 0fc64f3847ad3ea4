#include "widgets/common/filter_edit.h"

#include <QAction>
#include <QCoreApplication>
#include <QKeyEvent>

#include "widgets/common/icons.h"

namespace ckptscope::ui {

FilterEdit::FilterEdit(QWidget* list, QWidget* parent)
    : QLineEdit(parent),
      m_list(list),
      m_regex(new QAction(themedIcon("regex"), tr("Regular expression"), this)) {
  setAccessibleName(tr("Filter"));
  setPlaceholderText(tr("Filter by text"));
  setToolTip(tr("Show only the names that contain this text (Ctrl+F)"));
  setClearButtonEnabled(true);
  addAction(themedIcon("search"), LeadingPosition)->setEnabled(false);

  m_regex->setCheckable(true);
  m_regex->setShortcut(Qt::ALT | Qt::Key_R);
  m_regex->setToolTip(tr("Use a regular expression (Alt+R)"));
  addAction(m_regex, TrailingPosition);
  connect(m_regex, &QAction::toggled, this, [this](bool on) {
    m_regex->setIcon(on ? themedIcon("regex-on", Tint::Accent) : themedIcon("regex"));
    setPlaceholderText(on ? tr("Filter by regular expression") : tr("Filter by text"));
    announce();
  });

  m_delay.setSingleShot(true);
  m_delay.setInterval(300);
  connect(&m_delay, &QTimer::timeout, this, &FilterEdit::announce);
  connect(this, &QLineEdit::returnPressed, this, &FilterEdit::announce);
  connect(this, &QLineEdit::textChanged, this,
          [this](const QString& text) { text.isEmpty() ? announce() : m_delay.start(); });
}

absl::StatusOr<std::optional<Pattern>> FilterEdit::pattern() const {
  if (text().isEmpty()) return std::nullopt;
  const auto compile = m_regex->isChecked() ? &Pattern::Regex : &Pattern::Literal;
  CKPT_ASSIGN_OR_RETURN(Pattern compiled, compile(text().toStdString(), Pattern::Case::kIgnored));
  return std::optional(std::move(compiled));
}

void FilterEdit::keyPressEvent(QKeyEvent* event) {
  if (event->key() == Qt::Key_Escape && !text().isEmpty()) {
    clear();
  } else if (event->key() == Qt::Key_Down || event->key() == Qt::Key_Up) {
    // With other focus reasons, the view picks a row itself.
    m_list->setFocus(Qt::MouseFocusReason);
    QCoreApplication::sendEvent(m_list, event);
  } else {
    QLineEdit::keyPressEvent(event);
  }
}

void FilterEdit::announce() {
  m_delay.stop();
  Q_EMIT patternChanged();
}

}  // namespace ckptscope::ui
