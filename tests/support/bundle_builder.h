#pragma once

#include <filesystem>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "core/tensor/dtype.h"
#include "core/tensor/shape.h"

namespace ckptscope::test {

template <typename T>
std::string BytesOf(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

// Writes V2 checkpoints, sound or not. LevelDB writes the index, so that our reader is checked
// against another's writer.
class BundleBuilder {
 public:
  // `bytes` are stored as they are, whether or not they fit the shape.
  BundleBuilder& Add(const std::string& key, DType dtype, const Shape& shape,
                     const std::string& bytes, int shard = 0);
  BundleBuilder& AddFloats(const std::string& key, const Shape& shape,
                           const std::vector<float>& values) {
    return Add(key, DType::kFloat32, shape, BytesOf(values));
  }
  BundleBuilder& AddStrings(const std::string& key, const Shape& shape,
                            const std::vector<std::string>& values);
  BundleBuilder& AddSlice(const std::string& key, const Shape& shape, const Box& box,
                          const std::vector<float>& values, int shard = 0);
  // One partition in DeepRec's layout, without its optional tensors.
  BundleBuilder& AddTable(const std::string& stem, const std::vector<int64_t>& ids, int64_t dim,
                          const std::vector<float>& values, const std::vector<int64_t>& versions) {
    Add(stem + "-keys", DType::kInt64, {std::ssize(ids)}, BytesOf(ids));
    Add(stem + "-versions", DType::kInt64, {std::ssize(ids)}, BytesOf(versions));
    return AddFloats(stem + "-values", {std::ssize(ids), dim}, values);
  }
  // A tensor of zeros that takes no room on disk, with a checksum that is wrong. Add it last.
  BundleBuilder& AddSparse(const std::string& key, DType dtype, const Shape& shape);

  BundleBuilder& AppendToEntry(const std::string& key, const std::string& fields) {
    entries_.at(key) += fields;
    return *this;
  }

  // Returns `prefix`.
  std::filesystem::path Write(const std::filesystem::path& prefix) const;

  bool big_endian = false;
  bool snappy = false;
  size_t block_size = 256 << 10;
  int extra_shards_in_header = 0;

 private:
  void Store(const std::string& key, DType dtype, const Shape& shape, const std::string& bytes,
             uint32_t masked_crc, int shard);

  std::map<std::string, std::string> entries_;
  std::vector<std::string> shards_ = {""};
  int64_t sparse_bytes_ = 0;
};

}  // namespace ckptscope::test
