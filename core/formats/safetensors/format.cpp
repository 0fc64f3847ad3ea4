#include "core/formats/safetensors/format.h"

#include "core/formats/safetensors/writer.h"

namespace ckptscope {

const Format& SafetensorsFormat() {
  static const Format kFormat{.title = "safetensors", .array_writers = {&kSafetensorsWriter}};
  return kFormat;
}

}  // namespace ckptscope
