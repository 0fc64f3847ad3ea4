#include "core/edit/saving.h"

#include <algorithm>
#include <random>
#include <ranges>

#include <absl/strings/escaping.h>
#include <fmt/format.h>

#include "core/base/file.h"
#include "core/base/new_file.h"
#include "core/formats/bundle_writer.h"
#include "core/formats/graph.h"

namespace ckptscope {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kIndexSuffix = ".index";

bool Exists(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(fs::symlink_status(path, ignored));
}

// The index comes first.
std::vector<fs::path> FilesWithPrefix(const fs::path& prefix) {
  const std::string name = prefix.filename();
  std::vector<fs::path> files;
  for (const fs::path& file : ListFolder(prefix.parent_path())) {
    const std::string own = file.filename();
    const std::optional<ShardName> shard = ParseShardName(own);
    const std::string stem = shard ? shard->stem : own;
    if (own == name + std::string(kIndexSuffix)) {
      files.insert(files.begin(), file);
    } else if (stem == name || stem == name + ".data" || own == name + ".meta") {
      files.push_back(file);
    }
  }
  return files;
}

// Changes to folders, which are taken back unless they are kept.
class Changes {
 public:
  Changes() = default;
  Changes(const Changes&) = delete;
  Changes& operator=(const Changes&) = delete;
  ~Changes() {
    std::error_code ignored;
    for (const fs::path& path : made_ | std::views::reverse) fs::remove(path, ignored);
    for (const auto& [home, aside] : moved_ | std::views::reverse) fs::rename(aside, home, ignored);
  }

  absl::Status MakeFolders(const fs::path& folder) {
    fs::path partial;
    for (const fs::path& part : folder) {
      partial /= part;
      if (Exists(partial)) continue;
      std::error_code error;
      fs::create_directory(partial, error);
      if (error) return Failed("make the folder", partial, error);
      made_.push_back(partial);
    }
    return absl::OkStatus();
  }

  absl::Status MoveAside(const fs::path& file) {
    const fs::path aside = fmt::format("{}.{:08x}.partial", file.string(), std::random_device()());
    std::error_code error;
    fs::rename(file, aside, error);
    if (error) return Failed("replace", file, error);
    moved_.emplace_back(file, aside);
    return absl::OkStatus();
  }

  absl::Status Commit(NewFile& file) {
    CKPT_RETURN_IF_ERROR(file.Commit());
    made_.push_back(file.path());
    return absl::OkStatus();
  }

  void Keep() {
    made_.clear();
    std::error_code ignored;
    for (const auto& [home, aside] : std::exchange(moved_, {})) fs::remove(aside, ignored);
  }

 private:
  static absl::Status Failed(std::string_view what, const fs::path& path, std::error_code error) {
    return absl::UnavailableError(
        fmt::format("cannot {} {}: {}", what, path.string(), error.message()));
  }

