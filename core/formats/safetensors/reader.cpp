#include "core/formats/safetensors/reader.h"

#include <algorithm>

#include <fmt/format.h>

#include "core/base/large_arrays.h"
#include "core/base/text.h"
#include "core/formats/safetensors/header.h"
#include "core/model/folders/combined.h"
#include "core/model/folders/strided.h"
#include "core/model/format.h"
#include "core/storage/storage.h"

namespace ckptscope {
namespace {

class SafetensorsCheckpoint final : public Checkpoint {
 public:
  SafetensorsCheckpoint(Listing listing, std::vector<ByteRange> ranges,
                        std::shared_ptr<const File> file)
      : Checkpoint(std::move(listing)), ranges_(std::move(ranges)), file_(std::move(file)) {}

  // There is no checksum, but a change to the file would make the header's offsets wrong.
  absl::Status VerifyChecksum(SliceRef /*slice*/, const Checksum& /*read*/) const override {
    return file_->CheckUnchanged();
  }

  FileRange PlaceOf(SliceRef slice) const override {
    return {file_.get(), ranges_[IndexOf(slice.tensor)]};
  }

  absl::Status VerifyEncoded(SliceRef slice) const override { return tensor(slice.tensor).problem; }

  absl::Status ReadOpaque(SliceRef slice, ByteSink sink) const override {
    constexpr int64_t kChunk = 1 << 20;
    CKPT_RETURN_IF_ERROR(tensor(slice.tensor).problem);
    const ByteRange& range = ranges_[IndexOf(slice.tensor)];
    for (int64_t at = range.offset; at < range.end(); at += kChunk) {
      CKPT_ASSIGN_OR_RETURN(const std::string bytes,
                            file_->ReadString({at, std::min(kChunk, range.end() - at)}));
      CKPT_RETURN_IF_ERROR(sink(bytes));
    }
    return absl::OkStatus();
  }

 private:
  absl::Status DoReadElements(SliceRef slice, int64_t first, std::span<std::byte> out,
                              Checksum* /*crc*/) const override {
    const TensorInfo& info = tensor(slice.tensor);
    CKPT_RETURN_IF_ERROR(info.problem);
    if (out.empty()) return absl::OkStatus();
    const ByteRange& range = ranges_[IndexOf(slice.tensor)];
    if (info.dtype != DType::kFloat4E2M1Fn)
      return file_->ReadAt(range.offset + (first * WidthOf(info.dtype)), out);

    // Each byte holds two values, the first in its low half.
    const size_t skipped = first % 2;
    std::vector<std::byte> packed((skipped + out.size() + 1) / 2);
    CKPT_RETURN_IF_ERROR(file_->ReadAt(range.offset + (first / 2), packed));
    UnpackNibbles(packed, skipped, out);
    return absl::OkStatus();
  }

  std::vector<ByteRange> ranges_;
  // It stays open, so that it still matches its header after a training job replaces it.
  std::shared_ptr<const File> file_;
};

absl::Status CheckIsWhole(const HeaderEntry& entry, const File& file) {
  if (entry.range.size == 0 || entry.range.FitsIn(file.size())) return absl::OkStatus();
  return FaultError(
      Fault::kTruncated,
      fmt::format("{} is cut short: it ends at byte {}, but {} needs bytes {} to {}", file.path(),
                  file.size(), Quoted(entry.name), entry.range.offset, entry.range.end()));
}

}  // namespace

absl::StatusOr<std::shared_ptr<const Checkpoint>> OpenSafetensorsFile(const Address& address,
                                                                      const Work& work) {
  CKPT_ASSIGN_OR_RETURN(std::shared_ptr<const File> file, OpenPartOfSave(address, work));
  absl::StatusOr<SafetensorsHeader> header = ReadSafetensorsHeader(*file, work);
  if (!header.ok()) {
    // The file may be of another format; if so, name that format.
    CKPT_RETURN_IF_ERROR(CheckNotOfUnreadFormat(address));
    if (const Format* other = RecognizeFile(address);
        other != nullptr && other->title != "safetensors")
      return FaultError(
          Fault::kDamagedIndex,
          fmt::format("{} is in the {} format, despite its name; open that file by itself",
                      address.text(), other->title));
    return header.status();
  }
  Listing listing{.format = "safetensors",
                  .problems = std::move(header->problems),
                  .data = std::make_shared<FormatData>()};
  for (auto& [key, value] : header->metadata)
    listing.metadata.push_back({std::move(key), std::move(value)});
  std::vector<ByteRange> ranges;
  ranges.reserve(header->entries.size());
  ReserveLarge(listing.tensors, header->entries.size());
  for (HeaderEntry& entry : header->entries) {
    TensorInfo& info = listing.tensors.emplace_back();
    info.problem = CheckIsWhole(entry, *file);
    info.key = std::move(entry.name);
    info.dtype = entry.dtype;
    info.shape = std::move(entry.shape);
    info.slices = {WholeBox(info.shape)};
    info.bytes = entry.range.size;
    ranges.push_back(entry.range);
  }
  return std::make_shared<SafetensorsCheckpoint>(std::move(listing), std::move(ranges),
                                                 std::move(file));
}

}  // namespace ckptscope
