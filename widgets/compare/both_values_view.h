#pragma once

#include "core/compare/cell_differences.h"
#include "widgets/compare/pair_view.h"

namespace ckptscope::ui {

class AxisPicker;
class TextTable;
class ValueGrid;

// Shows the values of A above those of B, scrolled together, with a list of the largest changes to
// jump to.
class BothValuesView : public PairView {
  Q_OBJECT

 public:
  BothValuesView(JobRunner& runner, const PairRef& selected);

  bool supports(const TensorRef& /*tensor*/) const override {
    return selected().cells().has_value();
  }
  // May be called before the view has loaded.
  void goTo(const Index& index);

 protected:
  void load() override;

 private:
  void showChanges(std::vector<CellChange> changes);
  void applyPlane();
  void fetch(size_t side);
  void follow(size_t side);

  std::array<ValueGrid*, 2> m_grids;
  std::array<Job, 2> m_jobs;
  std::array<TensorHandle, 2> m_values;
  AxisPicker* m_axes;
  TextTable* m_list;
  std::vector<CellChange> m_changes;
  std::optional<Index> m_wanted;
  bool m_isMoving = false;
};

}  // namespace ckptscope::ui
