#pragma once

#include <QLabel>

namespace ckptscope::ui {

// One line of plain text that is elided in the middle if it does not fit. The tooltip shows the
// full text.
class ElidedLabel : public QLabel {
  Q_OBJECT

 public:
  explicit ElidedLabel(QWidget* parent = nullptr);

  QSize minimumSizeHint() const override;

 protected:
  bool event(QEvent* event) override;
  void paintEvent(QPaintEvent* event) override;
};

}  // namespace ckptscope::ui
