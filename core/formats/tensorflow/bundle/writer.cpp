#include "core/formats/tensorflow/bundle/writer.h"

#include <algorithm>
#include <atomic>
#include <map>

#include <bundle.pb.h>
#include <fmt/format.h>
#include <leveldb/env.h>
#include <leveldb/table_builder.h>

#include "core/base/checksum.h"
#include "core/base/numbers.h"
#include "core/base/parallel.h"
#include "core/base/text.h"
#include "core/formats/tensorflow/bundle/index.h"
#include "core/formats/tensorflow/files/table.h"
#include "core/formats/tensorflow/files/wire_shapes.h"

namespace ckptscope {
namespace {

using UnclearedBytes = std::byte[];  // NOLINT(*-c-arrays): a vector would clear them first.

constexpr int64_t kChunkBytes = 256 << 10;
constexpr int64_t kStringsAtOnce = 1024;

std::span<const std::byte> BytesOf(std::string_view text) { return std::as_bytes(std::span(text)); }

template <typename Number>
std::string_view AsText(const Number& number) {
  return {reinterpret_cast<const char*>(&number), sizeof number};
}

// Lets LevelDB write to a NewFile, and keeps the NewFile's error, which is more detailed.
class LevelDbSink final : public leveldb::WritableFile {
 public:
  explicit LevelDbSink(NewFile& file) : file_(file) {}

  const absl::Status& status() const { return status_; }

  leveldb::Status Append(const leveldb::Slice& bytes) override {
    if (status_.ok()) status_ = file_.Append({bytes.data(), bytes.size()});
    return {};
  }
  leveldb::Status Close() override { return {}; }
  leveldb::Status Flush() override { return {}; }
  leveldb::Status Sync() override { return {}; }

 private:
  NewFile& file_;
  absl::Status status_;
};

// Starts from the tensor's original entry, so that unknown fields are kept.
wire::BundleEntry EntryOf(const std::string& original, DType dtype, const Shape& shape) {
  wire::BundleEntry entry;
  if (entry.ParseFromString(original) && entry.has_shape()) return entry;
  entry.set_dtype(static_cast<int32_t>(dtype));
  wire::Shape& axes = *entry.mutable_shape();
  for (const int64_t size : shape) axes.add_axes()->set_size(size);
  return entry;
}

void AddSlice(const Box& box, wire::BundleEntry& entry) {
  wire::Slice& slice = *entry.add_slices();
  for (const Extent& extent : box) {
    wire::Slice::Extent& added = *slice.add_extents();
    added.set_start(extent.start);
    added.set_length(extent.length);
  }
}

class BundleWriter {
 public:
  BundleWriter(const Checkpoint& checkpoint, NewFile& data, const Work& work)
      : checkpoint_(checkpoint), data_(data), work_(work) {}

  absl::Status AddTensor(TensorId id) {
    const TensorInfo& info = checkpoint_.tensor(id);

    const auto* known = dynamic_cast<const OriginalEntries*>(checkpoint_.FormatDataOf(id));
    OriginalEntries original = known != nullptr ? *known : OriginalEntries{};
    original.slices.resize(info.slices.size());

    wire::BundleEntry whole = EntryOf(original.tensor, info.dtype, info.shape);
    if (whole.slices().empty() && info.slices.size() == 1 &&
        info.slices[0] == WholeBox(info.shape)) {
      return AddData({id, 0}, info.key, whole);
    }
    for (size_t i = 0; i < info.slices.size(); ++i) {
      if (std::cmp_equal(whole.slices_size(), i)) AddSlice(info.slices[i], whole);
      wire::BundleEntry part = EntryOf(original.slices[i], info.dtype, ShapeOf(info.slices[i]));
      CKPT_RETURN_IF_ERROR(
          AddData({id, i}, SliceKey(info.key, whole.slices(static_cast<int>(i))), part));
    }
    whole.clear_shard();
    entries_[info.key] = whole.SerializeAsString();
    return absl::OkStatus();
  }

