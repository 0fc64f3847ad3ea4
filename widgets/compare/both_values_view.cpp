#include "widgets/compare/both_values_view.h"

#include <QLabel>
#include <QScopedValueRollback>

#include "widgets/common/controls.h"
#include "widgets/common/text.h"
#include "widgets/common/text_table.h"
#include "widgets/grid/axis_picker.h"
#include "widgets/grid/value_grid.h"
#include "widgets/jobs/string_literals.h"

namespace ckptscope::ui {

BothValuesView::BothValuesView(JobRunner& runner, const PairRef& selected)
    : PairView(runner, tr("Values"), selected),
      m_grids{new ValueGrid, new ValueGrid},
      m_jobs{Job(runner), Job(runner)},
      m_axes(new AxisPicker),
      m_list(new TextTable(tr("Largest changes"))) {
  auto* content = new QWidget;
  auto* layout = makeFlush<QGridLayout>(content);
  layout->addWidget(m_axes, 0, 0, 1, 3);
  layout->addWidget(m_list, 1, 2, 2, 1);
  layout->setColumnStretch(1, 5);
  layout->setColumnStretch(2, 2);
  for (size_t side = 0; side < 2; ++side) {
    ValueGrid* grid = m_grids.at(side);
    grid->setAccessibleName(side == 0 ? u"A"_s : u"B"_s);
    layout->addWidget(makeHeading(grid->accessibleName(), 1), static_cast<int>(side) + 1, 0);
    layout->addWidget(grid, static_cast<int>(side) + 1, 1);
    connect(grid, &ValueGrid::scrolled, this, [this, side] { follow(side); });
    connect(grid, &ValueGrid::currentChanged, this, [this, side] { follow(side); });
  }
  setContent(content);
  connect(m_axes, &AxisPicker::planeChanged, this, &BothValuesView::applyPlane);
  connect(m_list, &QTreeWidget::currentItemChanged, this, [this](QTreeWidgetItem* item) {
    if (item != nullptr) goTo(m_changes[m_list->indexOfTopLevelItem(item)].index);
  });
}

void BothValuesView::goTo(const Index& index) {
  m_wanted = index;
  if (!isLoaded()) return;
  Plane plane = m_axes->plane();
  plane.held = *std::exchange(m_wanted, std::nullopt);
  m_axes->setPlane(plane);
  applyPlane();
  m_grids[0]->setCurrent({plane.row_axis ? plane.held[*plane.row_axis] : 0,
                          plane.column_axis ? plane.held[*plane.column_axis] : 0});
  follow(0);
}

void BothValuesView::load() {
  constexpr size_t kMostChanges = 100;
  for (Job& job : m_jobs) job.stop();
  m_wanted.reset();
  m_values = selected().cells().value();
  loadWith(
      [cells = m_values](const TensorRef&, const Work& work) {
        return FindLargestChanges(cells[0], cells[1], kMostChanges, work);
      },
      [this](std::vector<CellChange> changes) { showChanges(std::move(changes)); });
}

void BothValuesView::showChanges(std::vector<CellChange> changes) {
  m_list->setColumns({tr("Index"), tr("B − A")}, 1);
  m_changes = std::move(changes);
  for (const CellChange& change : m_changes) {
    const QString index = displayText(FormatShape(change.index));
    m_list->addRow({index, roundedText(change.b - change.a)},
                   {index, tr("from %1 to %2").arg(exactText(change.a), exactText(change.b))});
  }
  m_list->fitColumns();
  m_axes->setPlane(Plane::Of(tensor().info().shape));
  applyPlane();
  m_wanted ? goTo(*m_wanted) : m_list->setCurrentItem(m_list->topLevelItem(0));
}

void BothValuesView::applyPlane() {
  {
    const QScopedValueRollback moving(m_isMoving, true);
    for (size_t side = 0; side < 2; ++side)
      m_grids.at(side)->setPlane(m_axes->plane(), m_values.at(side).info().dtype);
  }
  follow(0);
}

void BothValuesView::follow(size_t side) {
  if (m_isMoving || !isLoaded()) return;
  const QScopedValueRollback moving(m_isMoving, true);
  m_grids.at(1 - side)->follow(*m_grids.at(side));
  fetch(0);
  fetch(1);
  const ValueGrid::Cell cell = m_grids[0]->current();
  const auto valueIn = [&](size_t grid) {
    return m_grids.at(grid)->textOf(cell, Precision::kExact).value_or(u"…"_s);
  };
  setCaption(tr("%1 is %2 in A and %3 in B.")
                 .arg(displayText(FormatShape(m_axes->plane().IndexOf(cell.row, cell.column))),
                      valueIn(0), valueIn(1)));
}

void BothValuesView::fetch(size_t side) {
  ValueGrid* grid = m_grids.at(side);
  if (grid->hasVisiblePart()) return;
  m_jobs.at(side).start(
      [values = m_values.at(side), plane = grid->plane(), rows = grid->visibleRows(),
       columns = grid->visibleColumns()](const Work&) {
        return PlanePart::Read(*values.checkpoint, values.id, plane, rows, columns, 0);
      },
      [this, grid](absl::StatusOr<PlanePart> part) {
        if (!part.ok()) {
          showText(errorText(part.status()));
          return;
        }
        grid->setPart(*std::move(part));
        follow(0);
      });
}

}  // namespace ckptscope::ui
