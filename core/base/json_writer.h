#pragma once

#include <cstdint>
#include <cstring>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace ckptscope {

using TextSink = std::function<void(std::string_view)>;

// Streams one JSON value through RapidJSON, by the program's rules for text and numbers. The sink
// gets the last piece, with a line end, when the outermost value is closed.
class JsonWriter {
 public:
  explicit JsonWriter(TextSink sink);
  JsonWriter(const JsonWriter&) = delete;
  JsonWriter& operator=(const JsonWriter&) = delete;
  ~JsonWriter();

  JsonWriter& BeginObject();
  JsonWriter& EndObject();
  JsonWriter& BeginArray();
  JsonWriter& EndArray();

  // In keys and strings, a byte that is not UTF-8 becomes the four characters \xNN.
  JsonWriter& Key(std::string_view bytes) { return String(bytes); }
  // A key that is written in the code needs no escapes.
  template <size_t kSize>
  JsonWriter& Key(const char (&literal)[kSize]) {  // NOLINT(*-c-arrays)
    std::memcpy(RoomForPlainString(kSize - 1), &literal[0], kSize - 1);
    return *this;
  }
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
  struct State;

  char* RoomForPlainString(size_t size);
  JsonWriter& Written();

  TextSink sink_;
  std::unique_ptr<State> state_;
};

// One string as JSON, with its quotes.
std::string JsonQuoted(std::string_view bytes);

}  // namespace ckptscope
