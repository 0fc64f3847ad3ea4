#pragma once

#include <QLabel>

namespace ckptscope::ui {

// One line of plain text that loses its middle when there is no room, and is whole on hover.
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
