#pragma once

#include "widgets/views/histogram_view.h"

class QComboBox;

namespace ckptscope::ui {

// Shows how recently and how often the rows of a keyed table were used.
class UsageView : public HistogramView {
  Q_OBJECT

 public:
  explicit UsageView(JobRunner& runner);

  bool supports(const TensorRef& tensor) const override;

 protected:
  FindSubject subject() override;

 private:
  QComboBox* m_measure;
};

}  // namespace ckptscope::ui
