#include "widgets/views/spectrum_view.h"

#include "core/analysis/plots/spectrum.h"
#include "widgets/plots/line_plot.h"

namespace ckptscope::ui {

SpectrumView::SpectrumView(JobRunner& runner, QString title)
    : TensorView(runner, std::move(title)), m_plot(new LinePlot) {
  setPlot(m_plot);
}

bool SpectrumView::supports(const TensorRef& tensor) const {
  return KindOf(tensor.info().dtype) == DTypeKind::kFloat &&
         HasSpectrum(tensor.info(), tensor.hasUnitsFirst());
}

void SpectrumView::load() {
  loadWith(
      [](const TensorRef& matrix, const Work& work) {
        return ComputeSpectrum(matrix.handle(), matrix.hasUnitsFirst(), work);
      },
      [this](const Spectrum& spectrum) {
        LinePlot::Series series{tr("Singular value")};
        for (const double value : spectrum.values)
          series.points.emplace_back(static_cast<double>(series.points.size() + 1), value);
        m_plot->setSeries({series}, {.label = tr("Rank"), .ticks = Ticks::counts()}, series.name);
        setCaption(displayText(spectrum.Describe()));
      });
}

}  // namespace ckptscope::ui
