#include "core/edit/saved_model_folder.h"

#include <algorithm>

#include <fmt/format.h>

#include "core/base/text.h"
#include "core/formats/graph.h"
#include "core/storage/folder_changes.h"

namespace ckptscope {
namespace {

namespace fs = std::filesystem;

bool IsCopied(const fs::path& entry) {
  constexpr std::array kNames = {"saved_model.pb", "saved_model.pbtxt", "keras_metadata.pb",
                                 "assets",         "assets.extra",      "debug"};
  return std::ranges::count(kNames, entry.filename()) > 0;
}

// The fingerprint would describe another model, so it is not copied.
bool BelongsToSavedModel(const fs::path& entry) {
  return IsCopied(entry) || entry.filename() == "variables" || entry.filename() == "fingerprint.pb";
}

absl::Status CheckFolder(const fs::path& destination, const fs::path& source,
                         const SaveRequest& request) {
  const auto is_inside = [&](const fs::path& input) {
    return Exists(input) && IsWithin(input, destination);
  };
  if (IsWithin(destination, source) || std::ranges::any_of(request.inputs, is_inside)) {
    return absl::InvalidArgumentError(
        fmt::format("{} is one of the inputs, holds one or lies in one; those are never written",
                    destination.string()));
  }
  if (!Exists(destination)) return absl::OkStatus();
  // Replacing deletes, so nothing else may be in it.
  std::error_code error;
  const std::vector<fs::path> entries = ListFolder(destination);
  if (!fs::is_directory(fs::symlink_status(destination, error)) ||
      fs::is_empty(destination, error) != entries.empty() ||
      !std::ranges::all_of(entries, BelongsToSavedModel) ||
      (!entries.empty() && !SavedModelFolderOf({.prefix = destination / "variables/variables"})))
    return absl::InvalidArgumentError(destination.string() +
                                      " exists, and is something other than a SavedModel's folder");
  if (entries.empty() || request.may_replace) return absl::OkStatus();
  return absl::AlreadyExistsError(destination.string() + " exists already");
}

// Links are followed, so that the copy stands alone.
absl::Status CopyTree(const fs::path& from, const fs::path& to, const Work& work) {
  for (std::vector<std::pair<fs::path, fs::path>> waiting = {{from, to}}; !waiting.empty();) {
    const auto [source, copy] = std::move(waiting.back());
    waiting.pop_back();
    if (std::error_code error; fs::is_directory(source, error)) {
      if (const fs::directory_iterator readable(source, error); !error)
        fs::create_directory(copy, error);
      if (error)
        return absl::UnavailableError(
            fmt::format("cannot copy {}: {}", source.string(), error.message()));
      for (const fs::path& entry : ListFolder(source))
        waiting.emplace_back(entry, copy / entry.filename());
      continue;
    }
    CKPT_ASSIGN_OR_RETURN(const std::unique_ptr<NewFile> file, NewFile::Create(copy));
    CKPT_RETURN_IF_ERROR(file->AppendFile(source, work));
    CKPT_RETURN_IF_ERROR(file->Commit());
  }
  return absl::OkStatus();
}

}  // namespace

std::optional<fs::path> SavedModelFolderOf(const Save& save) {
  const std::vector<fs::path> graphs = GraphFilesOf(save);
  if (graphs.empty() || graphs.front().stem() != "saved_model") return std::nullopt;
  return graphs.front().has_parent_path() ? graphs.front().parent_path() : ".";
}

absl::StatusOr<std::vector<std::string>> WriteSavedModel(const fs::path& source,
                                                         const Checkpoint& variables,
                                                         const SaveRequest& request,
                                                         const Work& work) {
  const fs::path folder =
      request.prefix.has_filename() ? request.prefix : request.prefix.parent_path();
  if (folder.empty()) return absl::InvalidArgumentError("the new folder needs a name");
  FolderChanges changes;
  CKPT_RETURN_IF_ERROR(CheckFolder(folder, source, request));
  CKPT_RETURN_IF_ERROR(changes.MakeFolders(folder.parent_path()));
  CKPT_ASSIGN_OR_RETURN(const fs::path draft, changes.StartFolder(folder));
  CKPT_RETURN_IF_ERROR(
      SaveCheckpoint(variables,
                     {.prefix = draft / "variables/variables", .may_write_state_file = false}, work)
          .status());
  // Recommenders-Addons keeps an embedding's rows in a folder among the variables.
  const std::vector<fs::path> replaced = FilesWithPrefix(source / "variables/variables");
  std::vector<fs::path> carried;
  for (const fs::path& entry : ListFolder(source / "variables")) {
    if (std::ranges::count(replaced, entry) > 0) continue;
    carried.push_back("variables" / entry.filename());
    CKPT_RETURN_IF_ERROR(CopyTree(entry, draft / carried.back(), work));
  }
  std::vector<fs::path> strangers;
  for (const fs::path& entry : ListFolder(source)) {
    if (IsCopied(entry)) CKPT_RETURN_IF_ERROR(CopyTree(entry, draft / entry.filename(), work));
    if (!BelongsToSavedModel(entry)) strangers.push_back(entry.filename());
  }

  CKPT_RETURN_IF_ERROR(changes.Lock(folder.parent_path(), work));
  CKPT_RETURN_IF_ERROR(CheckFolder(folder, source, request));
  if (Exists(folder)) CKPT_RETURN_IF_ERROR(changes.MoveAside(folder));
  CKPT_RETURN_IF_ERROR(changes.CommitFolder(folder));
  changes.Keep();
  std::vector<std::string> notes;
  const auto list = [](const std::vector<fs::path>& paths) {
    return ListNames(paths.size(), [&](size_t i) { return Printable(paths[i].native()); });
  };
  if (!carried.empty())
    notes.push_back(
        fmt::format("The steps do not reach {}, so the copy is unchanged.", list(carried)));
  if (!strangers.empty())
    notes.push_back(fmt::format("Not copied, being no part of a SavedModel: {}.", list(strangers)));
  return notes;
}

}  // namespace ckptscope
