#include "core/formats/formats.h"

#include <vector>

#include "core/formats/csv/format.h"
#include "core/formats/gguf/format.h"
#include "core/formats/keras/format.h"
#include "core/formats/numpy/format.h"
#include "core/formats/pytorch/format.h"
#include "core/formats/safetensors/format.h"
#include "core/formats/summary/format.h"
#include "core/formats/tensorflow/format.h"
#include "core/formats/tensorflow/graph/frozen_graph.h"
#include "core/formats/unsupported/format.h"

namespace ckptscope {

Formats AllFormats() {
  static const std::vector<const Format*> kFormats = [] {
    // A folder that holds several formats opens as the first of them.
    std::vector<const Format*> formats = {
        &TensorFlowFormat(),  &SafetensorsFormat(), &PyTorchFormat(), &KerasFormat(), &GgufFormat(),
        &FrozenGraphFormat(), &SummaryFormat(),     &NumPyFormat(),   &CsvFormat()};
    for (const Format& format : UnsupportedFormats()) formats.push_back(&format);
    return formats;
  }();
  return kFormats;
}

}  // namespace ckptscope
