#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "app/cli/console.h"
#include "core/tensor/shape.h"

namespace ckptscope::cli {

// Streams one JSON value. A library's document tree would hold all of it, and a tensor's values or
// a million tensors' figures do not fit.
class JsonWriter {
 public:
  explicit JsonWriter(Console& console) : console_(console) {}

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
  JsonWriter& Integers(const Shape& values);
  JsonWriter& Bool(bool value) { return Literal(value ? "true" : "false"); }
  JsonWriter& Null() { return Literal("null"); }
  // Text that is already JSON.
  JsonWriter& Literal(std::string_view json);

 private:
  JsonWriter& Open(char bracket);
  JsonWriter& Close(char bracket);
  void StartValue();

  Console& console_;
  std::string pending_;
  int depth_ = 0;
  bool needs_comma_ = false;
};

}  // namespace ckptscope::cli
