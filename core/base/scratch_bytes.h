#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string_view>

namespace ckptscope {

// A buffer that is written before it is read, so it is not cleared as a vector would be.
class ScratchBytes {
 public:
  explicit ScratchBytes(size_t size)
      : data_(std::make_unique_for_overwrite<Bytes>(size)), size_(size) {}

  std::span<std::byte> bytes() { return {data_.get(), size_}; }
  std::string_view text() const { return {reinterpret_cast<const char*>(data_.get()), size_}; }

 private:
  using Bytes = std::byte[];  // NOLINT(*-c-arrays)

  std::unique_ptr<Bytes> data_;
  size_t size_;
};

}  // namespace ckptscope
