#include "core/formats/tensorflow/files/v1.h"

#include <map>

#include <absl/container/flat_hash_map.h>
#include <fmt/format.h>
#include <saved_slices.pb.h>

#include "core/base/memo.h"
#include "core/base/text.h"
#include "core/formats/tensorflow/files/v1_values.h"
#include "core/formats/tensorflow/files/wire_shapes.h"
#include "core/tensor/slice_index.h"

namespace ckptscope {
namespace {

constexpr int64_t kLargestHeader = 256 << 20;

struct SlicePlace {
  size_t shard;
  std::string key;
};

// Reads the value of the empty key. The block is not verified, because it also holds the first
// tensors, and damage to them should not hide all the other tensors.
absl::StatusOr<std::string> ReadHeaderBytes(const SortedFile& file) {
  std::string header;
  if (file.block_count() == 0) return header;
  CKPT_ASSIGN_OR_RETURN(const SortedBlock block, file.OpenBlockUnverified(0));
  const absl::Status read =
      block.ForEach([&](std::string_view key, FileCursor& value, int64_t size) {
        if (key.empty() && header.empty() && size <= kLargestHeader) value.AppendTo(header, size);
      });
  if (header.empty()) CKPT_RETURN_IF_ERROR(read);
  return header;
}

// Merges the shards' listings, since each shard lists only its own slices.
class V1Catalogue {
 public:
  absl::Status Add(const SortedFile& file, size_t shard) {
    CKPT_ASSIGN_OR_RETURN(const std::string bytes, ReadHeaderBytes(file));
    wire::V1Header header;
    if (!header.ParseFromString(bytes) || !header.has_listing()) {
      return FaultError(Fault::kDamagedIndex,
                        fmt::format("{}: its list of tensors is damaged", file.path()));
    }
    for (const auto& tensor : header.listing().tensors()) {
      const auto [place, is_new] = entries_.try_emplace(tensor.name());
      Entry& entry = place->second;
      if (is_new) entry.path = file.path();
      if (const char* fault = Merge(tensor, shard, is_new, entry); fault != nullptr) {
        entry.info.problem.Update(BadEntry(file.path(), tensor.name(), fault));
      }
    }
    return WithContext(file.OpenBlock(0).status(), "the list of tensors may be wrong");
  }

  // Returns, for each tensor of `listing`, where its slices are.
  std::vector<std::vector<SlicePlace>> MoveInto(Listing& listing) && {
    std::vector<std::vector<SlicePlace>> places;
    for (auto& [key, entry] : entries_) {
      TensorInfo& info = entry.info;
      info.key = key;
      if (AnyOverlap(info.slices)) {
        info.problem.Update(BadEntry(entry.path, key, "has slices that overlap"));
      }
      if (!info.problem.ok()) info.slices.clear();
      // The missing slices were probably in the lost shard.
      if (!listing.is_complete && info.StoredElementCount() < ElementCount(info.shape)) {
        info.problem.Update(listing.problems.front());
      }
      info.bytes = info.StoredElementCount() * WidthOf(info.dtype);
      listing.tensors.push_back(std::move(info));
      places.push_back(std::move(entry.places));
    }
    return places;
  }

 private:
  struct Entry {
    TensorInfo info;
    std::vector<SlicePlace> places;
    std::string path;
  };

  // Returns what is wrong with `tensor`, if anything is.
  static const char* Merge(const wire::V1Header::Tensor& tensor, size_t shard, bool is_new,
                           Entry& entry) {
    const std::optional<Shape> shape = DecodeShape(tensor.shape());
    if (!shape) return "has an impossible shape";
    const auto dtype = static_cast<DType>(tensor.dtype());
    if (is_new) std::tie(entry.info.dtype, entry.info.shape) = std::pair(dtype, *shape);
    if (entry.info.dtype != dtype || entry.info.shape != *shape) return "differs between shards";
    for (const wire::Slice& slice : tensor.slices()) {
      const std::optional<Box> box = DecodeSlice(slice, *shape);
      if (!box) return "has a slice outside its shape";
      entry.info.slices.push_back(*box);
      entry.places.push_back({shard, SliceKey(tensor.name(), slice)});
    }
    return nullptr;
  }

  std::map<std::string, Entry> entries_;
};

// Only blocks have checksums, and each block is verified before anything is read from it.
class V1Checkpoint final : public Checkpoint {
 public:
  V1Checkpoint(Listing listing, std::vector<SortedFile> shards,
               std::vector<std::vector<SlicePlace>> places)
      : Checkpoint(std::move(listing)), shards_(std::move(shards)), places_(std::move(places)) {}

