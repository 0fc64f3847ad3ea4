#pragma once

#include <cstdint>
#include <string>

namespace ckptscope {

// The name of a block type. It takes two bytes, since a model may list very many tensors.
class Encoding {
 public:
  Encoding() = default;
  // Thread-safe. There must be only a bounded number of names.
  explicit Encoding(const std::string& name);

  explicit operator bool() const { return number_ != 0; }
  std::string name() const;
  bool operator==(const Encoding&) const = default;

 private:
  uint16_t number_ = 0;
};

}  // namespace ckptscope
