#include "widgets/grid/axis_picker.h"

#include <QComboBox>
#include <QDoubleSpinBox>
#include <QLabel>

#include "widgets/common/controls.h"

namespace ckptscope::ui {

AxisPicker::AxisPicker(QWidget* parent)
    : QWidget(parent),
      m_rows(makeChoice(tr("Row axis"), {}, tr("The axis shown as rows"))),
      m_columns(makeChoice(tr("Column axis"), {}, tr("The axis shown as columns"))),
      m_positionLayout(makeFlush<QGridLayout>()) {
  auto* layout = makeFlush<QHBoxLayout>(this);
  layout->addWidget(new QLabel(tr("Rows")));
  layout->addWidget(m_rows);
  layout->addWidget(new QLabel(tr("Columns")));
  layout->addWidget(m_columns);
  layout->addLayout(m_positionLayout);
  layout->addStretch();
  letShrink(this);
  connect(m_rows, &QComboBox::activated, this,
          [this](int axis) { choose(m_plane.row_axis, m_plane.column_axis, axis); });
  connect(m_columns, &QComboBox::activated, this,
          [this](int axis) { choose(m_plane.column_axis, m_plane.row_axis, axis); });
}

void AxisPicker::setPlane(const Plane& plane) {
  m_plane = plane;
  const size_t rank = plane.shape.size();
  setVisible(rank > 2);
  QStringList axes;
  for (size_t axis = 0; axis < rank; ++axis) axes << tr("axis %1").arg(axis);
  for (const auto& [choice, axis] :
       {std::pair(m_rows, plane.row_axis), std::pair(m_columns, plane.column_axis)}) {
    choice->clear();
    choice->addItems(axes);
    choice->setCurrentIndex(static_cast<int>(axis.value_or(0)));
  }

  while (m_positions.size() < rank) m_positions.push_back(makePositionBox(m_positions.size()));
  constexpr int kPerRow = 3;
  int shown = 0;
  for (size_t axis = 0; axis < m_positions.size(); ++axis) {
    QDoubleSpinBox& box = *m_positions[axis];
    const QSignalBlocker notByUser(box);
    box.setVisible(axis < rank && axis != plane.row_axis && axis != plane.column_axis);
    m_positionLayout->removeWidget(&box);
    if (box.isHidden()) continue;
    m_positionLayout->addWidget(&box, shown / kPerRow, shown % kPerRow);
    ++shown;
    box.setRange(0, static_cast<double>(plane.shape[axis] - 1));
    box.setValue(static_cast<double>(plane.held[axis]));
  }
}

void AxisPicker::choose(std::optional<size_t>& axis, std::optional<size_t>& other, int chosen) {
  if (other == static_cast<size_t>(chosen)) other = axis;
  axis = chosen;
  setPlane(m_plane);
  Q_EMIT planeChanged();
}

QDoubleSpinBox* AxisPicker::makePositionBox(size_t axis) {
  auto* box = new QDoubleSpinBox(this);
  box->setDecimals(0);
  box->setPrefix(tr("axis %1 at ").arg(axis));
  box->setAccessibleName(tr("Position on axis %1").arg(axis));
  box->setToolTip(tr("The fixed index on this axis"));

  connect(box, &QDoubleSpinBox::valueChanged, this, [this, axis](double position) {
    m_plane.held[axis] = std::min(static_cast<int64_t>(position), m_plane.shape[axis] - 1);
    Q_EMIT planeChanged();
  });
  return box;
}

}  // namespace ckptscope::ui
