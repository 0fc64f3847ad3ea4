#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <absl/functional/function_ref.h>
#include <absl/status/statusor.h>

#include "core/storage/file.h"
#include "core/storage/new_file.h"

namespace ckptscope {

// Writes a zip file whose members are stored, with their data at multiples of 64 bytes. PyTorch
// maps such files into memory, and libzip cannot align a member.
class ZipWriter {
 public:
  explicit ZipWriter(NewFile& file) : file_(file) {}

  // `write` appends exactly `size` bytes to the file, and returns their CRC-32.
  absl::Status Add(std::string_view name, int64_t size,
                   absl::FunctionRef<absl::StatusOr<uint32_t>()> write);
  absl::Status Add(std::string_view name, std::string_view bytes);
  // Fails if the bytes do not have `crc`.
  absl::Status Add(std::string_view name, const File& source, std::optional<uint32_t> crc,
                   const Work& work);
  absl::Status Finish();

 private:
  NewFile& file_;
  std::string directory_;
  int64_t count_ = 0;
};

}  // namespace ckptscope
