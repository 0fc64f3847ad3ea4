#include "core/formats/state_file.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>
#include <fmt/format.h>

#include "core/base/file.h"
#include "core/base/text.h"

namespace ckptscope {
namespace {

constexpr int64_t kLargestStateFile = 16 << 20;

std::string BaseName(absl::string_view path) {
  return std::string(path.substr(path.find_last_of("/\\") + 1));
}

// People edit these files, so the quotes may be of any kind, or missing.
absl::string_view Unquote(absl::string_view value) {
  using Quotes = std::pair<absl::string_view, absl::string_view>;
  for (const auto& [opening, closing] : {Quotes{"\"", "\""}, {"'", "'"}, {"“", "”"}, {"‘", "’"}}) {
    if (!absl::ConsumePrefix(&value, opening)) continue;
    size_t end = 0;
    while (end < value.size() && !absl::StartsWith(value.substr(end), closing)) {
      end += value[end] == '\\' ? 2 : 1;
    }
    return value.substr(0, end);
  }
  return value;
}

}  // namespace

// Protobuf's text parser is not used: it rejects the whole file for one bad line or escape.
absl::StatusOr<StateFile> ReadStateFile(const std::filesystem::path& path) {
  CKPT_ASSIGN_OR_RETURN(const std::string bytes, ReadWholeFile(path, kLargestStateFile));
  const std::string text = NormalizeTextFile(bytes);
  for (absl::string_view line : absl::StrSplit(text, '\n')) {
    line = absl::StripAsciiWhitespace(line);
    if (!absl::ConsumePrefix(&line, "model_checkpoint_path")) continue;
    line = absl::StripLeadingAsciiWhitespace(line);
    if (!absl::ConsumePrefix(&line, ":")) continue;
    const absl::string_view value = Unquote(absl::StripLeadingAsciiWhitespace(line));
    StateFile state;
    if (std::string unescaped; absl::CUnescape(value, &unescaped)) {
      state.latest_names.push_back(BaseName(unescaped));
    }
    state.latest_names.push_back(BaseName(value));
    return state;
  }
  return absl::InvalidArgumentError(fmt::format("{} names no latest checkpoint", path.string()));
}

}  // namespace ckptscope
