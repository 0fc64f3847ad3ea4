#pragma once

#include "core/compare/slot_comparison.h"
#include "widgets/compare/pair_view.h"

namespace ckptscope::ui {

class LinePlot;
class TextTable;

// The optimizer's state of A and B side by side: for each weight, and by row for the chosen one.
class SlotsView : public PairView {
  Q_OBJECT

 public:
  SlotsView(JobRunner& runner, const PairRef& selected);

  bool suits(const TensorRef& /*tensor*/) const override {
    return !selected().weightsWithSlots().empty();
  }

 protected:
  void load() override;

 private:
  void showSlots(std::vector<SlotComparison> compared);
  void showRows();

  Job m_rowsJob;
  TextTable* m_table;
  LinePlot* m_plot;
  ResultPane* m_plotPane;
  std::vector<SlotComparison> m_compared;
};

}  // namespace ckptscope::ui
