#pragma once

#include <optional>
#include <span>
#include <string>
#include <variant>

#include <absl/functional/function_ref.h>

#include "core/storage/storage.h"

namespace ckptscope {

struct JsonObjectStart {};
struct JsonArrayStart {};
// An integer beyond int64 is a double, and a number beyond double is NaN. A string lasts only
// during the visit.
using JsonValue = std::variant<std::nullptr_t, bool, int64_t, double, std::string_view,
                               JsonObjectStart, JsonArrayStart>;

// Is given each value in file order, with the keys that lead to it. An array's items have the empty
// key.
using JsonVisitor =
    absl::FunctionRef<absl::Status(std::span<const std::string> path, const JsonValue& value)>;

// Streams the JSON value at the start of `range`, and returns the position after it. It accepts
// NaN and Infinity, which Python writes. Errors name the file.
absl::StatusOr<int64_t> ReadJson(const File& file, ByteRange range, JsonVisitor visit,
                                 const Work& work = {});

// Reads a whole JSON file, however an editor has saved it.
absl::Status ReadJsonFile(const Address& address, int64_t max_bytes, JsonVisitor visit,
                          const Work& work = {});

// A string within a JSON text. The path is as above, except that an array's items have their
// position as their key. For a key, it leads to the object.
struct JsonString {
  std::span<const std::string> path;
  std::string_view text;
  bool is_key = false;
};

// Changes the strings for which `replace` returns another, and leaves every other byte as it is.
// Errors name `name`.
absl::StatusOr<std::string> ReplaceJsonStrings(
    const std::string& json, const std::string& name,
    absl::FunctionRef<std::optional<std::string>(const JsonString&)> replace);

// A string as it is, and another value as JSON spells it. An object is "{…}" and an array "[…]".
std::string TextOf(const JsonValue& value);

}  // namespace ckptscope
