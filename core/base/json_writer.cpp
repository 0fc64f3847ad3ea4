#include "core/base/json_writer.h"

#include <array>
#include <cmath>
#include <cstring>
#include <stdexcept>
#include <utility>

#include <fmt/compile.h>
#include <fmt/format.h>

#include "core/base/rapidjson.h"
#include "core/base/text.h"

namespace ckptscope {
namespace {

// Whether all is printable ASCII other than a quote or a backslash. It tests eight bytes at a time.
bool IsPlainInJson(std::string_view bytes) {
  constexpr uint64_t kOnes = 0x0101010101010101;
  // Each term sets the top bit of some byte if the word has a byte of its kind.
  const auto marks_of = [](uint64_t word) {
    return word | (word + kOnes) | (word - (kOnes * ' ')) | ((word ^ (kOnes * '"')) - kOnes) |
           ((word ^ (kOnes * '\\')) - kOnes);
  };
  uint64_t marks = 0;
  for (uint64_t word = 0; bytes.size() >= sizeof word; bytes.remove_prefix(sizeof word)) {
    std::memcpy(&word, bytes.data(), sizeof word);
    marks |= marks_of(word);
  }
  uint64_t rest = kOnes * ' ';
  for (const char byte : bytes) rest = (rest << 8) | static_cast<uint8_t>(byte);
  return ((marks | marks_of(rest)) & (kOnes * 0x80)) == 0;
}

// JSON allows DEL and U+0080 to U+009F as they are, but a terminal would obey them.
std::string WithControlsEscaped(std::string_view json) {
  std::string escaped;
  for (size_t at = 0; at < json.size(); ++at) {
    const bool is_high_control = json[at] == '\xC2' && static_cast<uint8_t>(json[at + 1]) < 0xA0;
    if (is_high_control) ++at;
    if (is_high_control || json[at] == '\x7F') {
      escaped += fmt::format("\\u{:04x}", static_cast<uint8_t>(json[at]));
    } else {
      escaped += json[at];
    }
  }
  return escaped;
}

}  // namespace

struct JsonWriter::State {
  rapidjson::StringBuffer pending;
  rapidjson::Writer<rapidjson::StringBuffer> writer{pending};
  bool may_have_controls = false;
};

JsonWriter::JsonWriter(TextSink sink) : sink_(std::move(sink)), state_(std::make_unique<State>()) {}

JsonWriter::~JsonWriter() = default;

JsonWriter& JsonWriter::BeginObject() {
  state_->writer.StartObject();
  return *this;
}

JsonWriter& JsonWriter::EndObject() {
  state_->writer.EndObject();
  return Written();
}

JsonWriter& JsonWriter::BeginArray() {
  state_->writer.StartArray();
  return *this;
}

JsonWriter& JsonWriter::EndArray() {
  state_->writer.EndArray();
  return Written();
}

JsonWriter& JsonWriter::String(std::string_view bytes) {
  if (IsPlainInJson(bytes)) {
    bytes.copy(RoomForPlainString(bytes.size()), bytes.size());
    return Written();
  }
  const std::string valid = ValidUtf8(bytes);
  state_->may_have_controls = true;
  // RapidJSON counts in 32 bits, and reserves six bytes for each.
  if (valid.size() > UINT32_MAX / 8)
    throw std::length_error("a string is too long for JSON output");
  state_->writer.String(valid.data(), static_cast<rapidjson::SizeType>(valid.size()));
  return Written();
}

// RapidJSON's own digits are not always the shortest, and it writes 1 as 1.0.
JsonWriter& JsonWriter::Number(double value) {
  if (!std::isfinite(value)) return Null();
  std::array<char, 32> digits{};
  return Literal({digits.begin(), fmt::format_to(digits.begin(), FMT_COMPILE("{}"), value)});
}

JsonWriter& JsonWriter::Integer(int64_t value) {
  state_->writer.Int64(value);
  return Written();
}

JsonWriter& JsonWriter::Integers(std::span<const int64_t> values) {
  BeginArray();
  for (const int64_t value : values) Integer(value);
  return EndArray();
}

JsonWriter& JsonWriter::Literal(std::string_view json) {
  // RawValue writes the separator. It would copy the text a byte at a time.
  state_->writer.RawValue("", 0, rapidjson::kNullType);
  json.copy(state_->pending.Push(json.size()), json.size());
  return Written();
}

// RapidJSON copies a byte at a time, which would add a tenth to the time of a long listing.
char* JsonWriter::RoomForPlainString(size_t size) {
  state_->writer.RawValue("", 0, rapidjson::kStringType);
  char* quoted = state_->pending.Push(size + 2);
  quoted[0] = quoted[size + 1] = '"';
  return quoted + 1;
}

JsonWriter& JsonWriter::Written() {
  constexpr size_t kLargestPending = 64 << 10;
  rapidjson::StringBuffer& pending = state_->pending;
  const bool is_complete = state_->writer.IsComplete();
  if (!is_complete && pending.GetSize() < kLargestPending) return *this;
  if (is_complete) pending.Put('\n');
  const size_t size = pending.GetSize();
  const std::string_view text(pending.GetString(), size);
  std::exchange(state_->may_have_controls, false) ? sink_(WithControlsEscaped(text)) : sink_(text);
  pending.Clear();
  return *this;
}

std::string JsonQuoted(std::string_view bytes) {
  std::string json;
  JsonWriter([&](std::string_view text) { json += text; }).String(bytes);
  json.pop_back();
  return json;
}

}  // namespace ckptscope
