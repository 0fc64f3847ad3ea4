#pragma once

#include "widgets/views/tensor_view.h"

namespace ckptscope::ui {

class RowExplorer;
class Session;

// The map of the rows, beside their table and plots.
class RowMapView : public TensorView {
  Q_OBJECT

 public:
  explicit RowMapView(Session& session);

  bool supports(const TensorRef& tensor) const override;

 Q_SIGNALS:
  void idActivated(const std::string& id);

 protected:
  void load() override;
  void unload() override;

 private:
  RowExplorer* m_explorer;
};

}  // namespace ckptscope::ui
