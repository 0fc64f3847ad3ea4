#pragma once

#include <optional>

#include <QLineEdit>
#include <QTimer>

#include "core/base/patterns/pattern.h"

namespace ckptscope::ui {

// The filter box above a list. Matching ignores case, Esc clears the box, and Up and Down move to
// the list.
class FilterEdit : public QLineEdit {
  Q_OBJECT

 public:
  explicit FilterEdit(QWidget* list, QWidget* parent = nullptr);

  // Returns nullopt if the box is empty.
  absl::StatusOr<std::optional<Pattern>> pattern() const;

 Q_SIGNALS:
  // Emitted when typing pauses.
  void patternChanged();

 protected:
  void keyPressEvent(QKeyEvent* event) override;

 private:
  void announce();

  QWidget* m_list;
  QAction* m_regex;
  QTimer m_delay;
};

}  // namespace ckptscope::ui
