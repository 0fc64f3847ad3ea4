#pragma once

#include "core/base/work.h"
#include "core/storage/address.h"
#include "core/storage/file.h"
#include "core/tensor/checkpoint.h"

namespace ckptscope {

// One of the files of a save.
struct SavePart {
  Address address;
  absl::StatusOr<std::shared_ptr<const Checkpoint>> checkpoint = absl::UnknownError("not opened");
  // The keys that an index puts in it. Without any, a part that fails may hide unknown tensors.
  std::vector<std::string> promised_keys;
  std::string root;  // As in CheckpointPart.
};

// Shows the files of a save as one checkpoint. A part that cannot be opened costs only its own
// tensors. Where parts repeat a key, the last counts. The parts must not be empty.
absl::StatusOr<std::shared_ptr<const Checkpoint>> CombineParts(std::string format,
                                                               std::vector<SavePart> parts);

// Like OpenFile, but with the Fault for a file that is missing or is a Git LFS pointer.
absl::StatusOr<std::shared_ptr<const File>> OpenPartOfSave(const Address& address,
                                                           const Work& work);

}  // namespace ckptscope
