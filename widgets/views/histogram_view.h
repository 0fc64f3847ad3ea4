#pragma once

#include <functional>

#include "widgets/plots/histogram_plot.h"
#include "widgets/views/tensor_view.h"

namespace ckptscope::ui {

// A histogram that is binned again on zoom. A subclass says what it is of.
class HistogramView : public TensorView {
  Q_OBJECT

 protected:
  struct Subject {
    std::shared_ptr<const Checkpoint> checkpoint;
    TensorId tensor{};
    HistogramRequest request;
    std::optional<double> subtractedFrom;  // Shows this less each value.
    QString label;
    QString remark;

    // From stored values to those shown, and back.
    Interval mirrored(Interval range) const {
      return subtractedFrom ? Interval{*subtractedFrom - range.high, *subtractedFrom - range.low}
                            : range;
    }
  };
  using FindSubject = std::function<absl::StatusOr<Subject>(const TensorRef&, const Work&)>;

  using TensorView::TensorView;

  // Call it once the subclass has added its own controls.
  void addPlot();
  // What is returned runs in a job.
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
