#include "widgets/browse/tabs/norms_view.h"

#include <QComboBox>

#include "widgets/common/controls.h"
#include "widgets/jobs/string_literals.h"
#include "widgets/plots/parts/legend.h"

namespace ckptscope::ui {
namespace {

auto normsOf(MatrixAxis axis, Extent lines, int paneWidth) {
  return [axis, lines, groups = std::max(32, paneWidth / 2)](const TensorRef& tensor,
                                                             const Work& work) {
    const TensorHandle matrix = tensor.asMatrix();
    return ComputeNorms(*matrix.checkpoint, matrix.id, axis, lines, groups, work);
  };
}

}  // namespace

NormsView::NormsView(JobRunner& runner)
    : TensorView(runner, tr("Norms")),
      m_plot(new NormsPlot),
      m_axis(makeChoice(
          tr("Norms of"), {tr("Rows"), tr("Columns")},
          tr("The units of a convolution are the columns in TensorFlow, and the rows in PyTorch"))),
      m_legend(new Legend) {
  controls().addWidget(m_axis);
  controls().addWidget(m_legend);
  setPlot(m_plot);
  m_plot->setLegend(m_legend);
  connect(m_axis, &QComboBox::currentIndexChanged, this, &NormsView::loadAgain);
  connect(m_plot, &Plot::viewChanged, this, &NormsView::refine);
}

bool NormsView::supports(const TensorRef& tensor) const {
  return IsNumeric(tensor.info().dtype) && tensor.info().shape.size() > 1;
}

void NormsView::load() {
  m_legend->setEntries({});
  const MatrixWindow whole = WholeMatrix(tensor().asMatrix().info().shape);
  loadWith(normsOf(axis(), axis() == MatrixAxis::kRows ? whole.rows : whole.columns, width()),
           [this](Norms norms) {
             m_plot->setWhole(std::move(norms));
             describe();
           });
}

void NormsView::setAxis(MatrixAxis axis) {
  m_axis->setCurrentIndex(axis == MatrixAxis::kRows ? 0 : 1);
}

MatrixAxis NormsView::axis() const {
  return m_axis->currentIndex() == 0 ? MatrixAxis::kRows : MatrixAxis::kColumns;
}

void NormsView::refine() {
  if (!isLoaded()) return;
  const auto show = [this](std::optional<Norms> norms) {
    m_plot->setDetail(std::move(norms));
    describe();
  };
  stopRefining();
  m_plot->isZoomed() ? refineWith(normsOf(axis(), m_plot->linesInView(), width()), show)
                     : show(std::nullopt);
}

void NormsView::describe() {
  const Norms& norms = m_plot->norms();
  const NormGroup& all = norms.all;
  const char* noun = norms.axis == MatrixAxis::kRows ? "row" : "column";
  QStringList parts;
  if (all.non_finite > 0) parts << tr("%1 not finite").arg(countedText(all.non_finite, noun));
  if (const int64_t absent = norms.lines.whole().length - all.finite - all.non_finite; absent > 0)
    parts << tr("%1 not stored").arg(countedText(absent, noun));
  if (all.zero > 0) parts << tr("%1 all zero").arg(countedText(all.zero, noun));
  if (all.max > 0)
    parts << tr("largest %1, at %2 %3")
                 .arg(roundedText(all.max), QLatin1String(noun))
                 .arg(all.largest_line);
  if (norms.lines.part_size() > 1)
    parts << tr("a bar spans the norms of %1").arg(countedText(norms.lines.part_size(), noun));
  setCaption(parts.join(u" · "_s));
  m_legend->setEntries(all.non_finite > 0
                           ? std::vector<Legend::Entry>{{tr("NaN or infinite"), &Colors::nan}}
                           : std::vector<Legend::Entry>{});
}

}  // namespace ckptscope::ui
