#pragma once

#include <vector>

#include <QWidget>

#include "core/tensor/plane.h"

class QComboBox;
class QDoubleSpinBox;
class QGridLayout;

namespace ckptscope::ui {

// Chooses a 2-D slice of a tensor above rank 2: the row axis, the column axis, and an index on each
// other axis. The widget is hidden at lower ranks.
class AxisPicker : public QWidget {
  Q_OBJECT

 public:
  explicit AxisPicker(QWidget* parent = nullptr);

  const Plane& plane() const { return m_plane; }
  void setPlane(const Plane& plane);

 Q_SIGNALS:
  // Emitted only for changes made by the user.
  void planeChanged();

 private:
  void choose(std::optional<size_t>& axis, std::optional<size_t>& other, int chosen);
  QDoubleSpinBox* makePositionBox(size_t axis);

  Plane m_plane;
  QComboBox* m_rows;
  QComboBox* m_columns;
  QGridLayout* m_positionLayout;
  std::vector<QDoubleSpinBox*> m_positions;  // A QSpinBox stops at 2^31.
};

}  // namespace ckptscope::ui
