#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "core/base/memo.h"
#include "core/edit/revision.h"
#include "core/model/summary.h"
#include "core/model/variable_view.h"
#include "core/tensor/assembled.h"

namespace ckptscope::ui {

// An open save as the window shows it, either by variable or by stored key. It is immutable, so
// jobs can share it. TensorIds refer to `checkpoint`, unless they are named "stored".
struct Document {
  std::shared_ptr<const Model> model;
  std::optional<VariableView> view;  // Empty when showing stored keys.
  std::shared_ptr<const Checkpoint> checkpoint;
  NameTree tree;
  Summary summary;
  RevisionPtr revision;  // Null unless `model` has been edited.
  // Per node: whether it or a descendant changed. Empty without a revision.
  std::vector<bool> isChanged;
  // Per node: the weights at or below it.
  std::vector<int32_t> weightCounts;
  // For each stored tensor; see otherPathsOf.
  using PathLists = Memo<std::vector<std::vector<std::string>>>;
  std::unique_ptr<const PathLists> otherPaths = std::make_unique<const PathLists>();

  static std::shared_ptr<const Document> make(std::shared_ptr<const Model> model, bool showsKeys,
                                              RevisionPtr revision = {});

  // The model as it is on disk, without edits.
  const std::shared_ptr<const Model>& original() const {
    return revision ? revision->original : model;
  }

  VariableId variableOf(TensorId tensor) const;
  const Meaning& meaningOf(TensorId tensor) const;
  // Returns all stored tensors that make up `tensor`, including ids and copies.
  std::vector<TensorId> storedTensorsOf(TensorId tensor) const;
  // Returns the stored tensor that has exactly the same values, if there is one.
  std::optional<TensorId> storedEquivalentOf(TensorId tensor) const;
  // Returns the tensor's other paths in the object graph. The first call reads the graph, so call
  // this from a job.
  const std::vector<std::string>& otherPathsOf(TensorId stored) const;
  // Returns the tree node that shows a stored tensor.
  std::optional<NodeId> nodeOfStored(TensorId stored) const;
};

using DocumentPtr = std::shared_ptr<const Document>;

// A reference to a tensor that owns its data, so a job can keep a copy.
struct TensorRef {
  DocumentPtr document;
  TensorId id{};

  // Set instead of `document` for a computed tensor, which has no model.
  std::shared_ptr<const Checkpoint> derived;
  bool derivedHasUnitsFirst = false;

  explicit operator bool() const { return document || derived; }
  const Checkpoint& checkpoint() const { return derived ? *derived : *document->checkpoint; }
  const TensorInfo& info() const { return checkpoint().tensor(id); }
  const Model& model() const { return *document->model; }
  VariableId variable() const { return document->variableOf(id); }
  TensorHandle handle() const { return {derived ? derived : document->checkpoint, id}; }
  // For plots of rows and columns: a convolution with its units first gets a row for each.
  TensorHandle asMatrix() const;
  bool hasUnitsFirst() const {
    return document ? document->meaningOf(id).has_units_first : derivedHasUnitsFirst;
  }
};

}  // namespace ckptscope::ui
