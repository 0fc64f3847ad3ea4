#include "core/formats/tensorflow/files/state_file.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>
#include <fmt/format.h>

#include "core/base/text.h"
#include "core/storage/storage.h"

namespace ckptscope {
namespace {

constexpr int64_t kLargestStateFile = 16 << 20;

std::string BaseName(absl::string_view path) {
  return std::string(path.substr(path.find_last_of("/\\") + 1));
}

// Users edit these files by hand, so the quotes may be of any kind, or missing.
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

std::vector<std::string> ReadingsOf(absl::string_view path) {
  if (std::string unescaped; absl::CUnescape(path, &unescaped))
    return {BaseName(unescaped), BaseName(path)};
  return {BaseName(path)};
}

}  // namespace

// Protobuf's text parser is not used: it rejects the whole file for one bad line or escape.
absl::StatusOr<StateFile> ReadStateFile(const Address& path) {
  CKPT_ASSIGN_OR_RETURN(const std::string bytes, ReadWholeFile(path, kLargestStateFile));
  const std::string text = NormalizeTextFile(bytes);
  StateFile state;
  for (const absl::string_view line : absl::StrSplit(text, '\n')) {
    const size_t colon = line.find(':');
    if (colon == absl::string_view::npos) continue;
    const absl::string_view field = absl::StripAsciiWhitespace(line.substr(0, colon));
    const absl::string_view value = Unquote(absl::StripAsciiWhitespace(line.substr(colon + 1)));
    if (field == "model_checkpoint_path" && state.latest_names.empty()) {
      state.latest_names = ReadingsOf(value);
      std::string unescaped;
      state.latest_path = absl::CUnescape(value, &unescaped) ? unescaped : std::string(value);
    }
    if (field == "all_model_checkpoint_paths")
      state.listed_names.push_back(ReadingsOf(value).front());
    if (double time = 0; absl::SimpleAtod(value, &time)) {
      if (field == "all_model_checkpoint_timestamps") state.times.push_back(time);
      if (field == "last_preserved_timestamp") state.last_preserved_time = time;
    }
  }
  if (state.times.size() != state.listed_names.size()) state.times.clear();
  if (!state.latest_names.empty()) return state;
  return absl::InvalidArgumentError(fmt::format("{} names no latest checkpoint", path.text()));
}

std::string StateText(const StateFile& state) {
  std::string text =
      fmt::format("model_checkpoint_path: \"{}\"\n", absl::CEscape(state.listed_names.back()));
  for (const std::string& name : state.listed_names)
    text += fmt::format("all_model_checkpoint_paths: \"{}\"\n", absl::CEscape(name));
  for (const double time : state.times)
    text += fmt::format("all_model_checkpoint_timestamps: {}\n", time);
  if (state.last_preserved_time)
    text += fmt::format("last_preserved_timestamp: {}\n", *state.last_preserved_time);
  return text;
}

}  // namespace ckptscope
