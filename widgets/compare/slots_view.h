#pragma once

#include <array>

#include "core/compare/slot_comparison.h"
#include "widgets/compare/pair_view.h"

namespace ckptscope::ui {

class LinePlot;
class TextTable;

// Compares the optimizer state of A and B: a table of all slots, the distributions of the selected
// weight's slots, and a plot by row of the selected slot.
class SlotsView : public PairView {
  Q_OBJECT

 public:
  SlotsView(JobRunner& runner, const PairRef& selected);

  bool supports(const TensorRef& /*tensor*/) const override {
    return !selected().weightsWithSlots().empty();
  }

 protected:
  void load() override;

 private:
  void showSlots(std::vector<SlotComparison> compared);
  void showRows();
  void showDistributions();

  Job m_rowsJob;
  Job m_distributionsJob;
  TextTable* m_table;
  std::array<LinePlot*, 4> m_distributions{};
  ResultPane* m_distributionsPane = nullptr;
  LinePlot* m_plot;
  ResultPane* m_plotPane;
  std::vector<SlotComparison> m_compared;
};

}  // namespace ckptscope::ui
