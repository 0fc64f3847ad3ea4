#include "core/formats/tensorflow/bundle/index.h"

#include <absl/container/flat_hash_map.h>
#include <bundle.pb.h>
#include <fmt/format.h>

#include "core/base/numbers.h"
#include "core/base/text.h"
#include "core/formats/tensorflow/files/wire_shapes.h"
#include "core/tensor/slice_index.h"

namespace ckptscope {
namespace {

constexpr int kReaderVersion = 1;

class IndexReader {
 public:
  explicit IndexReader(const SortedFile& file) : file_(file) {}

  absl::StatusOr<BundleIndex> Read() && {
    for (size_t block = 0; block < file_.block_count(); ++block) {
      const absl::Status read = ReadBlock(block);
      CKPT_RETURN_IF_ERROR(CheckLimits());
      if (block == 0) ReserveForAllBlocks();
      if (!read.ok()) {
        MarkIncomplete(
            fmt::format("{}, so the tensors that it lists are missing here", MessageOf(read)));
      }
    }
    const Listing& listing = index_.listing;
    if (listing.tensors.empty() && !listing.is_complete) return listing.problems.front();
    if (!index_.shard_count && listing.is_complete) {
      return absl::InvalidArgumentError(
          fmt::format("{} is a LevelDB file, but not a TensorFlow checkpoint", file_.path()));
    }
    if (needed_version_ > kReaderVersion) {
      return absl::UnimplementedError(
          fmt::format("{} needs a reader of format version {}; ckptscope reads version {}",
                      file_.path(), needed_version_, kReaderVersion));
    }
    return std::move(index_);
  }

 private:
  using StoredSlices = absl::InlinedVector<StoredSlice, 1>;

  bool IsPastLimits() const { return entry_count_ > kMostEntries || key_bytes_ > kMostKeyBytes; }

  absl::Status CheckLimits() const {
    if (!IsPastLimits()) return absl::OkStatus();
    return absl::ResourceExhaustedError(
        entry_count_ > kMostEntries
            ? fmt::format("{} lists more than {} tensors and slices, which is the limit",
                          file_.path(), FormatCount(kMostEntries))
            : fmt::format("the names take more than {} MiB in {}, which is the limit",
                          kMostKeyBytes >> 20, file_.path()));
  }

  // Without this, growing the vectors would take a tenth of the time to list a checkpoint.
  void ReserveForAllBlocks() {
    const size_t likely =
        std::min<size_t>(index_.stored.size() * file_.block_count() * 9 / 8, kMostEntries / 4);
    index_.listing.tensors.reserve(likely);
    index_.stored.reserve(likely);
  }

  absl::Status ReadBlock(size_t number) {
    CKPT_ASSIGN_OR_RETURN(const SortedBlock block, file_.OpenBlock(number));
    return block.ForEach([&](std::string_view key, FileCursor& cursor, int64_t size) {
      entry_count_ += key.empty() ? 0 : 1;
      key_bytes_ += std::ssize(key);
      if (IsPastLimits()) cursor.FailAsMalformed();
      // Keys must be ascending: slices must be read before their tensors, and tensors are found by
      // binary search.
      if (previous_key_ && key <= *previous_key_) cursor.FailAsMalformed();
      value_.clear();
      cursor.AppendTo(value_, size);
      if (!cursor.ok()) return;
      previous_key_ = key;
      if (key.empty()) {
        ReadHeader();
      } else if (IsSliceKey(key)) {
        slice_entries_.emplace(key, value_);
      } else {
        ReadTensor(key);
      }
    });
  }

  void ReadHeader() {
    wire::BundleHeader header;
    if (!header.ParseFromString(value_)) {
      MarkIncomplete(fmt::format("{} has a damaged header", file_.path()));
      return;
    }
    index_.shard_count = header.shard_count();
    index_.listing.is_big_endian = header.big_endian();
    needed_version_ = header.version().min_consumer();
  }

  void ReadTensor(std::string_view key) {
    TensorInfo& info = index_.listing.tensors.emplace_back();
    StoredSlices& stored = index_.stored.emplace_back();
    info.key = key;
    if (const std::string fault = Describe(info, stored); !fault.empty()) {
      info.problem = BadEntry(file_.path(), key, fault);
      info.slices.clear();
      stored.clear();
      if (!std::exchange(has_bad_entry_, true)) index_.listing.problems.push_back(info.problem);
    }
  }

  // Describe and AddSlice return what is wrong with the entry, or "" if it is valid.
  std::string Describe(TensorInfo& info, StoredSlices& stored) {
    if (!entry_.ParseFromString(value_)) return "cannot be parsed";
    info.dtype = static_cast<DType>(entry_.dtype());
    const std::optional<Shape> shape = DecodeShape(entry_.shape());
    if (!shape) return "has an impossible shape";
    info.shape = *shape;
    const TensorId id = TensorAt(index_.stored.size() - 1);
    if (!entry_.slices().empty() ||
        !wire::BundleEntry::GetReflection()->GetUnknownFields(entry_).empty())
      index_.original_entries[id].tensor = value_;
    if (entry_.slices().empty()) return AddSlice(WholeBox(info.shape), entry_, info, stored);

    wire::BundleEntry part;
    for (const wire::Slice& slice : entry_.slices()) {
      const std::optional<Box> box = DecodeSlice(slice, info.shape);
      if (!box) return "has a slice outside its shape";
      const auto found = slice_entries_.find(SliceKey(info.key, slice));
      if (found == slice_entries_.end() || !part.ParseFromString(found->second)) {
        return "names a slice that the index lacks";
      }
      index_.original_entries[id].slices.push_back(found->second);
      if (std::string fault = AddSlice(*box, part, info, stored); !fault.empty()) return fault;
    }
    return AnyOverlap(info.slices) ? "has slices that overlap" : "";
  }

  static std::string AddSlice(const Box& box, const wire::BundleEntry& entry, TensorInfo& info,
                              StoredSlices& stored) {
    const ByteRange range{entry.offset(), entry.size()};
    if (!range.FitsIn(INT64_MAX) || entry.shard() < 0)
      return "has an invalid offset, size or shard";
    const int64_t count = ElementCount(box);
    const int width = WidthOf(info.dtype);
    // A string takes at least a byte, for its length.
    if (width > 0 ? range.size != count * width
                  : info.dtype == DType::kString && range.size < count) {
      return fmt::format("gives {} for {} of {}", Counted(range.size, "byte"),
                         Counted(count, "element"), DTypeName(info.dtype));
    }
    info.slices.push_back(box);
    info.bytes = SaturatingAdd(info.bytes, range.size);
    stored.push_back({entry.shard(), entry.masked_crc(), range});
    return "";
  }

  void MarkIncomplete(const std::string& message) {
    index_.listing.problems.push_back(FaultError(Fault::kDamagedIndex, message));
    index_.listing.is_complete = false;
  }

  const SortedFile& file_;
  BundleIndex index_;
  int64_t entry_count_ = 0;
  int64_t key_bytes_ = 0;
  int needed_version_ = 0;
  bool has_bad_entry_ = false;
  std::optional<std::string> previous_key_;
  absl::flat_hash_map<std::string, std::string> slice_entries_;
  // Reused for every entry.
  std::string value_;
  wire::BundleEntry entry_;
};

}  // namespace

absl::StatusOr<BundleIndex> ReadBundleIndex(const SortedFile& file) {
  return IndexReader(file).Read();
}

}  // namespace ckptscope
