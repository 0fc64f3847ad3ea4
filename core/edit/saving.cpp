#include "core/edit/saving.h"

#include <algorithm>

#include <fmt/format.h>

#include "core/analysis/scan.h"
#include "core/formats/bundle_writer.h"
#include "core/formats/graph.h"
#include "core/formats/state_file.h"
#include "core/storage/folder_changes.h"
#include "core/storage/overwrite_check.h"

namespace ckptscope {
namespace {

namespace fs = std::filesystem;

absl::Status CheckPrefix(const fs::path& prefix, const SaveRequest& request) {
  std::error_code ignored;
  if (!prefix.has_filename() || fs::is_directory(prefix, ignored)) {
    return absl::InvalidArgumentError(fmt::format("{} is a folder; give a prefix, such as {}",
                                                  prefix.string(),
                                                  (prefix / "model.ckpt").string()));
  }
  const std::vector<fs::path> existing = FilesWithPrefix(prefix);
  for (const fs::path& file : existing) CKPT_RETURN_IF_ERROR(CheckNotAnInput(file, request.inputs));
  if (std::ranges::count(std::array{".safetensors", ".npz", ".npy", ".csv"}, prefix.extension()) >
      0)
    return absl::InvalidArgumentError(
        prefix.string() + " would be a TensorFlow checkpoint; for that format, export it");
  if (prefix.filename() == "checkpoint")
    return absl::InvalidArgumentError("\"checkpoint\" is the name of a folder's state file");
  // A file with the very name is a checkpoint only if it is V1; "x.data" would take x's shards.
  const std::vector<Save> saves = SavesIn(prefix.parent_path());
  const auto is_v1 = [&](const Save& save) {
    return save.prefix.filename() == prefix.filename() && !save.IsBundle();
  };
  for (const fs::path& file : existing) {
    const std::optional<ShardName> shard = ParseShardName(file.filename().native());
    if ((shard ? shard->stem : file.filename().native()) == prefix.filename() &&
        std::ranges::none_of(saves, is_v1))
      return absl::InvalidArgumentError(file.string() +
                                        " is in the way, and is no checkpoint of that name");
  }
  if (existing.empty() || request.may_replace) return absl::OkStatus();
  return absl::AlreadyExistsError(fmt::format("{} exists already", existing.front().string()));
}

// A computed tensor gets a fresh checksum, so what it is made from must be sound.
absl::Status VerifyAllInputs(const Checkpoint& checkpoint, const Work& work) {
  std::vector<TensorId> tensors;
  for (const TensorInfo& tensor : checkpoint.tensors()) {
    work.Expect(tensor.bytes);
    tensors.push_back(TensorAt(tensors.size()));
  }
  return VerifyInputs(checkpoint, tensors, work);
}

using NewFiles = std::vector<std::unique_ptr<NewFile>>;

// In the order in which they must appear: a reader takes the index as the sign that all is there.
absl::StatusOr<NewFiles> WriteFiles(const Checkpoint& checkpoint, const SaveReport& report,
                                    const std::optional<fs::path>& meta, const Work& work) {
  const std::string& prefix = report.prefix.native();
  NewFiles files;
  if (meta) {
    CKPT_ASSIGN_OR_RETURN(files.emplace_back(), NewFile::Create(prefix + ".meta"));
    CKPT_RETURN_IF_ERROR(files.back()->AppendFile(*meta, work));
  }
  CKPT_ASSIGN_OR_RETURN(files.emplace_back(), NewFile::Create(ShardPath(prefix + ".data", 0, 1)));
  NewFile& data = *files.back();
  CKPT_ASSIGN_OR_RETURN(files.emplace_back(), NewFile::Create(prefix + std::string(kIndexSuffix)));
  CKPT_RETURN_IF_ERROR(WriteBundle(checkpoint, data, *files.back(), work));
  if (report.wrote_state_file) {
    CKPT_ASSIGN_OR_RETURN(files.emplace_back(),
                          NewFile::Create(report.prefix.parent_path() / "checkpoint"));
    CKPT_RETURN_IF_ERROR(
        files.back()->Append(StateText({.listed_names = {report.prefix.filename()}})));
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

  CKPT_RETURN_IF_ERROR(CheckWritable(checkpoint));
  FolderChanges changes;
  // Only once its folders exist does a path such as "new/../run" show where it leads.
  CKPT_RETURN_IF_ERROR(changes.MakeFolders(folder));
  CKPT_RETURN_IF_ERROR(CheckPrefix(report.prefix, request));
  report.wrote_state_file = request.may_write_state_file && !Exists(folder / "checkpoint");
  // Inputs are read once to be verified and once more to compute from.
  std::vector<fs::path> read_twice(request.inputs.begin(), request.inputs.end());
  std::erase_if(read_twice, [](const fs::path& file) { return file.filename() == "checkpoint"; });
  const OverwriteCheck overwrites(read_twice);
  CKPT_RETURN_IF_ERROR(VerifyAllInputs(checkpoint, work));
  CKPT_ASSIGN_OR_RETURN(NewFiles files, WriteFiles(checkpoint, report, request.meta, work));

  // A training job, or another edit, may have written here meanwhile.
  CKPT_RETURN_IF_ERROR(changes.Lock(folder, work));
  CKPT_RETURN_IF_ERROR(overwrites.CheckNoneSince());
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

std::optional<std::string> NoteOnPatternInPath(const fs::path& prefix) {
  std::error_code ignored;
  const std::string path = fs::absolute(prefix, ignored);
  if (path.find_first_of("[*?") == std::string::npos) return std::nullopt;
  return fmt::format(
      "TensorFlow reads {} as a pattern of file names and will not find it. Move it to a path "
      "without [, * or ?.",
      Quoted(path));
}

}  // namespace ckptscope
