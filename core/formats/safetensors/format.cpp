#include "core/formats/safetensors/format.h"

#include "core/formats/safetensors/header.h"
#include "core/formats/safetensors/reader.h"
#include "core/formats/safetensors/writer.h"
#include "core/model/folders/model_format.h"
#include "core/output/model_files.h"

namespace ckptscope {
namespace {

constexpr auto kSafetensorsWeights = std::to_array<std::string_view>(
    {"model.safetensors", "model.safetensors.index.json", "adapter_model.safetensors",
     "diffusion_pytorch_model.safetensors", "diffusion_pytorch_model.safetensors.index.json"});
constexpr ModelLayout kSafetensorsLayout{.format = SafetensorsFormat,
                                         .suffix = ".safetensors",
                                         .weights_names = kSafetensorsWeights,
                                         .open_file = OpenSafetensorsFile};

constexpr Writer kSafetensorsModelWriter{.name = "safetensors",
                                         .suffixes = {&kSafetensorsLayout.suffix, 1},
                                         .has_unmistakable_suffix = true,
                                         .holds = HoldsInSafetensors,
                                         .save =
                                             [](const std::shared_ptr<const Checkpoint>& checkpoint,
                                                const SaveRequest& request, const Work& work) {
                                               return SaveModelFiles(kSafetensorsLayout,
                                                                     *checkpoint, request, work);
                                             },
                                         .write_file = WriteSafetensorsFile};

}  // namespace

const Format& SafetensorsFormat() {
  static constexpr auto kPatterns =
      std::to_array<std::string_view>({"*.safetensors", "*.safetensors.index*.json"});
  static const Format kFormat = WithModelLayout<kSafetensorsLayout>(
      {.title = "safetensors",
       .file_patterns = kPatterns,
       .recognizes = [](std::string_view /*name*/,
                        std::string_view head) { return StartsLikeSafetensors(head); },
       .array_writers = {&kSafetensorsWriter},
       .writer = &kSafetensorsModelWriter});
  return kFormat;
}

}  // namespace ckptscope
