#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include <absl/functional/function_ref.h>

namespace ckptscope {

// Converts any bytes to one line of valid UTF-8 that is safe on a terminal and in a label. Control
// and direction characters and invalid bytes become escapes such as \n, \u202e and \xff.
std::string Printable(std::string_view bytes);

// Like Printable, but in double quotes and shortened if very long. Use it for names in messages.
std::string Quoted(std::string_view bytes);

// Changes only the bytes that are not UTF-8, to escapes such as \xff.
std::string ValidUtf8(std::string_view bytes);

// Decodes UTF-8. An invalid byte is returned as its own value.
std::u32string CodePointsOf(std::string_view bytes);

void AppendUtf8(char32_t code, std::string& out);

// Like ValidUtf8, but as a quoted CSV cell. A leading apostrophe is added to text that a
// spreadsheet would run as a formula.
std::string CsvText(std::string_view bytes);

// Whether the bytes are UTF-8 with no control characters but tabs and line ends.
bool IsText(std::string_view bytes);

// The terminal columns that printable text takes.
int DisplayWidth(std::string_view text);

// Converts a text file to UTF-8, handling a byte-order mark and UTF-16.
std::string DecodeTextFile(std::string bytes);
// Like DecodeTextFile, but also converts every line end to \n.
std::string NormalizeTextFile(std::string bytes);

// For matching that ignores case and the way an accent is encoded.
std::string FoldCase(std::string_view text);

// Removes leading and trailing white space.
std::string_view Trimmed(std::string_view text);

// Cuts "NAME=VALUE" at the first "=" that has no backslash before it. In NAME, "\=" becomes "=".
std::optional<std::pair<std::string, std::string>> SplitAtEquals(std::string_view text);
// Moves the split to the next "=": ("a", "b=c") becomes ("a=b", "c"). Returns false if `value` has
// no "=".
bool MoveToNextEquals(std::string& name, std::string& value);

// The order people expect: layer_2 before layer_10, case ignored, a scope's members together.
// Strings that differ never tie.
bool NaturalLess(std::string_view a, std::string_view b);

// "1 tensor", "1,024 tensors".
std::string Counted(int64_t count, std::string_view noun);

// Returns "a and b", or "a, b, c and 12 more". `name_at` is called only for the names shown.
std::string ListNames(size_t count, absl::FunctionRef<std::string(size_t)> name_at);
// "a, b or c", with all the words.
std::string JoinWords(std::span<const std::string> words, std::string_view conjunction);

}  // namespace ckptscope
