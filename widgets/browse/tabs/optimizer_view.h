#pragma once

#include <array>

#include "core/analysis/adam.h"
#include "widgets/views/histogram_view.h"

class QComboBox;
class QLineEdit;

namespace ckptscope::ui {

class MessageBar;

// Histograms of a weight's Adam moments, and of the update computed from them.
class OptimizerView : public HistogramView {
  Q_OBJECT

 public:
  explicit OptimizerView(JobRunner& runner);

  bool supports(const TensorRef& tensor) const override;

 protected:
  void load() override;
  FindSubject subject() override;

 private:
  void takeTyped(size_t field);
  void showSettings();

  QComboBox* m_quantity;
  MessageBar* m_refusal;
  std::array<QLineEdit*, 4> m_fields{};
  AdamSettings m_settings;
  // Values typed by the user, which are kept until another save is opened.
  std::array<std::optional<double>, 4> m_typed;
  std::weak_ptr<const Model> m_typedFor;
};

}  // namespace ckptscope::ui
