#pragma once

#include "widgets/views/histogram_view.h"

class QComboBox;

namespace ckptscope::ui {

// How lately and how often the rows of a keyed table were used.
class UsageView : public HistogramView {
  Q_OBJECT

 public:
  explicit UsageView(JobRunner& runner);

  bool suits(const TensorRef& tensor) const override;

 protected:
  FindSubject subject() override;

 private:
  QComboBox* m_measure;
};

}  // namespace ckptscope::ui
