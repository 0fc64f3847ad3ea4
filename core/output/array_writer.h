#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "core/base/work.h"
#include "core/storage/new_file.h"
#include "core/tensor/checkpoint.h"
#include "core/tensor/region.h"

namespace ckptscope {

struct Array {
  std::string name;
  std::shared_ptr<const Checkpoint> checkpoint;
  TensorId tensor{};
  DType written_as = DType::kInvalid;
  // `ids` is the table's id column. `is_side_column` marks any table tensor other than the values.
  std::optional<TensorId> ids;
  bool is_side_column = false;

  const TensorInfo& info() const { return checkpoint->tensor(tensor); }
};

// Everything that an export needs to know about a file format.
struct ArrayWriter {
  const char* title;
  const char* suffix;
  // The dtype that holds every value of `dtype` exactly; nullopt if the format has none.
  std::optional<DType> (*dtype_for)(DType dtype);
  // Returns a name that is safe to use in the format.
  std::string (*name_for)(const std::string& name);
  absl::Status (*write)(std::span<const Array> arrays, NewFile& file, const Work& work);
  // If true, a table is written as one array, with an id in front of each row.
  bool takes_ids_inline = false;
};

// The writers of every format, in the order of KnownFormats.
std::vector<const ArrayWriter*> ArrayWriters();
// ".safetensors, .npz, .npy or .csv".
std::string ArraySuffixes();
// Chooses a writer by the path's suffix. Returns null if none matches.
const ArrayWriter* ArrayWriterFor(const std::filesystem::path& path);

// The dtype that NumPy and safetensors both use for quantized, 4-bit and unusual 8-bit types.
DType PlainDType(DType dtype);

// Passes `sink` an array's elements as little-endian bytes of its written dtype. Strings are padded
// with zeros to `string_width`. Fails if the data read does not match the checksums.
absl::Status StreamArray(const Array& array, ByteSink sink, const Work& work,
                         int64_t string_width = 0);

}  // namespace ckptscope
