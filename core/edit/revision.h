#pragma once

#include <memory>

#include "core/edit/step.h"
#include "core/model/model.h"
#include "core/output/input_files.h"
#include "core/tensor/assembled.h"

namespace ckptscope {

// Fails if the save has no values.
absl::Status CheckEditable(const Save& save);

// A save with some steps applied. Its values are computed as they are read, so what is previewed is
// what is saved. Immutable, and may be shared between threads.
struct Revision {
  std::shared_ptr<const Model> original;
  std::shared_ptr<const Model> model;
  TensorsByKey tensors;            // The tensors of `model`, as handles to their sources.
  InputFiles inputs;               // Every file that the revision reads.
  std::vector<std::string> notes;  // Notes for the user about the last step.
  int64_t original_bytes = 0;
  int step_count = 0;
  // Not OK while a damaged index may hide tensors. A copy would silently lack them, so only the
  // step that drops lost tensors is allowed.
  absl::Status gap;

  // Fails if the save is not editable.
  static absl::StatusOr<Revision> Of(std::shared_ptr<const Model> model);

  // Whether the tensor is unchanged from the original, under the same key.
  bool IsUntouched(const std::string& key) const;
  int64_t Bytes() const;
};

using RevisionPtr = std::shared_ptr<const Revision>;

// Fails if the step matches nothing, or cannot be carried out in full. Reads only what is needed to
// know the new shapes.
absl::StatusOr<Revision> Apply(const Revision& base, const Step& step, const Work& work = {});

// What a step did to one stored tensor.
struct TensorChange {
  enum class Kind : std::uint8_t { kRenamed, kChanged, kAdded, kDropped };

  Kind kind = Kind::kChanged;
  TensorInfo before;  // Has no key if the tensor was added. `after` has none if it was dropped.
  TensorInfo after;

  // "float32 [3, 8] → float16 [3, 8]", "→ body/kernel", "dropped".
  std::string Summary(const Model& model) const;
  const std::string& key() const { return kind == Kind::kAdded ? after.key : before.key; }
};

// In the natural order of their keys.
std::vector<TensorChange> ChangesBetween(const Revision& before, const Revision& after);

}  // namespace ckptscope
