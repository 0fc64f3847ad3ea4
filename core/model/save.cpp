#include "core/model/save.h"

#include <algorithm>
#include <charconv>
#include <map>

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include "core/base/text.h"

namespace ckptscope {

namespace {

struct MaskedName {
  std::string pattern;
  std::vector<std::optional<uint64_t>> numbers;  // None for one that is not whole.
};

// The digit of a suffix, as in ".h5", is no number.
MaskedName MaskNumbers(std::string_view name) {
  MaskedName masked;
  const auto digits_at = [&](size_t at) {
    return std::min(name.find_first_not_of("0123456789", at), name.size());
  };
  const size_t suffix =
      name.ends_with(".h5") || name.ends_with(".hdf5") ? name.rfind('.') : name.size();
  for (size_t at = 0; at < name.size();) {
    size_t end = at < suffix ? digits_at(at) : at;
    std::optional<uint64_t> number;
    if (end > at && end + 1 < name.size() && name[end] == '.' && digits_at(end + 1) > end + 1) {
      end = digits_at(end + 1);
    } else if (end > at) {
      std::from_chars(&name[at], &name[at] + (end - at), number.emplace());
    } else if ((name.substr(at, 3) == "nan" || name.substr(at, 3) == "inf") &&
               (at + 3 == name.size() || !absl::ascii_isalpha(name[at + 3]))) {
      end = at + 3;
    }
    masked.pattern += end > at ? '#' : name[at];
    if (end > at) masked.numbers.push_back(number);
    at = std::max(end, at + 1);
  }
  return masked;
}

}  // namespace

void NumberByPattern(std::span<Save> saves) {
  std::map<std::string, std::vector<std::pair<Save*, MaskedName>>> runs;
  for (Save& save : saves) {
    MaskedName name = MaskNumbers(save.address.name());
    save.series = (save.address.parent() / name.pattern).text();
    // A name may itself hold a "#".
    runs[save.series + std::to_string(name.numbers.size())].emplace_back(&save, std::move(name));
  }
  for (const auto& [series, run] : runs) {
    const std::vector<std::optional<uint64_t>>& first = run.front().second.numbers;
    for (size_t place = 0; place < first.size(); ++place) {
      const auto number_of = [&](const auto& member) { return member.second.numbers[place]; };
      if (std::ranges::count(run, std::optional<uint64_t>(), number_of) > 0) continue;
      for (const auto& member : run) member.first->number = number_of(member);
      if (std::ranges::count(run, first[place], number_of) < std::ssize(run)) break;
    }
  }
}

void Save::NumberBy(std::string_view text) {
  size_t start = text.find_last_not_of("0123456789") + 1;
  // The digits of an escape, such as "%20", are no number.
  if (const size_t escape = text.rfind('%');
      escape != std::string_view::npos && Address(std::string(text)).is_web())
    start = std::clamp(escape + 3, start, text.size());
  series = text.substr(0, start);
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

void KeepByContent(std::vector<Address>& files,
                   absl::FunctionRef<bool(const Address&)> looks_right) {
  std::map<std::string, bool> by_pattern;
  std::erase_if(files, [&](const Address& file) {
    if (!file.is_remote()) return !looks_right(file);
    const auto [known, is_new] = by_pattern.try_emplace(MaskNumbers(file.name()).pattern);
    if (is_new) known->second = looks_right(file);
    return !known->second;
  });
}

}  // namespace ckptscope
