#pragma once

#include <memory>

#include "core/variables/name_tree.h"

namespace ckptscope::ui {

// An open save. It never changes, so jobs share it freely.
struct Document {
  std::shared_ptr<const Checkpoint> checkpoint;
  NameTree tree;
};

using DocumentPtr = std::shared_ptr<const Document>;

// A tensor that a job can keep.
struct TensorRef {
  DocumentPtr document;
  TensorId id{};

  explicit operator bool() const { return document != nullptr; }
  const Checkpoint& checkpoint() const { return *document->checkpoint; }
  const TensorInfo& info() const { return checkpoint().tensor(id); }
};

}  // namespace ckptscope::ui
