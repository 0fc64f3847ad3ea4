#pragma once

#include <array>
#include <span>
#include <vector>

#include "core/base/work.h"
#include "core/model/save.h"
#include "core/storage/storage.h"

namespace ckptscope {

// A save is one file, a set of shards, or the folder of a model. Its address is the file, the
// shards' index (without one, the first shard) or the folder.

constexpr std::string_view kSafetensorsSuffix = ".safetensors";

// The files beside a model's weights that are read to describe it.
constexpr std::array<std::string_view, 2> kModelConfigNames = {"config.json",
                                                               "adapter_config.json"};

absl::StatusOr<std::vector<Save>> SafetensorsSavesAmong(std::span<const Entry> entries,
                                                        const Work& work);

// A file, an index or a shard, without listing its folder.
Save SafetensorsFileSave(const Address& file, const Work& work);

// None unless the folder has weights under a name that transformers, peft or diffusers loads.
absl::StatusOr<std::optional<Save>> ModelFolderSave(const Address& folder, const Work& work);

// Whether config.json and trainer_state.json in its folder describe this save.
bool IsModelsWeights(const Save& save);

// The shards of a save whose index cannot be read.
std::vector<Address> ShardsFoundByName(const Save& save);

}  // namespace ckptscope
