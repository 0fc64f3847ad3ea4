#include "core/formats/tensorflow/saving/save_bundle.h"

#include <algorithm>

#include <fmt/format.h>

#include "core/base/status.h"
#include "core/base/text.h"
#include "core/formats/tensorflow/bundle/writer.h"
#include "core/formats/tensorflow/files/saves.h"
#include "core/formats/tensorflow/files/state_file.h"
#include "core/formats/tensorflow/format.h"
#include "core/model/locate.h"
#include "core/output/array_writer.h"

namespace ckptscope {
namespace {

namespace fs = std::filesystem;

absl::StatusOr<Output::Paths> FilesReplacedBy(const fs::path& prefix) {
  if (!prefix.has_filename() || IsFolder(prefix))
    return absl::InvalidArgumentError(fmt::format("{} is a folder; give a prefix, such as {}",
                                                  prefix.string(),
                                                  (prefix / "model.ckpt").string()));
  CKPT_ASSIGN_OR_RETURN(const std::vector<Address> files, FilesWithPrefix(prefix));
  Output::Paths paths(files.size());
  std::ranges::transform(files, paths.begin(), &Address::path);
  return paths;
}

absl::Status CheckPrefix(const fs::path& prefix, const Output::Paths& existing, bool may_replace) {
  if (const ArrayWriter* other = ArrayWriterFor(prefix);
      other != nullptr && prefix.extension() == other->suffix)
    return absl::InvalidArgumentError(prefix.string() +
                                      " would be a TensorFlow checkpoint; give it another name");
  if (prefix.filename() == kStateFileName)
    return absl::InvalidArgumentError("\"checkpoint\" is the name of a folder's state file");
  if (existing.empty()) return absl::OkStatus();

  // A file named exactly like the prefix is a checkpoint only if it is V1. Otherwise, saving as
  // "x.data" would replace the shards of x.
  CKPT_ASSIGN_OR_RETURN(const std::vector<Save> saves,
                        SavesIn(TensorFlowFormat(), prefix.parent_path()));
  const auto is_v1 = [&](const Save& save) {
    return save.address.name() == prefix.filename() && !IsBundle(save);
  };
  for (const fs::path& file : existing) {
    const std::optional<ShardName> shard = ParseShardName(file.filename().native());
    if ((shard ? shard->stem : file.filename().native()) == prefix.filename() &&
        std::ranges::none_of(saves, is_v1))
      return absl::InvalidArgumentError(file.string() +
                                        " is in the way, and is not a checkpoint of that name");
  }
  return may_replace ? absl::OkStatus()
                     : absl::AlreadyExistsError(existing.front().string() + " exists already");
}

}  // namespace

absl::StatusOr<Saved> SaveBundle(const Checkpoint& checkpoint, const SaveRequest& request,
                                 const Address& meta, const Work& work) {
  CKPT_RETURN_IF_ERROR(CheckWritable(checkpoint));
  Output output = OutputOfCheckpoint(checkpoint, request, work);
  if (output.path.extension() == kIndexSuffix) output.path.replace_extension();
  const fs::path& prefix = output.path;
  bool wrote_state_file = false;
  output.find_replaced = [&] { return FilesReplacedBy(prefix); };
  output.check_destination = [&](const Output::Paths& existing) {
    return CheckPrefix(prefix, existing, request.may_replace);
  };
  output.write = [&](OutputFiles& files) {
    if (!meta.empty()) CKPT_RETURN_IF_ERROR(files.Copy(meta, prefix.native() + ".meta", work));
    CKPT_RETURN_IF_ERROR(AddBundleFiles(checkpoint, prefix, request.shard_bytes, files, work));
    // Changing a folder's own state file would redirect a live run.
    return files.AddUnlessPresent(prefix.parent_path() / kStateFileName,
                                  StateText({.listed_names = {prefix.filename()}}),
                                  wrote_state_file);
  };
  CKPT_RETURN_IF_ERROR(WriteOutput(output, work));

  Saved saved{.path = prefix, .is_beside_other_state = !wrote_state_file};
  if (!wrote_state_file)
    saved.notes.emplace_back(
        "The folder's own \"checkpoint\" file is unchanged, so a run there resumes from the save "
        "that it names.");
  return saved;
}

absl::Status AddBundleFiles(const Checkpoint& checkpoint, const std::string& prefix,
                            int64_t shard_bytes, OutputFiles& files, const Work& work) {
  std::vector<TensorId> all;
  while (all.size() < checkpoint.tensors().size()) all.push_back(TensorAt(all.size()));
  std::vector<std::vector<TensorId>> runs = CutIntoShards(checkpoint, all, shard_bytes);
  std::vector<BundleShard> shards;
  for (int i = 0; i < std::ssize(runs); ++i) {
    CKPT_ASSIGN_OR_RETURN(NewFile * data, files.Create(ShardPath(prefix + ".data", i,
                                                                 static_cast<int>(runs.size()))));
    shards.push_back({data, std::move(runs[i])});
  }
  CKPT_ASSIGN_OR_RETURN(NewFile * index, files.Create(prefix + std::string(kIndexSuffix)));
  return WriteBundle(checkpoint, shards, *index, work);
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
