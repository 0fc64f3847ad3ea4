#pragma once

#include <optional>

#include <QLineEdit>
#include <QTimer>

#include "core/base/patterns/pattern.h"

namespace ckptscope::ui {

// The filter box above a list: case is ignored, Esc clears, and the arrow keys go on to the list.
class FilterEdit : public QLineEdit {
  Q_OBJECT

 public:
  explicit FilterEdit(QWidget* list, QWidget* parent = nullptr);

  // None if the box is empty.
  absl::StatusOr<std::optional<Pattern>> pattern() const;

 Q_SIGNALS:
  // Once typing has paused.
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
