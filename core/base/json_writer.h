#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>

namespace ckptscope {

using TextSink = std::function<void(std::string_view)>;

// Streams one JSON value. A library's document tree would hold all of it, and a tensor's values or
// a million tensors' figures do not fit.
class JsonWriter {
 public:
  explicit JsonWriter(TextSink sink) : sink_(std::move(sink)) {}

  JsonWriter& BeginObject() { return Open('{'); }
  JsonWriter& EndObject() { return Close('}'); }
  JsonWriter& BeginArray() { return Open('['); }
  JsonWriter& EndArray() { return Close(']'); }
  // `name` needs no escaping.
  JsonWriter& Key(std::string_view name);
  JsonWriter& EscapedKey(std::string_view bytes);

  // Bytes that are not UTF-8 become the four characters \xNN.
  JsonWriter& String(std::string_view bytes);
  // Null if it is not finite.
  JsonWriter& Number(double value);
  JsonWriter& Integer(int64_t value);
  JsonWriter& Integers(std::span<const int64_t> values);
  JsonWriter& Bool(bool value) { return Literal(value ? "true" : "false"); }
  JsonWriter& Null() { return Literal("null"); }
  // Text that is already JSON.
  JsonWriter& Literal(std::string_view json);

 private:
  JsonWriter& Open(char bracket);
  JsonWriter& Close(char bracket);
  void StartValue();

  TextSink sink_;
  std::string pending_;
  int depth_ = 0;
  bool needs_comma_ = false;
};

}  // namespace ckptscope
