#include "core/output/writer.h"

namespace ckptscope {

Output OutputOfCheckpoint(const Checkpoint& checkpoint, const SaveRequest& request,
                          const Work& work) {
  Output output{.path = request.path,
                .inputs = request.inputs,
                .checkpoint = &checkpoint,
                .makes_parent_folders = true};
  for (const TensorInfo& tensor : checkpoint.tensors()) {
    work.Expect(tensor.bytes);
    output.tensors.push_back(TensorAt(output.tensors.size()));
  }
  return output;
}

}  // namespace ckptscope
