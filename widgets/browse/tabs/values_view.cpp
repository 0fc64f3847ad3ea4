#include "widgets/browse/tabs/values_view.h"

#include <QAction>
#include <QClipboard>
#include <QGuiApplication>
#include <QLineEdit>
#include <QScopedValueRollback>
#include <QToolButton>
#include <QToolTip>

#include "core/tensor/slice_notation.h"
#include "widgets/browse/element_text.h"
#include "widgets/common/controls.h"
#include "widgets/common/icons.h"
#include "widgets/common/inline_editor.h"
#include "widgets/jobs/string_literals.h"

namespace ckptscope::ui {
namespace {

constexpr int64_t kStringBytesInCell = 256;

// Adds a margin to the visible range, so that a short scroll needs no new read.
Extent widened(Extent visible, int64_t count) {
  const int64_t start = std::max<int64_t>(0, visible.start - (2 * visible.length));
  return {start, std::min(count, visible.end() + (2 * visible.length)) - start};
}

}  // namespace

ValuesView::ValuesView(JobRunner& runner)
    : TensorView(runner, tr("Values")),
      m_grid(new ValueGrid),
      m_axes(new AxisPicker),
      m_goTo(new QLineEdit),
      m_string(new ElementText(runner)),
      m_copyJob(runner, tr("Copying")) {
  m_goTo->setAccessibleName(tr("Go to"));
  m_goTo->setToolTip(tr("Type an index and press Enter; −1 is the last (Ctrl+G)"));
  auto* copy = new QAction(themedIcon("copy"), tr("Copy Values"), this);
  copy->setToolTip(tr("Copy the selected values at full precision (Ctrl+C)"));
  auto* edit = new QAction(themedIcon("edit"), tr("Set Values"), this);
  edit->setToolTip(tr("Type a value for the selected cells (Enter)"));
  m_grid->addActions({copy, edit});
  m_grid->setContextMenuPolicy(Qt::ActionsContextMenu);
  controls().addWidget(m_goTo, 1);
  controls().addStretch(1);
  controls().addWidget(makeButton(edit));
  controls().addWidget(makeButton(copy));

  auto* content = new QWidget;
  auto* layout = makeFlush<QVBoxLayout>(content);
  layout->addWidget(m_axes);
  layout->addWidget(m_grid, 3);
  layout->addWidget(m_string, 1);
  setContent(content);

  connect(m_axes, &AxisPicker::planeChanged, this, &ValuesView::applyPlane);
  connect(m_grid, &ValueGrid::scrolled, this, &ValuesView::fetch);
  connect(m_grid, &ValueGrid::currentChanged, this, &ValuesView::describeCurrent);
  connect(m_grid, &ValueGrid::copyRequested, this, &ValuesView::copySelection);
  connect(copy, &QAction::triggered, this, &ValuesView::copySelection);
  connect(m_grid, &ValueGrid::editRequested, this, &ValuesView::editSelection);
  connect(edit, &QAction::triggered, this, [this] { editSelection({}); });
  connect(m_goTo, &QLineEdit::returnPressed, this, &ValuesView::goToTyped);
}

bool ValuesView::supports(const TensorRef& /*tensor*/) const { return true; }

void ValuesView::goTo(const Index& index) {
  // Check the index: it may come from a plot of the previously selected tensor.
  Box cell;
  for (const int64_t position : index) cell.push_back({position, 1});
  if (!tensor() || !FitsIn(cell, tensor().info().shape)) return;
  ensureLoading();
  Plane plane = m_axes->plane();
  plane.held = index;
  m_axes->setPlane(plane);
  applyPlane();
  m_grid->setCurrent({plane.row_axis ? index[*plane.row_axis] : 0,
                      plane.column_axis ? index[*plane.column_axis] : 0});
  m_grid->setFocus();
}

void ValuesView::focusGoTo() {
  m_goTo->setFocus();
  m_goTo->selectAll();
}

void ValuesView::load() {
  const TensorInfo& info = tensor().info();
  m_goTo->setPlaceholderText(
      tr("Go to an index, up to %1")
          .arg(displayText(FormatShape(IndexAt(info.shape, ElementCount(info.shape) - 1)))));
  m_goTo->clear();
  m_string->setVisible(info.dtype == DType::kString);
  // Keep the position if the shape is unchanged, as in another save of the same variable.
  if (m_axes->plane().shape != info.shape) {
    m_axes->setPlane(Plane::Of(info.shape));
    const QScopedValueRollback changing(m_changingPlane, true);
    m_grid->setCurrent({});
  }
  applyPlane();
}

void ValuesView::applyPlane() {
  {
    const QScopedValueRollback changing(m_changingPlane, true);
    m_grid->setPlane(m_axes->plane(), tensor().info().dtype);
  }
  fetch();
}

void ValuesView::fetch() {
  if (m_changingPlane || !tensor() || m_grid->plane().shape != tensor().info().shape ||
      m_grid->hasVisiblePart())
    return;
  const Plane& plane = m_grid->plane();
  auto read = [plane, rows = widened(m_grid->visibleRows(), plane.rows()),
               columns = widened(m_grid->visibleColumns(), plane.columns())](const TensorRef& from,
                                                                             const Work&) {
    return PlanePart::Read(from.checkpoint(), from.id, plane, rows, columns, kStringBytesInCell);
  };
  const auto show = [this](PlanePart part) {
    m_grid->setPart(std::move(part));
    fetch();  // The grid may have scrolled during the read.
  };
  isLoaded() ? refineWith(std::move(read), show) : loadWith(std::move(read), show);
}

void ValuesView::goToTyped() {
  const absl::StatusOr<Index> index =
      ParseIndex(m_goTo->text().toStdString(), tensor().info().shape);
  if (index.ok()) {
    goTo(*index);
  } else {
    setCaption(errorText(index.status()));
    QToolTip::showText(m_goTo->mapToGlobal(QPoint(0, m_goTo->height() / 2)),
                       toolTipOf({errorText(index.status())}), m_goTo);
  }
}

void ValuesView::describeCurrent() {
  const ValueGrid::Cell cell = m_grid->current();
  const std::optional<QString> text = m_grid->textOf(cell, Precision::kExact);
  if (m_changingPlane || !text) return;
  const Index index = m_grid->plane().IndexOf(cell.row, cell.column);
  QString caption = u"%1 = %2"_s.arg(displayText(FormatShape(index)), *text);
  const int64_t selected = m_grid->selectedRows().length * m_grid->selectedColumns().length;
  if (selected > 1) caption += tr(" · %1 selected").arg(countText(selected));
  setCaption(caption);
  if (tensor().info().dtype == DType::kString) m_string->showElement(tensor(), index);
}

void ValuesView::editSelection(const QString& typed) {
  if (!isLoaded()) return;
  if (!IsNumeric(tensor().info().dtype)) {
    setCaption(tr("Only numbers and single strings can be set."));
    return;
  }
  const Plane& plane = m_grid->plane();
  const Box cells = plane.BoxOf(m_grid->selectedRows(), m_grid->selectedColumns());
  const QString current = m_grid->textOf(m_grid->current(), Precision::kExact).value_or(QString());
  m_grid->setCurrent(m_grid->current(), true);
  InlineEditor* editor = InlineEditor::openOnValue(
      m_grid->viewport(), m_grid->rectOf(m_grid->current()), current, typed,
      [this, edited = tensor(), cells, current](const QString& text) {
        if (text != current || ElementCount(cells) > 1) Q_EMIT cellsEdited(edited, cells, text);
      });
  // Close the editor on scrolling, or it would end up over another cell.
  connect(m_grid, &ValueGrid::scrolled, editor,
          [editor, place = m_grid->rectOf(m_grid->current()), this] {
            if (m_grid->rectOf(m_grid->current()) != place) editor->close();
          });
}

void ValuesView::copySelection() {
  constexpr int64_t kMostCopied = 1'000'000;
  constexpr int64_t kMostStringBytes = 256 << 20;
  if (!isLoaded()) return;
  const Extent rows = m_grid->selectedRows();
  const Extent columns = m_grid->selectedColumns();
  const int64_t count = rows.length * columns.length;
  if (count > kMostCopied) {
    setCaption(tr("Not copied: the limit is %1 values. Use “ckpt cat” for more.")
                   .arg(countText(kMostCopied)));
    return;
  }
  m_copyJob.start(
      [from = tensor(), plane = m_grid->plane(), rows, columns,
       count](const Work&) -> absl::StatusOr<QString> {
        CKPT_ASSIGN_OR_RETURN(const PlanePart part,
                              PlanePart::Read(from.checkpoint(), from.id, plane, rows, columns,
                                              kMostStringBytes / count));
        if (std::ranges::any_of(part.region().strings, [](const StringValue& value) {
              return std::ssize(value.head) < value.size;
            })) {
          return absl::ResourceExhaustedError(
              tr("Not copied: these strings are too long. Select fewer strings, or export them.")
                  .toStdString());
        }
        return QString::fromStdString(part.ToText());
      },
      [this, count](const absl::StatusOr<QString>& text) {
        if (text.ok()) QGuiApplication::clipboard()->setText(*text);
        setCaption(text.ok() ? tr("Copied %1.").arg(countedText(count, "value"))
                             : errorText(text.status()));
      });
}

}  // namespace ckptscope::ui
