#pragma once

#include "widgets/compare/compare_document.h"
#include "widgets/views/tensor_view.h"

namespace ckptscope::ui {

// The selection in a comparison. It owns its data, so a job can keep a copy.
struct PairRef {
  ComparedPtr compared;
  NodeId node = NameTree::kRoot;

  // Returns nullopt for a scope.
  std::optional<size_t> pair() const {
    return compared ? compared->branches->itemOf(node) : std::nullopt;
  }
  const Comparison& comparison() const { return *compared->comparison; }
  // Returns nullopt unless the variable is numeric and present on both sides.
  std::optional<std::array<TensorHandle, 2>> values() const;
  // Like values(), but only if the sides can be compared cell by cell, which keyed tables cannot.
  std::optional<std::array<TensorHandle, 2>> cells() const;
  // The pairs at or below this node that have slots.
  std::vector<size_t> weightsWithSlots() const;
};

// A view of both sides of a pair. Its tensor() is B − A, if that can be computed.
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

// A view of all the pairs in a scope.
class ScopeView : public PairView {
  Q_OBJECT

 public:
  bool supports(const TensorRef& /*tensor*/) const override { return !selected().pair(); }

 Q_SIGNALS:
  void pathChosen(const std::string& path);

 protected:
  using PairView::PairView;
};

}  // namespace ckptscope::ui