  absl::Status VerifyEncoded(SliceRef slice) const override {
    if (tensor(slice.tensor).dtype == DType::kString) return ValuesOf(slice).status();
    return RecordOf(slice).status();
  }

 private:
  struct Record {
    std::shared_ptr<const File> file;
    ByteRange range;
  };
  using Records = absl::flat_hash_map<std::string, Record>;

  absl::Status DoReadElements(SliceRef slice, int64_t first, std::span<std::byte> out,
                              Checksum* /*crc*/) const override {
    const auto& values = ValuesOf(slice);
    return values.ok() ? values->ReadElements(first, out) : values.status();
  }

  absl::StatusOr<std::vector<StringValue>> DoReadStrings(SliceRef slice, Extent elements,
                                                         int64_t max_bytes) const override {
    const auto& values = ValuesOf(slice);
    CKPT_RETURN_IF_ERROR(values.status());
    return values->ReadStrings(elements, max_bytes);
  }

  const absl::StatusOr<V1Values>& ValuesOf(SliceRef slice) const {
    return values_.Get(slice.Hashable(), [&]() -> absl::StatusOr<V1Values> {
      const TensorInfo& info = tensor(slice.tensor);
      CKPT_ASSIGN_OR_RETURN(const Record record, RecordOf(slice));
      auto values = V1Values::Scan(record.file, record.range, info.dtype,
                                   ElementCount(info.slices[slice.slice]));
      if (!values.ok()) return WithContext(values.status(), Quoted(info.key));
      return values;
    });
  }

  absl::StatusOr<Record> RecordOf(SliceRef slice) const {
    const std::string& key = tensor(slice.tensor).key;
    const SlicePlace& place = places_[IndexOf(slice.tensor)][slice.slice];
    const SortedFile& file = shards_[place.shard];
    if (const std::optional<size_t> block = file.BlockFor(place.key)) {
      const auto& records = blocks_.Get((*block * shards_.size()) + place.shard,
                                        [&] { return ReadBlock(file, *block); });
      if (!records.ok()) return WithContext(records.status(), Quoted(key));
      if (const auto found = records->find(place.key); found != records->end())
        return found->second;
    }
    return BadEntry(file.path(), key, "names a slice that the file lacks");
  }

  static absl::StatusOr<Records> ReadBlock(const SortedFile& file, size_t number) {
    CKPT_ASSIGN_OR_RETURN(const SortedBlock block, file.OpenBlock(number));
    Records records;
    // Writers store every sixteenth key in full, so the keys expand to at most 16 times the block's
    // size.
    int64_t room_for_keys = 16 * block.entries.size;
    CKPT_RETURN_IF_ERROR(block.ForEach([&](std::string_view key, FileCursor& value, int64_t size) {
      room_for_keys -= std::ssize(key);
      if (room_for_keys < 0) value.FailAsMalformed();
      records.emplace(key, Record{block.file, {value.position(), size}});
    }));
    return records;
  }

  std::vector<SortedFile> shards_;
  std::vector<std::vector<SlicePlace>> places_;
  Memo<absl::StatusOr<Records>> blocks_;
  Memo<absl::StatusOr<V1Values>> values_;
};

}  // namespace

bool IsV1(const SortedFile& file) {
  constexpr char kFirstFieldIsMessage = 0x0A;
  const auto header = ReadHeaderBytes(file);
  return header.ok() && header->starts_with(kFirstFieldIsMessage);
}

absl::StatusOr<std::shared_ptr<const Checkpoint>> OpenV1(
    std::vector<absl::StatusOr<SortedFile>> shards) {
  Listing listing{.format = "V1 checkpoint in " + Counted(std::ssize(shards), "file"),
                  .has_checksums = true};
  V1Catalogue catalogue;
  std::vector<SortedFile> files;
  for (absl::StatusOr<SortedFile>& shard : shards) {
    absl::Status status = shard.status();
    if (status.ok()) {
      status = catalogue.Add(*shard, files.size());
      files.push_back(*std::move(shard));
    }
    if (!status.ok()) listing.problems.push_back(status);
  }
  listing.is_complete = listing.problems.empty();
  auto places = std::move(catalogue).MoveInto(listing);
  if (listing.tensors.empty() && !listing.is_complete) return listing.problems.front();
  return std::make_shared<const V1Checkpoint>(std::move(listing), std::move(files),
                                              std::move(places));
}

}  // namespace ckptscope
