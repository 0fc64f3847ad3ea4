#pragma once

#include <functional>
#include <set>
#include <span>

#include "core/model/model.h"
#include "core/output/edit_record.h"
#include "core/output/output.h"
#include "core/output/run_state.h"

namespace ckptscope {

// What the user chooses about a new checkpoint.
struct Destination {
  std::filesystem::path path;  // A file, a prefix or a folder.
  bool may_replace = false;    // Another checkpoint at that path.
  bool is_plain = false;       // Write the tensors alone, even if the original is in a package.
  std::vector<std::filesystem::path> other_inputs;
  std::string format;  // As --format spells it. If it is empty, the path or the original decides.
  int64_t shard_bytes = 0;  // The most for one file of weights. Zero keeps the original's shards.
};

struct SaveRequest : Destination {
  InputFiles inputs;
  const Model* original = nullptr;  // It gives the output its layout. Its format may be another.
  // The tensors are an edited copy of the original's, rather than new values for its variables.
  bool is_edit = false;
  const EditRecord* record = nullptr;  // A writer always gets one.
};

struct Saved {
  std::filesystem::path path;
  std::vector<std::string> notes;
  bool is_beside_other_state = false;  // Its folder has a state file that was not written for it.
};

// The tensors that go into one file of a model.
struct TensorFile {
  const Checkpoint& checkpoint;
  const SaveRequest& request;
  std::vector<TensorId> tensors;
  const Checkpoint* pattern = nullptr;  // The original's file that it replaces, in the same format.
  std::string root;                     // As in CheckpointPart.
  bool has_side_files = false;          // They are written beside this file, with their values.
};

// How a format writes whole checkpoints.
struct Writer {
  std::string_view name;  // As --format spells it.
  // They choose this format for an output. The first is the usual one.
  std::span<const std::string_view> suffixes;
  // An output is named by a prefix, which may end in anything. So its suffix chooses only a format
  // that has `has_unmistakable_suffix`.
  bool takes_prefix = false;
  bool has_unmistakable_suffix = false;
  bool takes_other_formats = true;
  bool (*holds)(DType) = nullptr;
  // Writes through WriteOutput. Fails with kAlreadyExists where `may_replace` would help.
  absl::StatusOr<Saved> (*save)(const std::shared_ptr<const Checkpoint>&, const SaveRequest&,
                                const Work&) = nullptr;
  // Needed if the format's files are laid out as a ModelLayout says.
  absl::Status (*write_file)(const TensorFile&, NewFile&, std::vector<std::string>& notes,
                             const Work&) = nullptr;
  // Fails with kFailedPrecondition if the program in the original's package could not load the
  // edited tensors. It may read values. Needed if the format has packages.
  absl::Status (*check_fits_package)(const Model& original,
                                     const std::shared_ptr<const Checkpoint>& edited,
                                     const Work&) = nullptr;
  // Needed if the format has state files.
  absl::StatusOr<StateRewrite> (*plan_state_rewrite)(const Save& latest) = nullptr;
};

// The formats that have a writer.
std::vector<const Format*> WritableFormats();
absl::StatusOr<const Format*> OutputFormatOf(const Model& original, const Destination& to);

// Writes the checkpoint in the format that the request chooses. What another format cannot hold is
// left out, and is named in the notes.
absl::StatusOr<Saved> SaveCheckpoint(const std::shared_ptr<const Checkpoint>& checkpoint,
                                     SaveRequest request, const Work& work);

// The rest is for writers.

constexpr std::string_view kNoteOnLostValues =
    "This format holds only tensors, so the numbers and texts beside them are left out, such as an "
    "optimizer's settings.";

// For an output that replaces the files that `find_replaced` lists. They must have the suffix of a
// checkpoint, or the content of one.
void ReplaceFiles(Output& output, const SaveRequest& request,
                  std::function<absl::StatusOr<Output::Paths>()> find_replaced);
// For an output that is a folder. One that exists is replaced only if it is empty, or if
// `is_checkpoint` and it has no folders but `subfolders`.
void ReplaceFolder(Output& output, const SaveRequest& request,
                   std::function<bool(const Address&)> is_checkpoint,
                   std::set<std::string> subfolders);
// Cuts the tensors into runs of at most `most_bytes`, if that is not zero. A larger tensor is a run
// by itself.
std::vector<std::vector<TensorId>> CutIntoShards(const Checkpoint& checkpoint,
                                                 std::span<const TensorId> tensors,
                                                 int64_t most_bytes);
// In the order in which the original's program created them, as far as that is known.
std::vector<TensorId> InCreationOrder(const Checkpoint& checkpoint, const SaveRequest& request);

// An output that writes all of `checkpoint`. Its bytes are announced to `work`.
Output OutputOfCheckpoint(const Checkpoint& checkpoint, const SaveRequest& request,
                          const Work& work);

}  // namespace ckptscope
