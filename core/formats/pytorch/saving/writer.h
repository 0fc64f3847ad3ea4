#pragma once

#include "core/output/writer.h"

namespace ckptscope {

bool HoldsInTorch(DType dtype);

// Writes a zip file as torch.save does. It keeps the pickle of the pattern, and the storages of the
// tensors that have not changed. Without a pattern, the file holds one dict.
absl::Status WriteTorchFile(const TensorFile& contents, NewFile& file,
                            std::vector<std::string>& notes, const Work& work);

}  // namespace ckptscope
