#include "core/storage/zip_writer.h"

#include <algorithm>
#include <initializer_list>
#include <utility>

#include <fmt/format.h>

#include "core/base/checksum.h"
#include "core/base/scratch_bytes.h"
#include "core/base/status.h"
#include "core/base/text.h"
#include "core/storage/remote/download_plan.h"
#include "core/storage/zip_archive.h"

namespace ckptscope {
namespace {

constexpr int64_t kNeedsZip64 = 0xffffffff;

// Little-endian fields, each given by its width and its value.
std::string ZipFields(std::initializer_list<std::pair<int, int64_t>> fields) {
  std::string bytes;
  for (const auto& [width, value] : fields)
    bytes.append(reinterpret_cast<const char*>(&value), width);
  return bytes;
}

// What a member's local header and its entry in the directory share.
std::string SharedZipFields(std::string_view name, int64_t size, uint32_t crc, bool is_large,
                            int64_t extra_size) {
  constexpr int kNamesAreUtf8 = 0x800;
  constexpr int kFirstDayOf1980 = 0x21;
  const int64_t stated = is_large ? kNeedsZip64 : size;
  return ZipFields({{2, is_large ? 45 : 20},
                    {2, kNamesAreUtf8},
                    {4, 0},
                    {2, kFirstDayOf1980},
                    {4, crc},
                    {4, stated},
                    {4, stated},
                    {2, std::ssize(name)},
                    {2, extra_size}});
}

}  // namespace

absl::Status ZipWriter::Add(std::string_view name, int64_t size,
                            absl::FunctionRef<absl::StatusOr<uint32_t>()> write) {
  constexpr int64_t kHeaderSize = 30;
  constexpr int64_t kCrcOffset = 14;
  if (name.size() > UINT16_MAX)
    return absl::OutOfRangeError(Quoted(name) + " is too long a name for a zip file");
  const int64_t start = file_.size();
  const bool is_large = size >= kNeedsZip64 || start >= kNeedsZip64;
  std::string extra = is_large ? ZipFields({{2, 1}, {2, 16}, {8, size}, {8, size}}) : "";
  const int64_t padding = -(start + kHeaderSize + std::ssize(name) + std::ssize(extra) + 4) & 63;
  extra += "FB" + ZipFields({{2, padding}}) + std::string(padding, 'Z');
  CKPT_RETURN_IF_ERROR(file_.Append(fmt::format(
      "PK\3\4{}{}{}", SharedZipFields(name, size, 0, is_large, std::ssize(extra)), name, extra)));

  const int64_t end = file_.size() + size;
  CKPT_ASSIGN_OR_RETURN(const uint32_t crc, write());
  if (file_.size() != end)
    return absl::InternalError(fmt::format("{} in {} did not get its announced size", Quoted(name),
                                           file_.path().string()));
  extra = is_large ? ZipFields({{2, 1}, {2, 24}, {8, size}, {8, size}, {8, start}}) : "";
  directory_ +=
      fmt::format("PK\1\2{}{}{}{}{}", ZipFields({{2, 45}}),
                  SharedZipFields(name, size, crc, is_large, std::ssize(extra)),
                  ZipFields({{6, 0}, {4, 0}, {4, is_large ? kNeedsZip64 : start}}), name, extra);
  ++count_;
  return file_.Overwrite(start + kCrcOffset, ZipFields({{4, crc}}));
}

absl::Status ZipWriter::Add(std::string_view name, std::string_view bytes) {
  return Add(name, *MemoryFile("", std::string(bytes)), std::nullopt, {});
}

absl::Status ZipWriter::Add(std::string_view name, const File& source, std::optional<uint32_t> crc,
                            const Work& work) {
  return Add(name, source.size(), [&]() -> absl::StatusOr<uint32_t> {
    constexpr int64_t kPiece = 256 << 10;
    const auto plan = DownloadPlan::OfWhole(source);
    Checksum read;
    for (int64_t at = 0; at < source.size(); at += kPiece) {
      CKPT_RETURN_IF_ERROR(work.CheckNotCancelled());
      ScratchBytes piece(std::min(kPiece, source.size() - at));
      CKPT_RETURN_IF_ERROR(source.ReadAt(at, piece.bytes()));
      read.Add(ChecksumKind::kCrc32, piece.bytes());
      CKPT_RETURN_IF_ERROR(file_.Append(piece.text()));
      work.Advance(std::ssize(piece.text()));
    }
    if (crc && crc != read.value()) return WrongCrc32(source);
    if (!crc) CKPT_RETURN_IF_ERROR(source.CheckUnchanged());
    return read.value();
  });
}

absl::Status ZipWriter::Finish() {
  const int64_t start = file_.size();
  const int64_t size = std::ssize(directory_);
  if (count_ >= UINT16_MAX || start + size >= kNeedsZip64) {
    directory_ +=
        "PK\6\6" +
        ZipFields(
            {{8, 44}, {2, 45}, {2, 45}, {8, 0}, {8, count_}, {8, count_}, {8, size}, {8, start}});
    directory_ += "PK\6\7" + ZipFields({{4, 0}, {8, start + size}, {4, 1}});
  }
  const int64_t count = std::min<int64_t>(count_, UINT16_MAX);
  return file_.Append(directory_ + "PK\5\6" +
                      ZipFields({{4, 0},
                                 {2, count},
                                 {2, count},
                                 {4, std::min(size, kNeedsZip64)},
                                 {4, std::min(start, kNeedsZip64)},
                                 {2, 0}}));
}

}  // namespace ckptscope
