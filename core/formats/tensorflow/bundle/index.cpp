#include "core/formats/tensorflow/bundle/index.h"

#include <atomic>

#include <absl/container/flat_hash_map.h>
#include <bundle.pb.h>
#include <fmt/format.h>

#include "core/base/large_arrays.h"
#include "core/base/numbers.h"
#include "core/base/parallel.h"
#include "core/base/platform.h"
#include "core/base/text.h"
#include "core/formats/tensorflow/files/wire_shapes.h"
#include "core/tensor/slice_index.h"

namespace ckptscope {
namespace {

constexpr int kReaderVersion = 1;

using StoredSlices = absl::InlinedVector<StoredSlice, 1>;

// These two return what is wrong with the entry, or "" if it is valid.
std::string AddSlice(const Box& box, const wire::BundleEntry& entry, TensorInfo& info,
                     StoredSlices& stored) {
  const ByteRange range{entry.offset(), entry.size()};
  if (!range.FitsIn(INT64_MAX) || entry.shard() < 0) return "has an invalid offset, size or shard";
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

std::string DescribeWhole(const wire::BundleEntry& entry, TensorInfo& info, StoredSlices& stored) {
  info.dtype = static_cast<DType>(entry.dtype());
  std::optional<Shape> shape = DecodeShape(entry.shape());
  if (!shape) return "has an impossible shape";
  info.shape = *std::move(shape);
  return entry.slices().empty() ? AddSlice(WholeBox(info.shape), entry, info, stored) : "";
}

// All the blocks together, including those that other threads are reading.
struct IndexSize {
  std::atomic<int64_t> entries = 0;
  std::atomic<int64_t> key_bytes = 0;
};

// What one block gives by itself. Blocks are parsed in parallel.
struct ParsedBlock {
  struct Unusual {
    size_t position;
    std::string entry;
  };

  absl::Status status;
  std::optional<std::string> first_key;
  std::string last_key;
  std::optional<std::string> header;
  KeyValues slice_entries;
  std::vector<TensorInfo> tensors;
  std::vector<StoredSlices> stored;
  // Tensors that are sliced or faulty, or have fields that we do not know. They have only a key.
  std::vector<Unusual> unusual;
};

void AddTensor(std::string_view key, const std::string& value, wire::BundleEntry& entry,
               ParsedBlock& block) {
  static const auto* const kReflection = wire::BundleEntry::GetReflection();
  TensorInfo& info = block.tensors.emplace_back();
  StoredSlices& stored = block.stored.emplace_back();
  info.key = key;
  const bool is_usual = entry.ParseFromString(value) && entry.slices().empty() &&
                        kReflection->GetUnknownFields(entry).empty() &&
                        DescribeWhole(entry, info, stored).empty();
  if (!is_usual) block.unusual.push_back({block.tensors.size() - 1, value});
}

absl::Status ParseBlock(const SortedFile& file, size_t number, IndexSize& so_far,
                        ParsedBlock& block) {
  // TensorFlow ends a block at 256 KiB, which about this many entries fill.
  constexpr size_t kLikelyTensors = 8192;
  CKPT_ASSIGN_OR_RETURN(const SortedBlock sorted, file.OpenBlock(number));
  const size_t likely = std::min<size_t>(kLikelyTensors, sorted.entries.size / 16);
  block.tensors.reserve(likely);
  block.stored.reserve(likely);
  int64_t entries = 0;
  int64_t key_bytes = 0;
  std::string value;
  wire::BundleEntry entry;
  const absl::Status read =
      sorted.ForEach([&](std::string_view key, FileCursor& cursor, int64_t size) {
        entries += key.empty() ? 0 : 1;
        key_bytes += std::ssize(key);
        if (so_far.entries + entries > kMostEntries || so_far.key_bytes + key_bytes > kMostKeyBytes)
          cursor.FailAsMalformed();
        // Keys must be ascending: slices must be read before their tensors, and tensors are found
        // by binary search.
        if (block.first_key && key <= block.last_key) cursor.FailAsMalformed();
        value.clear();
        cursor.AppendTo(value, size);
        if (!cursor.ok()) return;
        if (!block.first_key) block.first_key = key;
        block.last_key = key;
        if (key.empty()) {
          block.header = value;
        } else if (IsSliceKey(key)) {
          block.slice_entries.emplace_back(key, value);
        } else {
          AddTensor(key, value, entry, block);
        }
      });
  so_far.entries += entries;
  so_far.key_bytes += key_bytes;
  return read;
}

class IndexReader {
 public:
  explicit IndexReader(const SortedFile& file) : file_(file) {}

  absl::StatusOr<BundleIndex> Read() && {
    CKPT_RETURN_IF_ERROR(
        ParallelReduce(file_.block_count(), [&](size_t number) -> absl::StatusOr<MergeStep> {
          auto block = std::make_shared<ParsedBlock>();
          block->status = ParseBlock(file_, number, size_, *block);
          CKPT_RETURN_IF_ERROR(CheckLimits());
          return [this, block, number] {
            if (number == 0) Reserve(block->tensors.size() * file_.block_count() * 9 / 8);
            Append(*block);
          };
        }));
    // The blocks leave megabytes unused in the heap of each thread.
    if (constexpr size_t kManyBlocks = 8; file_.block_count() > kManyBlocks) ReleaseFreedMemory();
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
  absl::Status CheckLimits() const {
    if (size_.entries > kMostEntries)
      return absl::ResourceExhaustedError(
          fmt::format("{} lists more than {} tensors and slices, which is the limit", file_.path(),
                      FormatCount(kMostEntries)));
    if (size_.key_bytes <= kMostKeyBytes) return absl::OkStatus();
    return absl::ResourceExhaustedError(
        fmt::format("the names take more than {} MiB in {}, which is the limit",
                    kMostKeyBytes >> 20, file_.path()));
  }

  // Without this, growing the vectors would take a tenth of the time to list a checkpoint.
  void Reserve(size_t likely) {
    likely = std::min<size_t>(likely, kMostEntries / 4);
    ReserveLarge(index_.listing.tensors, likely);
    ReserveLarge(index_.stored, likely);
  }

  void Append(ParsedBlock& block) {
    if (block.first_key && last_key_ && *block.first_key <= *last_key_) {
      MarkTensorsMissing(fmt::format("{} is damaged: a block is out of order", file_.path()));
      return;
    }
    if (block.first_key) last_key_ = block.last_key;
    if (block.header) ReadHeader(*block.header);
    for (auto& [key, entry] : block.slice_entries)
      slice_entries_.emplace(std::move(key), std::move(entry));
    const size_t first = index_.stored.size();
    std::ranges::move(block.tensors, std::back_inserter(index_.listing.tensors));
    std::ranges::move(block.stored, std::back_inserter(index_.stored));
    for (const auto& [position, entry] : block.unusual)
      ReadUnusual(TensorAt(first + position), entry);
    if (!block.status.ok()) MarkTensorsMissing(MessageOf(block.status));
  }

  void ReadHeader(const std::string& value) {
    wire::BundleHeader header;
    if (!header.ParseFromString(value)) {
      MarkIncomplete(fmt::format("{} has a damaged header", file_.path()));
      return;
    }
    index_.shard_count = header.shard_count();
    index_.listing.is_big_endian = header.big_endian();
    needed_version_ = header.version().min_consumer();
  }

  void ReadUnusual(TensorId id, const std::string& value) {
    TensorInfo& info = index_.listing.tensors[IndexOf(id)];
    if (const std::string fault = Describe(id, value); !fault.empty()) {
      info.problem = BadEntry(file_.path(), info.key, fault);
      info.slices.clear();
      index_.stored[IndexOf(id)].clear();
      if (!std::exchange(has_bad_entry_, true)) index_.listing.problems.push_back(info.problem);
    }
  }

  std::string Describe(TensorId id, const std::string& value) {
    TensorInfo& info = index_.listing.tensors[IndexOf(id)];
    StoredSlices& stored = index_.stored[IndexOf(id)];
    wire::BundleEntry entry;
    if (!entry.ParseFromString(value)) return "cannot be parsed";
    if (std::string fault = DescribeWhole(entry, info, stored); !fault.empty()) return fault;
    index_.original_entries[id].tensor = value;

    wire::BundleEntry part;
    for (const wire::Slice& slice : entry.slices()) {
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

  void MarkTensorsMissing(std::string_view cause) {
    MarkIncomplete(fmt::format("{}, so the tensors that it lists are missing here", cause));
  }

  void MarkIncomplete(const std::string& message) {
    index_.listing.problems.push_back(FaultError(Fault::kDamagedIndex, message));
    index_.listing.is_complete = false;
  }

  const SortedFile& file_;
  BundleIndex index_;
  IndexSize size_;
  int needed_version_ = 0;
  bool has_bad_entry_ = false;
  std::optional<std::string> last_key_;
  absl::flat_hash_map<std::string, std::string> slice_entries_;
};

}  // namespace

absl::StatusOr<BundleIndex> ReadBundleIndex(const SortedFile& file) {
  return IndexReader(file).Read();
}

}  // namespace ckptscope
