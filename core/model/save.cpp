#include "core/model/save.h"

#include <algorithm>
#include <charconv>

#include <fmt/format.h>

#include "core/base/text.h"

namespace ckptscope {

void Save::NumberBy(std::string_view text) {
  series = text.substr(0, text.find_last_not_of("0123456789") + 1);
  if (uint64_t parsed = 0;
      std::from_chars(text.begin() + series.size(), text.end(), parsed).ec == std::errc())
    number = parsed;
}

void SortSaves(std::vector<Save>& saves) {
  std::ranges::stable_sort(saves, [](const Save& a, const Save& b) {
    return a.series != b.series ? NaturalLess(a.series, b.series) : a.number < b.number;
  });
}

std::optional<std::string> NoteOnOutsideRows(const Save& save, std::string_view treated) {
  const std::vector<Address>& folders = save.outside_rows;
  if (folders.empty()) return std::nullopt;
  return fmt::format(
      "The embedding rows in {} are not {}: they lie outside the checkpoint.",
      ListNames(folders.size(), [&](size_t i) { return Printable(folders[i].text()); }), treated);
}

}  // namespace ckptscope
