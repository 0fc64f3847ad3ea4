#include "core/base/json_writer.h"

#include <array>
#include <charconv>
#include <cmath>
#include <utility>

#include <fmt/format.h>

#include "core/base/text.h"

namespace ckptscope {

JsonWriter& JsonWriter::Key(std::string_view name) {
  StartValue();
  (((pending_ += '"') += name) += '"') += ':';
  needs_comma_ = false;
  return *this;
}

JsonWriter& JsonWriter::EscapedKey(std::string_view bytes) {
  const std::string quoted = JsonQuoted(bytes);
  return Key(std::string_view(quoted).substr(1, quoted.size() - 2));
}

JsonWriter& JsonWriter::String(std::string_view bytes) {
  static constexpr auto kIsSpecial = [] {
    std::array<uint8_t, 256> table{};
    for (size_t code = 0; code < table.size(); ++code)
      table[code] = code < 0x20 || code >= 0x7F || code == '"' || code == '\\' ? 1 : 0;
    return table;
  }();
  unsigned special = 0;
  for (const char byte : bytes) special |= kIsSpecial[static_cast<uint8_t>(byte)];
  if (special != 0) return Literal(JsonQuoted(bytes));
  StartValue();
  ((pending_ += '"') += bytes) += '"';
  return *this;
}

JsonWriter& JsonWriter::Number(double value) {
  if (!std::isfinite(value)) return Null();
  std::array<char, 32> digits{};
  return Literal({digits.begin(), std::to_chars(digits.begin(), digits.end(), value).ptr});
}

JsonWriter& JsonWriter::Integer(int64_t value) { return Literal(fmt::format_int(value).c_str()); }

JsonWriter& JsonWriter::Integers(std::span<const int64_t> values) {
  BeginArray();
  for (const int64_t value : values) Integer(value);
  return EndArray();
}

JsonWriter& JsonWriter::Literal(std::string_view json) {
  StartValue();
  pending_ += json;
  return *this;
}

JsonWriter& JsonWriter::Open(char bracket) {
  StartValue();
  pending_ += bracket;
  needs_comma_ = false;
  ++depth_;
  return *this;
}

JsonWriter& JsonWriter::Close(char bracket) {
  pending_ += bracket;
  needs_comma_ = true;
  if (--depth_ == 0) sink_(std::exchange(pending_, {}) + '\n');
  return *this;
}

void JsonWriter::StartValue() {
  constexpr size_t kLargestPending = 64 << 10;
  if (pending_.size() > kLargestPending) {
    sink_(pending_);
    pending_.clear();
  }
  if (std::exchange(needs_comma_, true)) pending_ += ',';
}

}  // namespace ckptscope
