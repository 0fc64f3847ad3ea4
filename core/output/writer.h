#pragma once

#include "core/model/model.h"
#include "core/output/output.h"
#include "core/output/run_state.h"

namespace ckptscope {

struct SaveRequest {
  std::filesystem::path path;
  InputFiles inputs;
  bool may_replace = false;  // Another checkpoint at that path.
  bool is_plain = false;     // Write the tensors alone, even if the original is in a package.
  // The model that gives the output its layout. May be null.
  const Model* original = nullptr;
  // The tensors are an edited copy of the original's, rather than new values for its variables.
  bool is_edit = false;
};

struct Saved {
  std::filesystem::path path;
  std::vector<std::string> notes;
  bool is_beside_other_state = false;  // Its folder has a state file that was not written for it.
};

// How a format writes whole checkpoints.
struct Writer {
  std::string_view suffix;  // Of the file that a user names in a dialog, such as "index".
  // Writes through WriteOutput. Fails with kAlreadyExists where `may_replace` would help.
  absl::StatusOr<Saved> (*save)(const std::shared_ptr<const Checkpoint>&, const SaveRequest&,
                                const Work&) = nullptr;
  // Fails with kFailedPrecondition if the program in the original's package could not load the
  // edited tensors. It may read values. Needed if the format has packages.
  absl::Status (*check_fits_package)(const Model& original,
                                     const std::shared_ptr<const Checkpoint>& edited,
                                     const Work&) = nullptr;
  // Needed if the format has state files.
  absl::StatusOr<StateRewrite> (*plan_state_rewrite)(const Save& latest) = nullptr;
};

// An output that writes all of `checkpoint`. Its bytes are announced to `work`.
Output OutputOfCheckpoint(const Checkpoint& checkpoint, const SaveRequest& request,
                          const Work& work);

}  // namespace ckptscope
