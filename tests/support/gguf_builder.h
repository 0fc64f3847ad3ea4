#pragma once

#include <bit>

#include "tests/support/files.h"

namespace ckptscope::test {

class GgufBuilder {
 public:
  GgufBuilder& AddText(const std::string& key, const std::string& text) {
    return AddItem(key, 8, Text(text));
  }
  GgufBuilder& AddCount(const std::string& key, uint32_t count) {
    return AddItem(key, 4, Bytes(count));
  }

  GgufBuilder& AddTensor(const std::string& key, const Shape& shape, uint32_t type,
                         const std::string& bytes) {
    tensors_ += Text(key) + Bytes(static_cast<uint32_t>(shape.size()));
    for (size_t axis = shape.size(); axis > 0; --axis) tensors_ += Bytes(shape[axis - 1]);
    tensors_ += Bytes(type) + Bytes(data_.size());
    data_ = Padded(data_ + bytes);
    ++tensor_count_;
    return *this;
  }

  // One block whose values are half of -16, -15, … 15.
  GgufBuilder& AddQ8Ramp(const std::string& key) {
    std::string block = Bytes(uint16_t{0x3800});
    for (int i = -16; i < 16; ++i) block += static_cast<char>(i);
    return AddTensor(key, {1, 32}, 8, block);
  }

  fs::path Write(const fs::path& file) const {
    WriteBytes(file, Padded("GGUF" + Bytes(uint32_t{3}) + Bytes(tensor_count_) +
                            Bytes(item_count_) + items_ + tensors_) +
                         data_);
    return file;
  }

 private:
  template <typename Number>
  static std::string Bytes(Number number) {
    const auto bytes = std::bit_cast<std::array<char, sizeof number>>(number);
    return {bytes.begin(), bytes.end()};
  }
  static std::string Text(const std::string& text) { return Bytes(text.size()) + text; }
  static std::string Padded(const std::string& bytes) {
    return bytes + std::string(-bytes.size() % 32, '\0');
  }

  GgufBuilder& AddItem(const std::string& key, uint32_t type, const std::string& value) {
    items_ += Text(key) + Bytes(type) + value;
    ++item_count_;
    return *this;
  }

  std::string items_;
  std::string tensors_;
  std::string data_;
  uint64_t item_count_ = 0;
  uint64_t tensor_count_ = 0;
};

}  // namespace ckptscope::test
