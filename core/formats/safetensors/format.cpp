#include "core/formats/safetensors/format.h"

#include "core/formats/safetensors/describe.h"
#include "core/formats/safetensors/header.h"
#include "core/formats/safetensors/locate.h"
#include "core/formats/safetensors/reader.h"
#include "core/formats/safetensors/saves.h"
#include "core/formats/safetensors/writer.h"
#include "core/model/names/dotted_names.h"

namespace ckptscope {

const Format& SafetensorsFormat() {
  static constexpr auto kPatterns =
      std::to_array<std::string_view>({"*.safetensors", "*.safetensors.index*.json"});
  static const Format kFormat{
      .title = "safetensors",
      .file_patterns = kPatterns,
      .recognizes = [](std::string_view /*name*/,
                       std::string_view head) { return StartsLikeSafetensors(head); },
      .find = FindSafetensors,
      .saves_among = SafetensorsSavesAmong,
      .open = OpenSafetensors,
      .describe = DescribeSafetensors,
      .path_of = PathOfDottedName,
      .check = CheckModelConfig,
      .array_writers = {&kSafetensorsWriter}};
  return kFormat;
}

}  // namespace ckptscope
