#include "core/storage/folder_changes.h"

#include <cstdio>
#include <ranges>
#include <utility>

#include <fmt/format.h>

#include "core/storage/address.h"

namespace ckptscope {
namespace {

namespace fs = std::filesystem;

absl::Status Failed(std::string_view what, const fs::path& path, std::error_code error) {
  return absl::UnavailableError(
      fmt::format("cannot {} {}: {}", what, path.string(), error.message()));
}

std::error_code Move(const fs::path& from, const fs::path& to) {
  return {std::rename(from.c_str(), to.c_str()) == 0 ? 0 : errno, std::generic_category()};
}

}  // namespace

bool Exists(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(fs::symlink_status(path, ignored));
}

bool IsWithin(const fs::path& path, const fs::path& folder) {
  if (Address(path).is_remote() || Address(folder).is_remote())
    return (path / "").native().starts_with((folder / "").native());
  std::error_code ignored;
  for (fs::path above = fs::weakly_canonical(fs::absolute(path, ignored), ignored);
       above.has_relative_path(); above = above.parent_path()) {
    if (fs::equivalent(above, folder, ignored)) return true;
  }
  return false;
}

FolderChanges::~FolderChanges() {
  std::error_code ignored;
  if (!started_.empty()) fs::remove_all(started_, ignored);
  for (const fs::path& path : made_ | std::views::reverse) fs::remove(path, ignored);
  for (const auto& [home, aside] : moved_ | std::views::reverse) fs::rename(aside, home, ignored);
}

absl::Status FolderChanges::MakeFolders(const fs::path& folder) {
  fs::path partial;
  for (const fs::path& part : folder) {
    partial /= part;
    if (Exists(partial)) continue;
    std::error_code error;
    if (fs::create_directory(partial, error)) made_.push_back(partial);
    if (error) return Failed("make the folder", partial, error);
  }
  return absl::OkStatus();
}

absl::StatusOr<fs::path> FolderChanges::StartFolder(const fs::path& folder) {
  const fs::path temporary = TemporaryNameFor(folder);
  if (std::error_code error; !fs::create_directory(temporary, error))
    return Failed("make the folder", folder, error);
  return started_ = temporary;
}

absl::Status FolderChanges::MoveAside(const fs::path& path) {
  const fs::path aside = path.native() + old_suffix_;
  if (const std::error_code error = Move(path, aside)) return Failed("replace", path, error);
  moved_.emplace_back(path, aside);
  // Without a sync, a power cut could leave an old index beside new data.
  SyncFolderOf(path);
  return absl::OkStatus();
}

absl::Status FolderChanges::Commit(NewFile& file) {
  // Roll back only new files, since deleting a replacement would not restore the old file.
  const bool is_new = !Exists(file.path());
  CKPT_RETURN_IF_ERROR(file.Commit());
  if (is_new) made_.push_back(file.path());
  return absl::OkStatus();
}

absl::Status FolderChanges::CommitFolder(const fs::path& folder) {
  if (const std::error_code error = Move(started_, folder)) return Failed("write", folder, error);
  started_ = folder;
  SyncFolderOf(folder);
  return absl::OkStatus();
}

void FolderChanges::Keep() {
  started_.clear();
  made_.clear();
  std::error_code ignored;
  for (const auto& [home, aside] : std::exchange(moved_, {})) fs::remove_all(aside, ignored);
}

}  // namespace ckptscope
