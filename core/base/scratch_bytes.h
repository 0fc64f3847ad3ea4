#pragma once

#include <array>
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

// A buffer for long reads. It starts at a page, as many tensors do in their files: AMD's Zen 3
// copies four times as slowly to a place that is a few bytes further into its page than the source.
template <size_t kSize>
class ReadBuffer {
 public:
  std::span<std::byte> bytes() { return pages_->bytes; }

 private:
  struct alignas(4096) Pages {
    std::array<std::byte, kSize> bytes;
  };

  std::unique_ptr<Pages> pages_ = std::make_unique<Pages>();
};

}  // namespace ckptscope
