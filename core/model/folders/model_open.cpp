#include "core/model/folders/model_open.h"

#include <algorithm>

#include "core/base/parallel.h"
#include "core/base/status.h"
#include "core/base/text.h"
#include "core/model/folders/combined.h"
#include "core/model/folders/shard_index.h"

namespace ckptscope {
namespace {

std::vector<SavePart> ShardsOf(const ModelLayout& layout, const Save& save, const Work& work) {
  const Address& first = save.indexes.front();
  std::vector<SavePart> parts;
  if (!layout.IsIndexName(first.name())) {
    for (const Address& file : save.indexes) parts.push_back({file});
    return parts;
  }
  absl::StatusOr<ShardIndex> index = ReadShardIndex(first, work);
  if (index.ok()) {
    for (const Address& shard : index->shards) parts.push_back({shard});
    for (auto& [key, shard] : index->tensors) parts[shard].promised_keys.push_back(std::move(key));
    return parts;
  }
  // The shards that share the index's name still open. The index stays as a part that failed.
  parts.push_back({{}, index.status()});
  for (const Address& file : save.files) {
    if (file.text().ends_with(layout.suffix) && !IsSideFile(file)) parts.push_back({file});
  }
  return parts;
}

absl::StatusOr<std::shared_ptr<const Checkpoint>> OpenSideFile(const SavePart& part,
                                                               const Work& work) {
  for (const Format* format : KnownFormats()) {
    if (format->open_side_file != nullptr)
      return format->open_side_file(part.address, part.root, work);
  }
  return absl::UnimplementedError("no format can read " + part.address.text());
}

}  // namespace

absl::StatusOr<std::shared_ptr<const Checkpoint>> OpenModelSave(const ModelLayout& layout,
                                                                const Save& save,
                                                                const Work& work) {
  std::vector<SavePart> parts = ShardsOf(layout, save, work);
  const size_t weights = parts.size();
  std::string format(save.format->title);
  const auto shards =
      std::ranges::count_if(parts, [](const SavePart& part) { return !part.address.empty(); });
  if (shards > 1) format += ", " + Counted(shards, "shard");
  const bool is_folder = save.address == save.indexes.front().parent();
  for (const Address& file : save.files) {
    if (is_folder && IsSideFile(file))
      parts.push_back({.address = file, .root = file.path().stem()});
  }
  ParallelFor(parts.size(), [&](size_t i) {
    const Address& file = parts[i].address;
    if (!file.empty())
      parts[i].checkpoint =
          i < weights ? layout.open_file(file, work) : OpenSideFile(parts[i], work);
  });
  CKPT_RETURN_IF_ERROR(work.CheckNotCancelled());
  if (parts.size() > weights)
    format += " with " + Counted(static_cast<int64_t>(parts.size() - weights), "side file");
  return CombineParts(format, std::move(parts));
}

}  // namespace ckptscope
