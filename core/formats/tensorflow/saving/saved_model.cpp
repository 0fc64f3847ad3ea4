#include "core/formats/tensorflow/saving/saved_model.h"

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "core/base/status.h"
#include "core/base/text.h"
#include "core/formats/tensorflow/files/saves.h"
#include "core/formats/tensorflow/saving/save_bundle.h"
#include "core/storage/folder_changes.h"

namespace ckptscope {
namespace {

namespace fs = std::filesystem;

bool IsCopied(const Entry& entry) {
  constexpr std::array kNames = {"saved_model.pb", "saved_model.pbtxt", "keras_metadata.pb",
                                 "assets",         "assets.extra",      "debug"};
  return std::ranges::count(kNames, entry.address.name()) > 0;
}

// The fingerprint would describe another model, so it is not copied.
bool BelongsToSavedModel(const Entry& entry) {
  return IsCopied(entry) || entry.address.name() == "variables" ||
         entry.address.name() == "fingerprint.pb";
}

// Replacing the folder deletes it, so it must hold nothing but a SavedModel.
absl::Status CheckFolder(const fs::path& folder, bool may_replace) {
  if (!Exists(folder)) return absl::OkStatus();
  absl::Status other = absl::InvalidArgumentError(
      folder.string() + " exists, and is something other than a SavedModel's folder");
  if (std::error_code error; !fs::is_directory(fs::symlink_status(folder, error))) return other;
  CKPT_ASSIGN_OR_RETURN(const std::vector<Entry> entries, ListFolder(folder));
  if (entries.empty()) return absl::OkStatus();
  const bool has_graph =
      IsThere(folder / "saved_model.pb") || IsThere(folder / "saved_model.pbtxt");
  if (!has_graph || !std::ranges::all_of(entries, BelongsToSavedModel)) return other;
  return may_replace ? absl::OkStatus()
                     : absl::AlreadyExistsError(folder.string() + " exists already");
}

std::string ListPaths(const std::vector<std::string>& paths) {
  return ListNames(paths.size(), [&](size_t i) { return Printable(paths[i]); });
}

// Adds all but the variables' own files, and notes what is unchanged or left out.
absl::Status CopyTheRest(const Address& source, const fs::path& folder, OutputFiles& files,
                         std::vector<std::string>& notes, const Work& work) {
  // Recommenders-Addons keeps an embedding's rows in a folder among the variables.
  CKPT_ASSIGN_OR_RETURN(const std::vector<Address> replaced,
                        FilesWithPrefix(source / "variables/variables"));
  CKPT_ASSIGN_OR_RETURN(const std::vector<Entry> among_variables,
                        ListFolder(source / "variables", work));
  std::vector<std::string> unchanged;
  for (const Entry& entry : among_variables) {
    if (std::ranges::count(replaced, entry.address) > 0) continue;
    unchanged.push_back("variables/" + entry.address.name());
    CKPT_RETURN_IF_ERROR(files.Copy(entry.address, folder / unchanged.back(), work));
  }
  CKPT_ASSIGN_OR_RETURN(const std::vector<Entry> entries, ListFolder(source, work));
  std::vector<std::string> left_out;
  for (const Entry& entry : entries) {
    if (IsCopied(entry))
      CKPT_RETURN_IF_ERROR(files.Copy(entry.address, folder / entry.address.name(), work));
    if (!BelongsToSavedModel(entry)) left_out.push_back(entry.address.name());
  }
  if (!unchanged.empty())
    notes.push_back(fmt::format("The steps do not apply to {}, so the copy is unchanged.",
                                ListPaths(unchanged)));
  if (!left_out.empty())
    notes.push_back(fmt::format("These files are not part of a SavedModel and were not copied: {}.",
                                ListPaths(left_out)));
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Saved> SaveSavedModel(const Address& source, const Checkpoint& variables,
                                     const SaveRequest& request, const Work& work) {
  Output output = OutputOfCheckpoint(variables, request, work);
  if (!output.path.has_filename()) output.path = output.path.parent_path();
  const fs::path& folder = output.path;
  if (folder.empty()) return absl::InvalidArgumentError("the new folder needs a name");
  Saved saved{.path = request.path};
  output.is_folder = true;
  output.find_replaced = [&] { return Exists(folder) ? Output::Paths{folder} : Output::Paths(); };
  output.check_destination = [&](const Output::Paths& /*replaced*/) {
    return CheckFolder(folder, request.may_replace);
  };
  output.write = [&](OutputFiles& files) {
    CKPT_RETURN_IF_ERROR(AddBundleFiles(variables, folder / "variables/variables",
                                        request.shard_bytes, files, work));
    return CopyTheRest(source, folder, files, saved.notes, work);
  };
  CKPT_RETURN_IF_ERROR(WriteOutput(output, work));
  return saved;
}

}  // namespace ckptscope
