#pragma once

#include <vector>

#include <QWidget>

#include "core/analysis/statistics/statistics.h"

class QLabel;

namespace ckptscope::ui {

// A tensor's statistics. Each is shown to four digits, and exactly on hover or when copied.
class FiguresGrid : public QWidget {
  Q_OBJECT

 public:
  explicit FiguresGrid(QWidget* parent = nullptr);

  // Null shows placeholders, for statistics that are still being computed.
  void setStatistics(const Statistics* statistics, DType dtype);

 private:
  void copyAll() const;

  std::vector<QLabel*> m_values;
  QStringList m_exactLines;
};

}  // namespace ckptscope::ui
