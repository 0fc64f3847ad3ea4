#include "core/tensor/joined.h"

#include <algorithm>

#include "core/base/numbers.h"

namespace ckptscope {
namespace {

using Sources = absl::InlinedVector<SliceRef, 1>;

class JoinedCheckpoint final : public Checkpoint {
 public:
  JoinedCheckpoint(Listing listing, std::shared_ptr<const Checkpoint> base,
                   std::vector<Sources> sources)
      : Checkpoint(std::move(listing)), base_(std::move(base)), sources_(std::move(sources)) {}

  absl::Status VerifyChecksum(SliceRef slice, const Checksum& crc) const override {
    return base_->VerifyChecksum(SourceOf(slice), crc);
  }
  absl::Status VerifyEncoded(SliceRef slice) const override {
    return base_->VerifyEncoded(SourceOf(slice));
  }
  std::vector<Origin> OriginsOf(TensorId id) const override {
    std::vector<Origin> origins;
    for (const SliceRef& source : sources_[IndexOf(id)]) {
      if (source.slice == 0)
        std::ranges::copy(base_->OriginsOf(source.tensor), std::back_inserter(origins));
    }
    return origins;
  }
  std::optional<ChecksumValue> StoredChecksum(SliceRef slice) const override {
    return base_->StoredChecksum(SourceOf(slice));
  }
  absl::Status ReadOpaque(SliceRef slice, ByteSink sink) const override {
    return base_->ReadOpaque(SourceOf(slice), sink);
  }

 private:
  absl::Status DoReadElements(SliceRef slice, int64_t first, std::span<std::byte> out,
                              Checksum* crc) const override {
    return base_->ReadElements(SourceOf(slice), first, out, crc);
  }
  absl::StatusOr<std::vector<StringValue>> DoReadStrings(SliceRef slice, Extent elements,
                                                         int64_t max_bytes) const override {
    return base_->ReadStrings(SourceOf(slice), elements, max_bytes);
  }

  SliceRef SourceOf(SliceRef slice) const { return sources_[IndexOf(slice.tensor)][slice.slice]; }

  std::shared_ptr<const Checkpoint> base_;
  std::vector<Sources> sources_;
};

TensorInfo Describe(const Checkpoint& base, const Join& join, Sources& sources) {
  const TensorInfo& first = base.tensor(join.parts.front());
  TensorInfo info{.key = join.key, .dtype = first.dtype, .shape = first.shape};
  if (join.is_stacked) info.shape[0] = 0;
  for (const TensorId id : join.parts) {
    const TensorInfo& part = base.tensor(id);
    for (size_t slice = 0; slice < part.slices.size(); ++slice) {
      Box& box = info.slices.emplace_back(part.slices[slice]);
      if (join.is_stacked) box[0].start += info.shape[0];
      sources.push_back({id, slice});
    }
    if (join.is_stacked) info.shape[0] += part.shape[0];
    info.bytes = SaturatingAdd(info.bytes, part.bytes);
    info.problem.Update(part.problem);
    info.encoding = part.encoding;
  }
  return info;
}

}  // namespace

std::shared_ptr<const Checkpoint> JoinTensors(std::shared_ptr<const Checkpoint> base,
                                              const std::vector<Join>& joins) {
  Listing listing{.format = base->format(),
                  .problems = {base->problems().begin(), base->problems().end()},
                  .is_complete = base->is_listing_complete(),
                  .has_checksums = base->has_checksums(),
                  .is_big_endian = base->is_big_endian()};
  std::vector<Sources> sources;
  sources.reserve(joins.size());
  listing.tensors.reserve(joins.size());
  for (const Join& join : joins)
    listing.tensors.push_back(Describe(*base, join, sources.emplace_back()));
  return std::make_shared<const JoinedCheckpoint>(std::move(listing), std::move(base),
                                                  std::move(sources));
}

}  // namespace ckptscope
