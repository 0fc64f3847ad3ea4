#pragma once

#include "widgets/compare/pair_view.h"
#include "widgets/views/histogram_view.h"

namespace ckptscope::ui {

class BarsPlot;
class CellPlot;
class LinePlot;

// The comparison views that consist of a single plot.

class LayerChangeView : public ScopeView {
  Q_OBJECT

 public:
  LayerChangeView(JobRunner& runner, const PairRef& selected);

 protected:
  void load() override;

 private:
  BarsPlot* m_plot;
  std::vector<NodeId> m_layers;
};

class OverlayView : public PairView {
  Q_OBJECT

 public:
  OverlayView(JobRunner& runner, const PairRef& selected);

  bool supports(const TensorRef& /*tensor*/) const override {
    return selected().values().has_value();
  }

 protected:
  void load() override;

 private:
  LinePlot* m_plot;
};

class ChangeHistogramView : public HistogramView {
  Q_OBJECT

 public:
  explicit ChangeHistogramView(JobRunner& runner);

  bool supports(const TensorRef& tensor) const override { return IsNumeric(tensor.info().dtype); }

 protected:
  FindSubject subject() override;
};

class DensityView : public PairView {
  Q_OBJECT

 public:
  DensityView(JobRunner& runner, const PairRef& selected);

  bool supports(const TensorRef& /*tensor*/) const override {
    return selected().cells().has_value();
  }

 protected:
  void load() override;

 private:
  CellPlot* m_plot;
};

}  // namespace ckptscope::ui
