#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/model/save.h"
#include "core/storage/storage.h"
#include "core/tensor/checkpoint.h"

namespace ckptscope {

constexpr std::string_view kIndexSuffix = ".index";
constexpr std::string_view kStateFileName = "checkpoint";

// Files are recognised by their content. A broken file is recognised by its name and the files
// beside it, so that opening it can report what is wrong.
absl::StatusOr<std::vector<Save>> TensorFlowSavesAmong(std::span<const Entry> entries,
                                                       const Work& work);
// `indexes` is one .index file, or the shards of a V1 checkpoint.
Save TensorFlowSave(const Address& prefix, std::vector<Address> indexes);
Save SaveOfGraphAlone(const Address& graph);
// A V2 checkpoint, rather than V1 or a graph alone.
bool IsBundle(const Save& save);
// The path to give TensorFlow in place of `prefix`. TensorFlow opens V1 shards by a pattern.
std::string WithShardPattern(const Save& save, const std::string& prefix);

// The index, data and .meta files that have this prefix. The index comes first.
absl::StatusOr<std::vector<Address>> FilesWithPrefix(const Address& prefix);

absl::StatusOr<std::shared_ptr<const Checkpoint>> OpenTensorFlowSave(const Save& save,
                                                                     const Work& work);

// The parts of "model.data-00001-of-00004". TensorFlow's pattern "-?????-of-00004" parses too.
struct ShardName {
  std::string stem;
  int count = 0;
};
std::optional<ShardName> ParseShardName(std::string_view name);
std::string ShardPath(std::string_view stem, int shard, int count);

// An index, or a V1 file.
bool IsSortedFile(const Address& path);

}  // namespace ckptscope
