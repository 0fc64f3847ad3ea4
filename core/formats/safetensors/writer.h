#pragma once

#include "core/output/array_writer.h"
#include "core/output/writer.h"

namespace ckptscope {

extern const ArrayWriter kSafetensorsWriter;

bool HoldsInSafetensors(DType dtype);
absl::Status WriteSafetensorsFile(const TensorFile& contents, NewFile& file,
                                  std::vector<std::string>& notes, const Work& work);

}  // namespace ckptscope
