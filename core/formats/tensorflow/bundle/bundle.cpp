#include "core/formats/tensorflow/bundle/bundle.h"

#include <fmt/format.h>

#include "core/base/checksum.h"
#include "core/base/memo.h"
#include "core/base/text.h"
#include "core/formats/tensorflow/bundle/encodings.h"
#include "core/formats/tensorflow/bundle/index.h"
#include "core/formats/tensorflow/bundle/shards.h"
#include "core/tensor/elements.h"

namespace ckptscope {
namespace {

class Bundle final : public Checkpoint {
 public:
  Bundle(BundleIndex index, BundleShards shards)
      : Checkpoint(std::move(index.listing)),
        stored_(std::move(index.stored)),
        original_entries_(std::move(index.original_entries)),
        shards_(std::move(shards)) {}

  absl::Status VerifyChecksum(SliceRef slice, const Checksum& crc) const override {
    const StoredSlice& stored = StoredAt(slice);
    if (Masked(crc) == stored.masked_crc) return absl::OkStatus();
    CKPT_ASSIGN_OR_RETURN(const File* file, FileOf(slice));
    return FaultError(
        Fault::kChecksum,
        fmt::format("{} fails its checksum: bytes {} to {} of {} differ from what was saved",
                    Quoted(tensor(slice.tensor).key), stored.range.offset, stored.range.end(),
                    file->path()));
  }

  std::optional<ChecksumValue> StoredChecksum(SliceRef slice) const override {
    return ChecksumValue{ChecksumKind::kCrc32c, StoredAt(slice).masked_crc};
  }

  absl::Status VerifyEncoded(SliceRef slice) const override {
    const DType dtype = tensor(slice.tensor).dtype;
    if (dtype == DType::kString) return StringsOf(slice).status();
    CKPT_ASSIGN_OR_RETURN(const File* file, FileOf(slice));
    if (dtype != DType::kVariant) return absl::OkStatus();
    const auto crc = CrcOfVariants(*file, StoredAt(slice).range, CountOf(slice));
    return crc.ok() ? VerifyChecksum(slice, *crc) : WithTensorKey(slice, crc.status());
  }

  absl::Status ReadOpaque(SliceRef slice, ByteSink sink) const override {
    constexpr int64_t kPiece = 256 << 10;
    CKPT_ASSIGN_OR_RETURN(const File* file, FileOf(slice));
    const ByteRange range = StoredAt(slice).range;
    for (int64_t at = range.offset; at < range.end(); at += kPiece) {
      CKPT_ASSIGN_OR_RETURN(const std::string piece,
                            file->ReadString({at, std::min(kPiece, range.end() - at)}));
      CKPT_RETURN_IF_ERROR(sink(piece));
    }
    return absl::OkStatus();
  }

  FileRange PlaceOf(SliceRef slice) const override {
    return {FileOf(slice).value_or(nullptr), StoredAt(slice).range};
  }

  const FormatData* FormatDataOf(TensorId id) const override {
    const auto found = original_entries_.find(id);
    return found != original_entries_.end() ? &found->second : nullptr;
  }

 private:
  absl::Status DoReadElements(SliceRef slice, int64_t first, std::span<std::byte> out,
                              Checksum* crc) const override {
    const DType dtype = tensor(slice.tensor).dtype;
    CKPT_ASSIGN_OR_RETURN(const File* file, FileOf(slice));
    const int64_t offset = StoredAt(slice).range.offset + (first * WidthOf(dtype));
    CKPT_RETURN_IF_ERROR(file->ReadAt(offset, out));
    if (crc != nullptr) crc->Add(ChecksumKind::kCrc32c, out);
    if (is_big_endian()) SwapByteOrder(dtype, out);
    return absl::OkStatus();
  }

  absl::StatusOr<std::vector<StringValue>> DoReadStrings(SliceRef slice, Extent elements,
                                                         int64_t max_bytes) const override {
    const auto& strings = StringsOf(slice);
    CKPT_RETURN_IF_ERROR(strings.status());
    return strings->Read(elements, max_bytes);
  }

  const absl::StatusOr<StoredStrings>& StringsOf(SliceRef slice) const {
    return strings_.Get(slice.Hashable(), [&]() -> absl::StatusOr<StoredStrings> {
      CKPT_ASSIGN_OR_RETURN(const File* file, FileOf(slice));
      auto strings =
          StoredStrings::Scan(*file, StoredAt(slice).range, CountOf(slice), is_big_endian());
      if (!strings.ok()) return WithTensorKey(slice, strings.status());
      CKPT_RETURN_IF_ERROR(VerifyChecksum(slice, strings->crc()));
      return strings;
    });
  }

  const StoredSlice& StoredAt(SliceRef slice) const {
    return stored_[IndexOf(slice.tensor)][slice.slice];
  }
  absl::StatusOr<const File*> FileOf(SliceRef slice) const {
    return shards_.FileOf(StoredAt(slice), tensor(slice.tensor).key);
  }
  int64_t CountOf(SliceRef slice) const {
    return ElementCount(tensor(slice.tensor).slices[slice.slice]);
  }
  absl::Status WithTensorKey(SliceRef slice, const absl::Status& error) const {
    return WithContext(error, Quoted(tensor(slice.tensor).key));
  }

  std::vector<absl::InlinedVector<StoredSlice, 1>> stored_;
  absl::flat_hash_map<TensorId, OriginalEntries> original_entries_;
  BundleShards shards_;
  Memo<absl::StatusOr<StoredStrings>> strings_;
};

}  // namespace

absl::StatusOr<std::shared_ptr<const Checkpoint>> OpenBundle(const SortedFile& index,
                                                             const std::string& prefix) {
  CKPT_ASSIGN_OR_RETURN(BundleIndex contents, ReadBundleIndex(index));
  BundleShards shards(prefix, contents);
  contents.listing.has_checksums = true;
  contents.listing.format =
      fmt::format("{}V2 checkpoint with {}", contents.listing.is_big_endian ? "big-endian " : "",
                  Counted(static_cast<int64_t>(shards.count()), "data file"));
  return std::make_shared<const Bundle>(std::move(contents), std::move(shards));
}

}  // namespace ckptscope
