#include "widgets/browse/tabs/kernels_view.h"

#include <QHBoxLayout>
#include <QToolButton>

#include "widgets/common/controls.h"
#include "widgets/plots/kernel_plot.h"

namespace ckptscope::ui {

KernelsView::KernelsView(JobRunner& runner)
    : TensorView(runner, tr("Filters")), m_plot(new KernelPlot) {
  controls().addStretch();
  controls().addWidget(makeButton(m_plot->exportAction()));
  setContent(m_plot);
}

bool KernelsView::supports(const TensorRef& tensor) const {
  return IsConvolutionKernel(tensor.info(), tensor.hasUnitsFirst());
}

void KernelsView::load() {
  m_plot->setTitle(tr("%1 – Filters").arg(displayName(tensor().info().key)));
  loadWith([](const TensorRef& kernel,
              const Work&) { return ReadKernelTiles(kernel.handle(), kernel.hasUnitsFirst()); },
           [this](KernelTiles tiles) {
             const auto part = [](int64_t shown, int64_t all, std::string_view noun) {
               return shown == all ? countedText(all, noun)
                                   : tr("%1 of %2").arg(countText(shown), countedText(all, noun));
             };
             const QString filters = part(tiles.filters, tiles.all_filters, "filter");
             QString caption = tr("%1 across, %2 down. Blue is negative")
                                   .arg(filters, part(tiles.inputs, tiles.all_inputs, "input"));
             if (tiles.all_inputs == 1) caption = tr("%1. Blue is negative").arg(filters);
             if (tiles.is_color())
               caption = tr("%1, with the inputs as red, green and blue. Grey is 0").arg(filters);
             setCaption(tr("%1; the scale is ±%2.").arg(caption, roundedText(tiles.largest)));
             m_plot->setTiles(std::move(tiles));
           });
}

}  // namespace ckptscope::ui