  absl::Status WriteIndex(NewFile& index) const {
    wire::BundleHeader header;
    header.set_shard_count(1);
    header.mutable_version()->set_producer(1);
    // Use the same options as TensorFlow.
    leveldb::Options options;
    options.block_size = 256 << 10;
    options.compression = leveldb::kNoCompression;
    LevelDbSink sink(index);
    leveldb::TableBuilder builder(options, &sink);
    builder.Add("", header.SerializeAsString());
    for (const auto& [key, entry] : entries_) builder.Add(key, entry);
    builder.Finish();
    return sink.status();
  }

 private:
  // The Copy functions return the checksum for the index.
  absl::StatusOr<uint32_t> CopySlice(SliceRef slice) {
    const TensorInfo& info = checkpoint_.tensor(slice.tensor);
    const int64_t count = ElementCount(info.slices[slice.slice]);
    if (IsNumeric(info.dtype)) return CopyNumbers(slice, count, WidthOf(info.dtype));
    if (info.dtype == DType::kString) return CopyStrings(slice, count);
    CKPT_RETURN_IF_ERROR(checkpoint_.VerifyEncoded(slice));
    CKPT_RETURN_IF_ERROR(
        checkpoint_.ReadOpaque(slice, [this](std::string_view bytes) { return Append(bytes); }));
    return checkpoint_.StoredChecksum(slice).value_or(ChecksumValue()).value;
  }

  // Chunks are read or computed on every core, and written in order.
  absl::StatusOr<uint32_t> CopyNumbers(SliceRef slice, int64_t count, int64_t width) {
    // The two checksums differ for a big-endian file or a computed tensor.
    Checksum read;
    Checksum written;
    absl::Status appended;
    std::atomic<bool> has_failed = false;
    const int64_t per_chunk = kChunkBytes / width;
    const auto fetch = [&](size_t number) -> absl::StatusOr<MergeStep> {
      if (has_failed) return appended;
      const int64_t first = static_cast<int64_t>(number) * per_chunk;
      const size_t size = std::min(per_chunk, count - first) * width;
      const std::shared_ptr buffer = std::make_unique_for_overwrite<UnclearedBytes>(size);
      Checksum of_source;
      Checksum of_chunk;
      CKPT_RETURN_IF_ERROR(
          checkpoint_.ReadElements(slice, first, {buffer.get(), size}, &of_source));
      of_chunk.Add(ChecksumKind::kCrc32c, {buffer.get(), size});
      return [&, buffer, size, of_source, of_chunk] {
        if (has_failed) return;
        read.Append(of_source);
        written.Append(of_chunk);
        appended = Append({reinterpret_cast<const char*>(buffer.get()), size});
        has_failed = !appended.ok();
      };
    };
    CKPT_RETURN_IF_ERROR(ParallelReduce(CeilDivide(count, per_chunk), fetch));
    CKPT_RETURN_IF_ERROR(appended);
    CKPT_RETURN_IF_ERROR(checkpoint_.VerifyChecksum(slice, read));
    return Masked(written);
  }

  // Writes all the lengths, their checksum, and then all the bytes.
  absl::StatusOr<uint32_t> CopyStrings(SliceRef slice, int64_t count) {
    Checksum crc;
    CKPT_RETURN_IF_ERROR(ForEachString(slice, count, 0, [&](const StringValue& value) {
      auto length = static_cast<uint64_t>(value.size);
      crc.Add(ChecksumKind::kCrc32c,
              BytesOf(AsText(length).substr(0, length > UINT32_MAX ? 8 : 4)));
      std::string varint;
      for (; length >= 0x80; length >>= 7) varint += static_cast<char>(length | 0x80);
      return Append(varint + static_cast<char>(length));
    }));
    const uint32_t of_lengths = Masked(crc);
    CKPT_RETURN_IF_ERROR(Append(AsText(of_lengths), crc));
    CKPT_RETURN_IF_ERROR(ForEachString(slice, count, INT64_MAX, [&](const StringValue& value) {
      return Append(value.head, crc);
    }));
    return Masked(crc);
  }

