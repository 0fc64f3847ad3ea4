#pragma once

#include <array>

#include "core/model/format.h"
#include "core/storage/storage.h"

namespace ckptscope {

// The files that Hugging Face's libraries write are laid out alike in safetensors and in PyTorch. A
// save is one file, a set of shards, or the folder of a model. Its address is the file, the shards'
// index (without one, the first shard) or the folder.
struct ModelLayout {
  const Format& (*format)();
  std::string_view suffix;  // Of shards, and within the name of their index.
  std::span<const std::string_view> weights_names;  // In the order in which the libraries look.
  // The saves among files that are neither shards nor indexes. With `is_named`, the user gave the
  // one file. If this is null, those with the suffix are saves.
  std::vector<Save> (*single_files)(std::span<const Entry> files, bool is_named,
                                    const Work&) = nullptr;
  absl::StatusOr<std::shared_ptr<const Checkpoint>> (*open_file)(const Address&, const Work&);

  bool IsIndexName(std::string_view name) const;
};

// The files beside a model's weights that are read to describe it.
constexpr std::array<std::string_view, 2> kModelConfigNames = {"config.json",
                                                               "adapter_config.json"};

absl::StatusOr<std::vector<Save>> ModelSavesAmong(const ModelLayout& layout,
                                                  std::span<const Entry> entries, const Work& work);
// A file, an index or a shard, without listing its folder.
Save ModelFileSave(const ModelLayout& layout, const Address& file, const Work& work);
// None unless the folder has weights under a name that transformers, peft or diffusers loads.
absl::StatusOr<std::optional<Save>> ModelFolderSave(const ModelLayout& layout,
                                                    const Address& folder, const Work& work);
// Whether config.json and trainer_state.json in its folder describe this save.
bool IsModelsWeights(const ModelLayout& layout, const Save& save);
// Such as optimizer.pt. In a model's folder, these are part of the save.
bool IsSideFile(const Address& file);

}  // namespace ckptscope
