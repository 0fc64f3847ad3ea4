#pragma once

#include "widgets/views/tensor_view.h"

class QPlainTextEdit;

namespace ckptscope::ui {

class TextTable;

// The keys and partitions behind a variable, and how a Java program reads it.
class StorageView : public TensorView {
  Q_OBJECT

 public:
  explicit StorageView(JobRunner& runner);

  bool suits(const TensorRef& /*tensor*/) const override { return true; }

 protected:
  void load() override;

 private:
  TextTable* m_parts;
  QPlainTextEdit* m_snippet;
};

}  // namespace ckptscope::ui
