#pragma once

#include "widgets/grid/axis_picker.h"
#include "widgets/grid/value_grid.h"
#include "widgets/views/tensor_view.h"

class QLineEdit;

namespace ckptscope::ui {

class ElementText;

class ValuesView : public TensorView {
  Q_OBJECT

 public:
  explicit ValuesView(JobRunner& runner);

  bool supports(const TensorRef& tensor) const override;
  void goTo(const Index& index);
  void focusGoTo();

 Q_SIGNALS:
  void cellsEdited(const ckptscope::ui::TensorRef& tensor, const ckptscope::Box& cells,
                   const QString& text);

 protected:
  void load() override;

 private:
  void applyPlane();
  void fetch();
  void goToTyped();
  void describeCurrent();
  void copySelection();
  void editSelection(const QString& typed);

  ValueGrid* m_grid;
  AxisPicker* m_axes;
  QLineEdit* m_goTo;
  ElementText* m_string;
  bool m_changingPlane = false;
  Job m_copyJob;
};

}  // namespace ckptscope::ui
