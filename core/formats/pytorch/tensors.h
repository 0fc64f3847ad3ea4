#pragma once

#include <optional>

#include "core/formats/pytorch/pickle.h"
#include "core/model/folders/strided.h"

namespace ckptscope {

// What the calls in a pickle mean, where they rebuild a tensor.

// A storage as its persistent id describes it.
struct StorageId {
  std::string key;
  DType dtype = DType::kInvalid;
  int64_t bytes = 0;
  int64_t first = 0;  // The element at which a legacy view of the storage starts.
};
std::optional<StorageId> StorageIdOf(const Pickle& pickle, const Pickle::Node& node);

struct PickledTensor {
  DType dtype = DType::kInvalid;
  StridedArray array;   // For float4, in bytes.
  std::string storage;  // Its key.
  // For a NumPy array, the node that holds its bytes, and whether they are spelled as UTF-8.
  const Pickle::Node* bytes = nullptr;
  bool are_bytes_text = false;
  bool is_big_endian = false;
  bool is_conjugated = false;
  bool is_negated = false;
  std::optional<bool> trainable;
};

// None if the node is no dense tensor or numeric array.
std::optional<PickledTensor> TensorOf(const Pickle& pickle, const Pickle::Node& node);
std::string BytesOfArray(const PickledTensor& tensor);

// For a global such as "torch.float32".
DType DTypeOfGlobal(std::string_view global);
// A tuple, a list or a torch.Size of integers.
std::optional<Shape> SizesIn(const Pickle& pickle, const Pickle::Node& node);
// Whether loading it runs only code that PyTorch or NumPy use to rebuild data.
bool IsKnownGlobal(std::string_view global);

// "FloatStorage" and "f4". They are empty if the dtype has none.
std::string StorageClassOf(DType dtype);
std::string NumpyCodeOf(DType dtype);

}  // namespace ckptscope