  absl::Status ForEachString(SliceRef slice, int64_t count, int64_t max_bytes,
                             absl::FunctionRef<absl::Status(const StringValue&)> visit) const {
    for (int64_t first = 0; first < count; first += kStringsAtOnce) {
      CKPT_ASSIGN_OR_RETURN(
          const std::vector<StringValue> values,
          checkpoint_.ReadStrings(slice, {first, std::min(kStringsAtOnce, count - first)},
                                  max_bytes));
      for (const StringValue& value : values) CKPT_RETURN_IF_ERROR(visit(value));
    }
    return absl::OkStatus();
  }

  absl::Status AddData(SliceRef slice, const std::string& key, wire::BundleEntry& entry) {
    const int64_t offset = size_;
    CKPT_ASSIGN_OR_RETURN(const uint32_t crc, CopySlice(slice));
    entry.clear_shard();
    entry.set_offset(offset);
    entry.set_size(size_ - offset);
    entry.set_masked_crc(crc);
    entries_[key] = entry.SerializeAsString();
    return absl::OkStatus();
  }

  absl::Status Append(std::string_view bytes, Checksum& crc) {
    crc.Add(ChecksumKind::kCrc32c, BytesOf(bytes));
    return Append(bytes);
  }

  absl::Status Append(std::string_view bytes) {
    CKPT_RETURN_IF_ERROR(work_.CheckNotCancelled());
    size_ += std::ssize(bytes);
    work_.Advance(std::ssize(bytes));
    return data_.Append(bytes);
  }

  const Checkpoint& checkpoint_;
  NewFile& data_;
  const Work& work_;

  int64_t size_ = 0;
  std::map<std::string, std::string> entries_;
};

}  // namespace

absl::Status CheckWritable(const Checkpoint& checkpoint) {
  int64_t entries = 0;
  int64_t key_bytes = 0;
  for (const TensorInfo& info : checkpoint.tensors()) {
    CKPT_RETURN_IF_ERROR(info.problem);
    if (info.key.empty() || IsSliceKey(info.key))
      return absl::InvalidArgumentError(Quoted(info.key) + " cannot be a key");
    if (info.slices.empty())
      return absl::InvalidArgumentError(Quoted(info.key) + " has no values to write");
    int64_t longest = std::ssize(info.key);
    ++entries;
    key_bytes += longest;
    for (const Box& box : info.slices) {
      if (box == WholeBox(info.shape)) continue;
      wire::BundleEntry entry;
      AddSlice(box, entry);
      const int64_t length = std::ssize(SliceKey(info.key, entry.slices(0)));
      longest = std::max(longest, length);
      ++entries;
      key_bytes += length;
    }
    if (longest > kLongestKey)
      return absl::OutOfRangeError(Quoted(info.key) +
                                   " is longer than 1 MiB, the limit for a name");
  }
  if (entries <= kMostEntries && key_bytes <= kMostKeyBytes) return absl::OkStatus();
  return absl::OutOfRangeError(
      fmt::format("ckptscope could not open the result: the limits are {} tensors and slices, and "
                  "{} MiB of names",
                  FormatCount(kMostEntries), kMostKeyBytes >> 20));
}

absl::Status WriteBundle(const Checkpoint& checkpoint, NewFile& data, NewFile& index,
                         const Work& work) {
  CKPT_RETURN_IF_ERROR(CheckWritable(checkpoint));
  BundleWriter writer(checkpoint, data, work);
  for (size_t i = 0; i < checkpoint.tensors().size(); ++i)
    CKPT_RETURN_IF_ERROR(writer.AddTensor(TensorAt(i)));
  return writer.WriteIndex(index);
}

}  // namespace ckptscope
