#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "core/storage/file.h"
#include "core/tensor/checkpoint.h"

namespace ckptscope {

// The values of one slice of a V1 checkpoint. They are a repeated field of a protobuf message,
// which is streamed here because parsing it would hold the whole tensor in memory.
class V1Values {
 public:
  // `record` is the value in the file that holds the slice. Fails unless it has `count` elements.
  static absl::StatusOr<V1Values> Scan(std::shared_ptr<const File> file, ByteRange record,
                                       DType dtype, int64_t count);

  absl::Status ReadElements(int64_t first, std::span<std::byte> out) const;
  absl::StatusOr<std::vector<StringValue>> ReadStrings(Extent elements, int64_t max_bytes) const;

 private:
  class Reader;

  // A position to start reading from, recorded for every kMarkInterval-th value.
  struct Mark {
    int64_t position;
    int64_t packed_end;
  };
  static constexpr int64_t kMarkInterval = 4096;

  Reader ReaderAt(int64_t value) const;

  std::shared_ptr<const File> file_;
  DType dtype_ = DType::kInvalid;
  ByteRange message_;
  std::optional<int64_t> array_offset_;  // Set if the values are stored as a plain array.
  std::vector<Mark> marks_;
};

}  // namespace ckptscope
