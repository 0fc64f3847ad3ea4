#pragma once

#include <vector>

#include <QWidget>

#include "widgets/common/theme.h"

namespace ckptscope::ui {

// A line of swatches that names the special colours of a plot.
class Legend : public QWidget {
  Q_OBJECT

 public:
  struct Entry {
    QString name;
    QColor Colors::* color;
  };

  using QWidget::QWidget;

  void setEntries(std::vector<Entry> entries);
  const std::vector<Entry>& entries() const { return m_entries; }
  QSize sizeHint() const override;

 protected:
  void paintEvent(QPaintEvent* event) override;

 private:
  int widthOf(const Entry& entry) const;

  std::vector<Entry> m_entries;
};

}  // namespace ckptscope::ui
