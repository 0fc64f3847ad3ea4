#include "core/tensor/assembled.h"

#include "core/tensor/joined.h"

namespace ckptscope {
namespace {

class AssembledCheckpoint final : public Checkpoint {
 public:
  AssembledCheckpoint(Listing listing, std::vector<TensorHandle> parts)
      : Checkpoint(std::move(listing)), parts_(std::move(parts)) {}

  absl::Status VerifyChecksum(SliceRef slice, const Checksum& crc) const override {
    return OwnerOf(slice.tensor).VerifyChecksum(SliceInOwner(slice), crc);
  }
  absl::Status VerifyEncoded(SliceRef slice) const override {
    return OwnerOf(slice.tensor).VerifyEncoded(SliceInOwner(slice));
  }
  std::vector<Origin> OriginsOf(TensorId id) const override {
    return OwnerOf(id).OriginsOf(parts_[IndexOf(id)].id);
  }
  std::optional<ChecksumValue> StoredChecksum(SliceRef slice) const override {
    return OwnerOf(slice.tensor).StoredChecksum(SliceInOwner(slice));
  }
  absl::Status ReadOpaque(SliceRef slice, ByteSink sink) const override {
    return OwnerOf(slice.tensor).ReadOpaque(SliceInOwner(slice), sink);
  }
  const FormatData* FormatDataOf(TensorId id) const override {
    return OwnerOf(id).FormatDataOf(parts_[IndexOf(id)].id);
  }

 private:
  absl::Status DoReadElements(SliceRef slice, int64_t first, std::span<std::byte> out,
                              Checksum* crc) const override {
    return OwnerOf(slice.tensor).ReadElements(SliceInOwner(slice), first, out, crc);
  }
  absl::StatusOr<std::vector<StringValue>> DoReadStrings(SliceRef slice, Extent elements,
                                                         int64_t max_bytes) const override {
    return OwnerOf(slice.tensor).ReadStrings(SliceInOwner(slice), elements, max_bytes);
  }

  const Checkpoint& OwnerOf(TensorId id) const { return *parts_[IndexOf(id)].checkpoint; }
  SliceRef SliceInOwner(SliceRef slice) const {
    return {parts_[IndexOf(slice.tensor)].id, slice.slice};
  }

  std::vector<TensorHandle> parts_;
};

}  // namespace

std::optional<bool> HaveSameChecksums(const TensorHandle& a, const TensorHandle& b) {
  if (a.info().slices != b.info().slices ||
      a.checkpoint->is_big_endian() != b.checkpoint->is_big_endian())
    return std::nullopt;
  for (size_t slice = 0; slice < a.info().slices.size(); ++slice) {
    const std::optional<ChecksumValue> of_a = a.checkpoint->StoredChecksum({a.id, slice});
    const std::optional<ChecksumValue> of_b = b.checkpoint->StoredChecksum({b.id, slice});
    if (!of_a || !of_b || of_a->kind != of_b->kind) return std::nullopt;
    if (of_a != of_b) return false;
  }
  return true;
}

std::shared_ptr<const Checkpoint> Assemble(const TensorsByKey& tensors, Listing listing) {
  listing.format = "with your steps";
  std::vector<TensorHandle> parts;
  parts.reserve(tensors.size());
  listing.tensors.reserve(tensors.size());
  for (const auto& [key, tensor] : tensors) {
    listing.tensors.emplace_back(tensor.info()).key = key;
    parts.push_back(tensor);
  }
  return std::make_shared<const AssembledCheckpoint>(std::move(listing), std::move(parts));
}

TensorHandle JoinHandles(std::string key, std::span<const TensorHandle> parts, bool is_stacked) {
  Listing listing;
  Join join{.key = std::move(key), .is_stacked = is_stacked};
  for (const TensorHandle& part : parts) {
    join.parts.push_back(TensorAt(listing.tensors.size()));
    listing.tensors.push_back(part.info());
  }
  return {JoinTensors(std::make_shared<const AssembledCheckpoint>(
                          std::move(listing), std::vector(parts.begin(), parts.end())),
                      {join})};
}

}  // namespace ckptscope
