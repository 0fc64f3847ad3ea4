#include "core/formats/tensorflow/bundle/writer.h"

#include <algorithm>
#include <map>

#include <bundle.pb.h>
#include <fmt/format.h>
#include <leveldb/env.h>
#include <leveldb/table_builder.h>

#include "core/base/checksum.h"
#include "core/base/numbers.h"
#include "core/base/text.h"
#include "core/formats/tensorflow/bundle/index.h"
#include "core/formats/tensorflow/files/table.h"
#include "core/formats/tensorflow/files/wire_shapes.h"
#include "core/output/tensor_stream.h"

namespace ckptscope {
namespace {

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
  BundleWriter(const Checkpoint& checkpoint, const Work& work)
      : checkpoint_(checkpoint), work_(work) {}

  void StartShard(NewFile& data) {
    data_ = &data;
    ++shard_count_;
  }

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
    header.set_shard_count(shard_count_);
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
    if (IsNumeric(info.dtype)) return CopyNumbers(slice);
    if (info.dtype == DType::kString) return CopyStrings(slice, count);
    CKPT_RETURN_IF_ERROR(checkpoint_.VerifyEncoded(slice));
    CKPT_RETURN_IF_ERROR(
        checkpoint_.ReadOpaque(slice, [this](std::string_view bytes) { return Append(bytes); }));
    return checkpoint_.StoredChecksum(slice).value_or(ChecksumValue()).value;
  }

  absl::StatusOr<uint32_t> CopyNumbers(SliceRef slice) {
    const auto append = [this](std::string_view bytes) { return data_->Append(bytes); };
    CKPT_ASSIGN_OR_RETURN(const Checksum written,
                          StreamSlice(checkpoint_, slice, ChecksumKind::kCrc32c, append, work_));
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
    const int64_t offset = data_->size();
    CKPT_ASSIGN_OR_RETURN(const uint32_t crc, CopySlice(slice));
    entry.set_shard(shard_count_ - 1);
    entry.set_offset(offset);
    entry.set_size(data_->size() - offset);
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

    work_.Advance(std::ssize(bytes));
    return data_->Append(bytes);
  }

  const Checkpoint& checkpoint_;
  const Work& work_;
  NewFile* data_ = nullptr;
  int shard_count_ = 0;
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

absl::Status WriteBundle(const Checkpoint& checkpoint, std::span<const BundleShard> shards,
                         NewFile& index, const Work& work) {
  CKPT_RETURN_IF_ERROR(CheckWritable(checkpoint));
  BundleWriter writer(checkpoint, work);
  for (const auto& [data, tensors] : shards) {
    writer.StartShard(*data);
    for (const TensorId tensor : tensors) CKPT_RETURN_IF_ERROR(writer.AddTensor(tensor));
  }
  return writer.WriteIndex(index);
}

}  // namespace ckptscope
