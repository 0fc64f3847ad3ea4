#pragma once

#include <functional>

#include "widgets/plots/histogram_plot.h"
#include "widgets/views/tensor_view.h"

namespace ckptscope::ui {

// A histogram that is rebinned on zoom. A subclass chooses the data.
class HistogramView : public TensorView {
  Q_OBJECT

 protected:
  struct Subject {
    std::shared_ptr<const Checkpoint> checkpoint;
    TensorId tensor{};
    HistogramRequest request;
    std::optional<double> subtractedFrom;  // If set, shows this number minus each value.
    QString label;
    QString remark;

    // Converts a range from stored values to shown values, or back.
    Interval mirrored(Interval range) const {
      return subtractedFrom ? Interval{*subtractedFrom - range.high, *subtractedFrom - range.low}
                            : range;
    }
  };
  using FindSubject = std::function<absl::StatusOr<Subject>(const TensorRef&, const Work&)>;

  using TensorView::TensorView;

  // Call this after the subclass has added its own controls.
  void addPlot();
  // The returned function runs in a job.
  virtual FindSubject subject() = 0;
  void load() override;

 private:
  static absl::StatusOr<Histogram> count(const Subject& subject, const Work& work);
  void showWhole(Histogram histogram);
  void refine();
  void describe();

  HistogramPlot* m_plot = nullptr;
  Subject m_subject;
};

}  // namespace ckptscope::ui
