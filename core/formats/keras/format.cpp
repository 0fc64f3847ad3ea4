#include "core/formats/keras/format.h"

#include <fmt/format.h>

#include "core/base/numbers.h"
#include "core/base/status.h"
#include "core/base/text.h"
#include "core/findings/checks.h"
#include "core/formats/keras/layouts.h"
#include "core/formats/keras/reader.h"
#include "core/formats/keras/saves.h"
#include "core/formats/keras/saving/edit_rules.h"
#include "core/formats/keras/saving/layer_names.h"
#include "core/formats/keras/saving/writer.h"
#include "core/model/folders/combined.h"
#include "core/storage/zip_archive.h"

namespace ckptscope {
namespace {

using OpenedKeras = absl::StatusOr<std::shared_ptr<const Checkpoint>>;

OpenedKeras OpenKerasShard(const Address& map, const std::string& name, const Work& work) {
  if (!IsPlainFileName(name))
    return FaultError(Fault::kMissingShard,
                      fmt::format("{} names the shard {}, which is not a file beside it",
                                  map.text(), Quoted(name)));
  CKPT_ASSIGN_OR_RETURN(auto file, OpenPartOfSave(map.parent() / name, work));
  return OpenHdf5Weights(std::move(file), {.format = "Keras weights, 1 shard"}, {}, work);
}

OpenedKeras OpenKerasShards(const Address& map, const Work& work) {
  CKPT_ASSIGN_OR_RETURN(const std::vector<std::string> names, ReadKerasShardMap(map, work));
  std::vector<SavePart> parts;
  parts.reserve(names.size());
  for (const std::string& name : names)
    parts.push_back({map.parent() / name, OpenKerasShard(map, name, work)});
  CKPT_RETURN_IF_ERROR(work.CheckNotCancelled());
  return CombineParts("Keras weights, " + Counted(std::ssize(names), "shard"), std::move(parts));
}

OpenedKeras OpenKeras(const Save& save, const Work& work) {
  CKPT_ASSIGN_OR_RETURN(auto file, OpenPartOfSave(save.indexes.front(), work));
  if (save.address != save.indexes.front()) {
    Listing listing{.format = "Keras folder"};
    if (const auto metadata = OpenFile(save.address / "metadata.json", work); metadata.ok())
      listing.metadata = ReadKerasMetadata(**metadata);
    KerasContents contents;
    contents.config = OpenFile(save.address / "config.json", work).value_or(nullptr);
    return OpenHdf5Weights(std::move(file), std::move(listing), std::move(contents), work);
  }
  if (save.address.name().ends_with(kKerasShardMap)) return OpenKerasShards(save.address, work);
  CKPT_ASSIGN_OR_RETURN(const std::string head,
                        file->ReadString({0, std::min<int64_t>(4, file->size())}));
  if (StartsLikeZip(head)) return OpenKerasZip(file, work);
  return OpenHdf5Weights(std::move(file), {.format = "Keras HDF5"}, {}, work);
}

absl::Status ReadKerasConfig(const KerasContents& contents, KerasConfig& config) {
  CKPT_ASSIGN_OR_RETURN(const std::string model, ModelConfigOf(contents));
  if (contents.config || !model.empty()) CKPT_RETURN_IF_ERROR(config.Read(model));
  const std::string training = contents.TextOf("", "training_config");
  return training.empty() ? absl::OkStatus() : config.Read(training);
}

Description DescribeKeras(const Save& save, const Checkpoint& checkpoint,
                          const std::shared_ptr<const FormatData>& /*edited*/) {
  const KerasContents contents = KerasContentsOf(checkpoint);
  KerasConfig config;
  const absl::Status read = ReadKerasConfig(contents, config);
  Description description = HasLegacyLayout(contents)
                                ? DescribeLegacyLayout(checkpoint, contents, config)
                                : DescribeNumberedLayout(checkpoint, contents, config);
  description.has_partial_names = true;
  if (!contents.members.empty())
    description.note_on_checksums =
        "The archive has one checksum for all its weights. A mismatch is listed among the "
        "findings.";
  if (!read.ok()) description.problems.push_back(WithContext(read, save.address.text()));
  return description;
}

// A zip has one checksum for all the weights, so no tensor can be checked by itself.
void CheckKerasFiles(Inspection& inspection) {
  const Model& model = inspection.model;
  for (const auto& [name, file, crc] : KerasContentsOf(model.stored()).members) {
    const absl::Status status = VerifyCrc32(*file, crc, {inspection.work.stop});
    if (status.ok() || absl::IsCancelled(status)) continue;
    inspection.findings.push_back(
        {.kind = std::string(FaultName(FaultOf(status).value_or(Fault::kChecksum))),
         .subject = model.save().address.text(),
         .message = MessageOf(status),
         .advice =
             "Any value in that member may be wrong. Copy the file again, or use another save."});
  }
  ReportUnreadableGraphs(inspection);
}

}  // namespace

const Format& KerasFormat() {
  static constexpr auto kPatterns =
      std::to_array<std::string_view>({"*.keras", "*.h5", "*.hdf5", "*.weights.json"});
  static const Format kFormat{.title = "Keras",
                              .file_patterns = kPatterns,
                              .recognizes = StartsLikeKerasFile,
                              .find = FindKeras,
                              .saves_among = KerasSavesAmong,
                              .open = OpenKeras,
                              .describe = DescribeKeras,
                              .check = CheckKerasFiles,

                              .writer = &kKerasWriter,
                              .edit_rules = KerasEditRules};
  return kFormat;
}

}  // namespace ckptscope
