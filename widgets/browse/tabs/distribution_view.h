#pragma once

#include "widgets/session/session.h"
#include "widgets/views/histogram_view.h"

class QComboBox;

namespace ckptscope::ui {

class DistributionView : public HistogramView {
  Q_OBJECT

 public:
  explicit DistributionView(Session& session);

  bool supports(const TensorRef& tensor) const override { return IsNumeric(tensor.info().dtype); }

 protected:
  FindSubject subject() override;

 private:
  const StatisticsStore& m_statistics;
  QComboBox* m_axis;
};

}  // namespace ckptscope::ui
