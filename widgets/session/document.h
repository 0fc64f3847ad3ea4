#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "core/base/memo.h"
#include "core/edit/revision.h"
#include "core/model/summary.h"
#include "core/model/variable_view.h"

namespace ckptscope::ui {

// An open save as the window shows it: by variable, or by stored key. It never changes, so jobs
// share it freely. Its TensorIds are those of `checkpoint`, unless they are called stored.
struct Document {
  std::shared_ptr<const Model> model;
  std::optional<VariableView> view;  // None if it shows keys.
  std::shared_ptr<const Checkpoint> checkpoint;
  NameTree tree;
  Summary summary;
  RevisionPtr revision;         // Null unless `model` is an edited one.
  std::vector<bool> isChanged;  // For each node: it, or something in it. Empty without a revision.
  // For each stored tensor; see otherPathsOf.
  using PathLists = Memo<std::vector<std::vector<std::string>>>;
  std::unique_ptr<const PathLists> otherPaths = std::make_unique<const PathLists>();

  static std::shared_ptr<const Document> make(std::shared_ptr<const Model> model, bool showsKeys,
                                              RevisionPtr revision = {});

  // What the files hold.
  const std::shared_ptr<const Model>& original() const {
    return revision ? revision->original : model;
  }

  VariableId variableOf(TensorId tensor) const;
  const Meaning& meaningOf(TensorId tensor) const;
  // All the stored tensors behind it, ids and copies included.
  std::vector<TensorId> storedTensorsOf(TensorId tensor) const;
  // The stored tensor that has the very same values, if there is one.
  std::optional<TensorId> storedTwinOf(TensorId tensor) const;
  // Its other paths in the object graph. The first call reads that, so it is for jobs.
  const std::vector<std::string>& otherPathsOf(TensorId stored) const;
  // Where a stored tensor appears.
  std::optional<NodeId> nodeOfStored(TensorId stored) const;
};

using DocumentPtr = std::shared_ptr<const Document>;

// A tensor that a job can keep.
struct TensorRef {
  DocumentPtr document;
  TensorId id{};

  // In place of a document, for a computed tensor. Such a one has no model.
  std::shared_ptr<const Checkpoint> derived;

  explicit operator bool() const { return document || derived; }
  const Checkpoint& checkpoint() const { return derived ? *derived : *document->checkpoint; }
  const TensorInfo& info() const { return checkpoint().tensor(id); }
  const Model& model() const { return *document->model; }
  VariableId variable() const { return document->variableOf(id); }
};

}  // namespace ckptscope::ui
