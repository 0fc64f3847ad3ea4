#pragma once

#include "widgets/compare/pair_view.h"

namespace ckptscope::ui {

class TextTable;

// The numbers beside the tensors that differ, such as the epoch and the learning rate.
class NumbersView : public ScopeView {
  Q_OBJECT

 public:
  NumbersView(JobRunner& runner, const PairRef& selected);

  bool supports(const TensorRef& tensor) const override;

 protected:
  void load() override;

 private:
  TextTable* m_table;
};

}  // namespace ckptscope::ui
