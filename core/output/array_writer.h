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
  // For a table's values, and for its other columns.
  std::optional<TensorId> ids;
  bool is_side_column = false;

  const TensorInfo& info() const { return checkpoint->tensor(tensor); }
};

// All that the export needs to know of a file format.
struct ArrayWriter {
  const char* title;
  const char* suffix;
  // The dtype that holds every value of `dtype` exactly; none if the format has no such.
  std::optional<DType> (*dtype_for)(DType dtype);
  // A name that is safe in the format.
  std::string (*name_for)(const std::string& name);
  absl::Status (*write)(std::span<const Array> arrays, NewFile& file, const Work& work);
  // A table is then one array, with an id in front of each row.
  bool takes_ids_inline = false;
};

// From every format, in the order of the table.
std::vector<const ArrayWriter*> ArrayWriters();
// ".safetensors, .npz, .npy or .csv".
std::string ArraySuffixes();
// By the path's suffix. Null if there is none.
const ArrayWriter* ArrayWriterFor(const std::filesystem::path& path);

// What NumPy and safetensors both make of quantized, 4-bit and unusual 8-bit types.
DType PlainDType(DType dtype);

// An array's elements as little-endian bytes of its written dtype, a batch at a time.
class ArrayStream {
 public:
  // Strings are padded with zeros to `string_width`.
  ArrayStream(const Array& array, const Work& work, int64_t string_width = 0)
      : array_(&array),
        reader_(*array.checkpoint, array.tensor),
        work_(&work),
        string_width_(string_width) {}

  // Empty at the end. It fails if what it has given does not match the checksums.
  absl::StatusOr<std::string> Next();

 private:
  const Array* array_;
  CheckedReader reader_;
  const Work* work_;
  int64_t string_width_;
};

absl::Status AppendAll(ArrayStream stream, NewFile& file);

}  // namespace ckptscope
