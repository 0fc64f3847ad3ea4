#pragma once

#include "widgets/compare/compare_document.h"
#include "widgets/views/tensor_view.h"

namespace ckptscope::ui {

// What is selected in a comparison, as a job can keep it.
struct PairRef {
  ComparedPtr compared;
  NodeId node = NameTree::kRoot;

  // None for a scope.
  std::optional<size_t> pair() const {
    return compared ? compared->branches->itemOf(node) : std::nullopt;
  }
  const Comparison& comparison() const { return *compared->comparison; }
  // Null unless both sides have it, with numbers.
  std::optional<std::array<TensorHandle, 2>> values() const;
  // The same, if their cells answer to each other, as a table's do not.
  std::optional<std::array<TensorHandle, 2>> cells() const;
  // The pairs at or below it that have slots.
  std::vector<size_t> weightsWithSlots() const;
};

// One way of looking at both sides. Its own tensor is B − A where there is such a thing.
class PairView : public TensorView {
  Q_OBJECT

 protected:
  // `selected` must outlive the view.
  PairView(JobRunner& runner, QString title, const PairRef& selected)
      : TensorView(runner, std::move(title)), m_selected(selected) {}

  const PairRef& selected() const { return m_selected; }

 private:
  const PairRef& m_selected;
};

}  // namespace ckptscope::ui
