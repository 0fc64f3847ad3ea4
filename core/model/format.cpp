#include "core/model/format.h"

#include <algorithm>

#include <fmt/format.h>
#include <fnmatch.h>

#include "core/base/text.h"

namespace ckptscope {
namespace {

Formats& Table() {
  static Formats formats;
  return formats;
}

}  // namespace

void UseFormats(Formats formats) { Table() = formats; }

Formats KnownFormats() { return Table(); }

std::string ReadableFormatTitles(std::string_view conjunction) {
  std::vector<std::string> titles;
  for (const Format* format : KnownFormats()) {
    if (format->open != nullptr && !format->holds_summaries) titles.emplace_back(format->title);
  }
  return JoinWords(titles, conjunction);
}

const Format* RecognizeFile(const Address& file) {
  constexpr int64_t kHeadBytes = 512;
  const auto opened = OpenFile(file);
  if (!opened.ok()) return nullptr;
  const std::string head =
      (*opened)->ReadString({0, std::min((*opened)->size(), kHeadBytes)}).value_or("");
  for (const Format* format : KnownFormats()) {
    if (format->recognizes != nullptr && format->recognizes(file.name(), head)) return format;
  }
  return nullptr;
}

absl::Status CheckNotOfUnreadFormat(const Address& file) {
  const Format* format = RecognizeFile(file);
  if (format == nullptr || format->open != nullptr) return absl::OkStatus();
  return absl::UnimplementedError(
      fmt::format("{} is in the {} format, which ckptscope does not open; it opens {} checkpoints",
                  file.text(), format->title, ReadableFormatTitles("and")));
}

bool IsCheckpointFileName(const std::string& name) {
  return std::ranges::any_of(KnownFormats(), [&](const Format* format) {
    return std::ranges::any_of(format->file_patterns, [&](std::string_view pattern) {
      return fnmatch(std::string(pattern).c_str(), name.c_str(), 0) == 0;
    });
  });
}

absl::StatusOr<StoredArray> OpenArray(const Address& file) {
  if (const Format* own = RecognizeFile(file); own != nullptr && own->open_array != nullptr)
    return own->open_array(file);
  // The first reader says what is wrong with the file.
  for (const Format* format : KnownFormats()) {
    if (format->open_array != nullptr) return format->open_array(file);
  }
  return absl::UnimplementedError("no format can read the array in " + file.text());
}

absl::Status HasNoValues(const Save& save) {
  return absl::InvalidArgumentError(
      fmt::format("{} is a {}, which holds no values", save.address.text(),
                  save.format->holds_summaries ? "summary" : "graph"));
}

}  // namespace ckptscope
