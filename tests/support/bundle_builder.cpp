#include "tests/support/bundle_builder.h"

#include <algorithm>

#include <bundle.pb.h>
#include <gtest/gtest.h>
#include <leveldb/env.h>
#include <leveldb/table_builder.h>

#include "core/base/checksum.h"
#include "core/formats/tensorflow/files/saves.h"
#include "core/formats/tensorflow/files/wire_shapes.h"
#include "tests/support/files.h"

namespace ckptscope::test {
namespace {

uint32_t MaskedCrc(const std::string& bytes) {
  Checksum crc;
  crc.Add(ChecksumKind::kCrc32c, std::as_bytes(std::span(bytes)));
  return Masked(crc);
}

wire::BundleEntry EntryOf(DType dtype, const Shape& shape) {
  wire::BundleEntry entry;
  entry.set_dtype(static_cast<int32_t>(dtype));
  for (const int64_t size : shape) entry.mutable_shape()->add_axes()->set_size(size);
  return entry;
}

void Check(const leveldb::Status& status) {
  if (!status.ok()) throw std::runtime_error(status.ToString());
}

}  // namespace

BundleBuilder& BundleBuilder::Add(const std::string& key, DType dtype, const Shape& shape,
                                  const std::string& bytes, int shard) {
  Store(key, dtype, shape, bytes, MaskedCrc(bytes), shard);
  return *this;
}

BundleBuilder& BundleBuilder::AddStrings(const std::string& key, const Shape& shape,
                                         const std::vector<std::string>& values) {
  const auto fixed32 = [&](size_t number) {
    std::string bytes = BytesOf(std::vector{static_cast<uint32_t>(number)});
    if (big_endian) std::ranges::reverse(bytes);
    return bytes;
  };
  std::string varints;
  std::string fixed;
  std::string rest;
  for (const std::string& value : values) {
    size_t length = value.size();
    fixed += fixed32(length);
    for (; length >= 0x80; length >>= 7) varints += static_cast<char>(length | 0x80);
    varints += static_cast<char>(length);
    rest += value;
  }
  rest = fixed32(MaskedCrc(fixed)) + rest;
  Store(key, DType::kString, shape, varints + rest, MaskedCrc(fixed + rest), 0);
  return *this;
}

BundleBuilder& BundleBuilder::AddSlice(const std::string& key, const Shape& shape, const Box& box,
                                       const std::vector<float>& values, int shard) {
  wire::BundleEntry whole = EntryOf(DType::kFloat32, shape);
  EXPECT_TRUE(!entries_.contains(key) || whole.ParseFromString(entries_[key]));
  wire::Slice& slice = *whole.add_slices();
  for (const Extent& extent : box) {
    wire::Slice::Extent& stored = *slice.add_extents();
    stored.set_start(extent.start);
    stored.set_length(extent.length);
  }
  entries_[key] = whole.SerializeAsString();
  return Add(SliceKey(key, slice), DType::kFloat32, ShapeOf(box), BytesOf(values), shard);
}

BundleBuilder& BundleBuilder::AddSparse(const std::string& key, DType dtype, const Shape& shape) {
  wire::BundleEntry entry = EntryOf(dtype, shape);
  entry.set_offset(std::ssize(shards_[0]) + sparse_bytes_);
  entry.set_size(ElementCount(shape) * WidthOf(dtype));
  sparse_bytes_ += entry.size();
  entries_[key] = entry.SerializeAsString();
  return *this;
}

fs::path BundleBuilder::Write(const fs::path& prefix) const {
  const int count = static_cast<int>(shards_.size());
  const auto shard_path = [&](int shard) {
    return ShardPath(prefix.string() + ".data", shard, count);
  };
  for (int shard = 0; shard < count; ++shard) WriteBytes(shard_path(shard), shards_[shard]);
  fs::resize_file(shard_path(0), shards_[0].size() + sparse_bytes_);

  wire::BundleHeader header;
  header.set_shard_count(count + extra_shards_in_header);
  header.set_big_endian(big_endian);
  leveldb::Options options;
  options.block_size = block_size;
  options.compression = snappy ? leveldb::kSnappyCompression : leveldb::kNoCompression;
  leveldb::WritableFile* opened = nullptr;
  Check(options.env->NewWritableFile(prefix.string() + ".index", &opened));
  const std::unique_ptr<leveldb::WritableFile> file(opened);
  leveldb::TableBuilder table(options, file.get());
  table.Add("", header.SerializeAsString());
  for (const auto& [key, value] : entries_) table.Add(key, value);
  Check(table.Finish());
  Check(file->Close());
  return prefix;
}

void BundleBuilder::Store(const std::string& key, DType dtype, const Shape& shape,
                          const std::string& bytes, uint32_t masked_crc, int shard) {
  shards_.resize(std::max<size_t>(shards_.size(), shard + 1));
  wire::BundleEntry entry = EntryOf(dtype, shape);
  entry.set_shard(shard);
  entry.set_offset(std::ssize(shards_[shard]));
  entry.set_size(std::ssize(bytes));
  entry.set_masked_crc(masked_crc);
  shards_[shard] += bytes;
  entries_[key] = entry.SerializeAsString();
}

}  // namespace ckptscope::test