  std::vector<fs::path> made_;
  std::vector<std::pair<fs::path, fs::path>> moved_;
};

absl::Status CheckPrefix(const fs::path& prefix, const SaveRequest& request) {
  std::error_code ignored;
  if (!prefix.has_filename() || fs::is_directory(prefix, ignored)) {
    return absl::InvalidArgumentError(fmt::format("{} is a folder; give a prefix, such as {}",
                                                  prefix.string(),
                                                  (prefix / "model.ckpt").string()));
  }
  const std::vector<fs::path> existing = FilesWithPrefix(prefix);
  for (const fs::path& file : existing) CKPT_RETURN_IF_ERROR(CheckNotAnInput(file, request.inputs));
  if (prefix.filename() == "checkpoint")
    return absl::InvalidArgumentError("\"checkpoint\" is the name of a folder's state file");
  if (existing.empty() || request.may_replace) return absl::OkStatus();
  return absl::AlreadyExistsError(fmt::format("{} exists already", existing.front().string()));
}

absl::Status CopyInto(const fs::path& path, NewFile& copy) {
  constexpr int64_t kPiece = 1 << 20;
  CKPT_ASSIGN_OR_RETURN(const auto file, OpenFile(path));
  for (int64_t at = 0; at < file->size(); at += kPiece) {
    CKPT_ASSIGN_OR_RETURN(const std::string piece,
                          file->ReadString({at, std::min(kPiece, file->size() - at)}));
    CKPT_RETURN_IF_ERROR(copy.Append(piece));
  }
  return absl::OkStatus();
}

// The path is relative, so that the folder can move.
std::string StateNaming(const fs::path& prefix) {
  return fmt::format("model_checkpoint_path: \"{0}\"\nall_model_checkpoint_paths: \"{0}\"\n",
                     absl::CEscape(prefix.filename().native()));
}

using NewFiles = std::vector<std::unique_ptr<NewFile>>;

// In the order in which they must appear: a reader takes the index as the sign that all is there.
absl::StatusOr<NewFiles> WriteFiles(const Checkpoint& checkpoint, const SaveReport& report,
                                    const std::optional<fs::path>& meta, const Work& work) {
  const std::string& prefix = report.prefix.native();
  NewFiles files;
  if (meta) {
    CKPT_ASSIGN_OR_RETURN(files.emplace_back(), NewFile::Create(prefix + ".meta"));
    CKPT_RETURN_IF_ERROR(CopyInto(*meta, *files.back()));
  }
  CKPT_ASSIGN_OR_RETURN(files.emplace_back(), NewFile::Create(ShardPath(prefix + ".data", 0, 1)));
  NewFile& data = *files.back();
  CKPT_ASSIGN_OR_RETURN(files.emplace_back(), NewFile::Create(prefix + std::string(kIndexSuffix)));
  CKPT_RETURN_IF_ERROR(WriteBundle(checkpoint, data, *files.back(), work));
  if (report.wrote_state_file) {
    CKPT_ASSIGN_OR_RETURN(files.emplace_back(),
                          NewFile::Create(report.prefix.parent_path() / "checkpoint"));
    CKPT_RETURN_IF_ERROR(files.back()->Append(StateNaming(report.prefix)));
  }
  for (const auto& file : files) CKPT_RETURN_IF_ERROR(file->Sync());
  return files;
}

}  // namespace

absl::StatusOr<SaveReport> SaveCheckpoint(const Checkpoint& checkpoint, const SaveRequest& request,
                                          const Work& work) {
  SaveReport report{.prefix = request.prefix};
  if (report.prefix.extension() == kIndexSuffix) report.prefix.replace_extension();
  const fs::path folder = report.prefix.parent_path();

  Changes changes;
  // Only once its folders exist does a path such as "new/../run" show where it leads.
  CKPT_RETURN_IF_ERROR(changes.MakeFolders(folder));
  CKPT_RETURN_IF_ERROR(CheckPrefix(report.prefix, request));
  report.wrote_state_file = !Exists(folder / "checkpoint");
  CKPT_ASSIGN_OR_RETURN(NewFiles files, WriteFiles(checkpoint, report, request.meta, work));

  // A training job may have written here meanwhile.
  CKPT_RETURN_IF_ERROR(work.CheckNotCancelled());
  CKPT_RETURN_IF_ERROR(CheckPrefix(report.prefix, request));
  if (report.wrote_state_file && Exists(folder / "checkpoint")) {
    files.pop_back();
    report.wrote_state_file = false;
  }
  for (const fs::path& old : FilesWithPrefix(report.prefix))
    CKPT_RETURN_IF_ERROR(changes.MoveAside(old));
  for (const auto& file : files) CKPT_RETURN_IF_ERROR(changes.Commit(*file));
  changes.Keep();
  return report;
}

std::vector<fs::path> FilesOf(const Save& save) {
  std::vector<fs::path> files = FilesWithPrefix(save.prefix);
  std::ranges::copy(save.tables, std::back_inserter(files));
  std::ranges::copy(GraphFilesOf(save), std::back_inserter(files));
  files.push_back(save.prefix.parent_path() / "checkpoint");
  return files;
}

absl::Status CheckNotAnInput(const fs::path& output, std::span<const fs::path> inputs) {
  for (const fs::path& input : inputs) {
    if (std::error_code ignored; fs::equivalent(output, input, ignored)) {
      return absl::InvalidArgumentError(
          fmt::format("{} is one of the inputs, which are never written", output.string()));
    }
  }
  return absl::OkStatus();
}

}  // namespace ckptscope
