#pragma once

#include <vector>

#include <QWidget>

#include "core/analysis/statistics/statistics.h"

class QLabel;

namespace ckptscope::ui {

// A tensor's figures, each to four digits and exact on hover or when copied.
class FiguresGrid : public QWidget {
  Q_OBJECT

 public:
  explicit FiguresGrid(QWidget* parent = nullptr);

  // Null shows that they are yet to come.
  void setStatistics(const Statistics* statistics, DType dtype);

 private:
  void copyAll() const;

  std::vector<QLabel*> m_values;
  QStringList m_exactLines;
};

}  // namespace ckptscope::ui
