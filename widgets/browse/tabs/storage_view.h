#pragma once

#include "widgets/views/tensor_view.h"

class QPlainTextEdit;

namespace ckptscope::ui {

class TextTable;

// Lists the keys and partitions that store a variable, and shows Java code that reads it.
class StorageView : public TensorView {
  Q_OBJECT

 public:
  explicit StorageView(JobRunner& runner);

  bool supports(const TensorRef& /*tensor*/) const override { return true; }

 protected:
  void load() override;

 private:
  TextTable* m_parts;
  QPlainTextEdit* m_snippet;
};

}  // namespace ckptscope::ui
