#include "core/storage/file.h"

#include <cstring>

#include <fmt/format.h>

#include "core/base/large_arrays.h"

namespace ckptscope {
namespace {

class StringFile final : public File {
 public:
  StringFile(std::string path, std::string bytes)
      : File(std::move(path), std::ssize(bytes)), bytes_(std::move(bytes)) {}

  absl::Status ReadAt(int64_t offset, std::span<std::byte> out) const override {
    const ByteRange wanted{offset, std::ssize(out)};
    if (!wanted.FitsIn(size())) return EndsEarly(wanted);
    if (!out.empty()) std::memcpy(out.data(), bytes_.data() + offset, out.size());
    return absl::OkStatus();
  }

 private:
  std::string bytes_;
};

}  // namespace

absl::StatusOr<std::string> File::ReadString(ByteRange range) const {
  if (!range.FitsIn(size_)) return EndsEarly(range);
  std::string bytes;
  ReserveLarge(bytes, range.size);
  bytes.resize(range.size);
  CKPT_RETURN_IF_ERROR(ReadAt(range.offset, std::as_writable_bytes(std::span(bytes))));
  return bytes;
}

absl::Status File::EndsEarly(ByteRange wanted) const {
  return FaultError(Fault::kTruncated,
                    fmt::format("{} ends at byte {}, but {} bytes are needed at byte {}", path_,
                                size_, wanted.size, wanted.offset));
}

std::shared_ptr<const File> MemoryFile(std::string path, std::string bytes) {
  return std::make_shared<const StringFile>(std::move(path), std::move(bytes));
}

absl::Status CheckNotLfsPointer(const File& file) {
  constexpr int64_t kLargestPointer = 1024;
  if (file.size() > kLargestPointer) return absl::OkStatus();
  CKPT_ASSIGN_OR_RETURN(const std::string text, file.ReadString({0, file.size()}));
  if (!text.starts_with("version https://git-lfs")) return absl::OkStatus();
  return FaultError(Fault::kLfsPointer,
                    fmt::format("{} is a Git LFS pointer, not the file itself; fetch it with "
                                "\"git lfs pull\"",
                                file.path()));
}

}  // namespace ckptscope
