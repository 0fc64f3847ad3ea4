#include "core/labels/labels.h"

#include <algorithm>
#include <array>

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <fmt/format.h>
#include <graph.pb.h>

#include "core/base/text.h"
#include "core/labels/records.h"
#include "core/storage/message_file.h"
#include "core/storage/storage.h"

namespace ckptscope {
namespace {

namespace fs = std::filesystem;

constexpr int64_t kLargestLabelFile = 256 << 20;
constexpr size_t kLinesSampled = 200;

bool IsNumber(std::string_view text) {
  double ignored = 0;
  return absl::SimpleAtod(std::string(text), &ignored);
}

bool IsLabelTitle(const std::string& cell) {
  constexpr auto kTitles =
      std::to_array<std::string_view>({"label", "labels", "name", "term", "text", "title", "token",
                                       "tokens", "vocab", "word", "words"});
  return std::ranges::count(kTitles, absl::AsciiStrToLower(std::string(Trimmed(cell)))) > 0;
}

// Outside a CSV file, a comma may be part of a label, and separates only if a number follows it.
char FindSeparator(std::span<const std::string_view> sample, bool is_csv) {
  const auto in_most = [&](auto test) {
    return 2 * std::ranges::count_if(sample, test) > std::ssize(sample);
  };
  for (const char separator : {'\t', ';', ',', ' '}) {
    const bool separates = in_most([&](std::string_view line) {
      const size_t last = line.rfind(separator);
      return last != std::string_view::npos &&
             (separator == '\t' || (is_csv && separator != ' ') || IsNumber(line.substr(last + 1)));
    });
    // A space is part of labels such as "class 7", which all start alike.
    const auto start_of = [](std::string_view line) { return line.substr(0, line.find(' ')); };
    const auto has_one_space = [](std::string_view line) {
      return std::ranges::count(line, ' ') == 1;
    };
    if (separator == ' ' && (!std::ranges::all_of(sample, has_one_space) ||
                             start_of(sample[sample.size() / 2]) == start_of(sample.back())))
      break;
    if (separates) return separator;
  }
  return '\t';
}

// White space can be a label, so such lines go only if the count is too high with them.
void DropBlankLines(TextList& lines, int64_t rows) {
  const auto is_blank = [](std::string_view line) {
    return line.find_first_not_of(" \t\x1A") == std::string_view::npos;
  };
  while (!lines.empty() &&
         (lines.back().empty() || (std::ssize(lines) > rows && is_blank(lines.back()))))
    lines.KeepFirst(lines.size() - 1);
  if (std::ssize(lines) <= rows ||
      std::ssize(lines) - std::ranges::count_if(lines.All(), is_blank) != rows)
    return;
  TextList kept;
  for (const std::string_view line : lines.All()) {
    if (!is_blank(line)) kept.Add(line);
  }
  lines = std::move(kept);
}

absl::StatusOr<TextList> ReadLabelLines(const fs::path& path) {
  CKPT_ASSIGN_OR_RETURN(std::string text, ReadWholeFile(path, kLargestLabelFile));
  text = NormalizeTextFile(text);
  if (text.find('\0') == std::string::npos) return SplitLines(text);
  return absl::InvalidArgumentError(
      fmt::format("{} is not text; save the labels as UTF-8, one on each line", path.string()));
}

// Quotes protect separators in a CSV file. In a plain list they are part of a label.
absl::StatusOr<TextList> ReadRecords(const fs::path& path, int64_t rows) {
  CKPT_ASSIGN_OR_RETURN(TextList lines, ReadLabelLines(path));
  DropBlankLines(lines, rows);
  if (lines.empty()) return lines;
  const bool is_csv = absl::AsciiStrToLower(path.extension().string()) == ".csv";
  std::vector<std::string_view> sample(std::min(lines.size(), kLinesSampled));
  for (size_t i = 0; i < sample.size(); ++i) sample[i] = lines[i];
  const char separator = FindSeparator(sample, is_csv);
  const bool has_quotes = is_csv || separator == ',' || separator == ';' ||
                          std::ranges::all_of(sample, [](std::string_view line) {
                            return line.size() > 1 && line.front() == '"';
                          });
  const size_t line_count = lines.size();
  TextList records = ParseRecords(std::move(lines), separator, has_quotes, rows);
  if (records.size() < line_count) DropBlankLines(records, rows);
  return records;
}

using Cells = std::vector<std::string>;

// Counts the title or comment lines above the header, if exactly one label for each row follows it.
size_t CountLinesAboveHeader(const std::vector<Cells>& sample, int64_t surplus) {
  constexpr int64_t kMostAbove = 8;
  const int64_t above = surplus - 1;
  const bool fits = above > 0 && above <= kMostAbove && above < std::ssize(sample) &&
                    std::ranges::any_of(sample[above], IsLabelTitle);
  return fits ? above : 0;
}

// Such as <unk> or [PAD]. One of them explains a vocabulary that is a line longer than the matrix.
bool IsSpecialToken(std::string_view line) {
  return line.size() > 2 && ((line.front() == '<' && line.back() == '>') ||
                             (line.front() == '[' && line.back() == ']'));
}

bool HasTextAboveNumbers(const std::vector<Cells>& sample) {
  for (size_t column = 0; sample.size() > 2 && sample[0].size() > 1 && column < sample[0].size();
       ++column) {
    const auto is_number = [&](const Cells& cells) {
      return column < cells.size() && IsNumber(cells[column]);
    };
    if (!is_number(sample[0]) && std::all_of(sample.begin() + 1, sample.end(), is_number))
      return true;
  }
  return false;
}

// The one with such a title, or else the first that is not all numbers.
size_t FindLabelColumn(const std::vector<std::vector<std::string>>& sample, bool has_header) {
  const std::vector<std::string>& first = sample.front();
  if (const auto titled = std::ranges::find_if(first, IsLabelTitle);
      has_header && titled != first.end())
    return titled - first.begin();
  for (size_t column = 0; column < first.size(); ++column) {
    const auto is_text = [&](const auto& cells) {
      return column < cells.size() && !cells[column].empty() && !IsNumber(cells[column]);
    };
    if (std::any_of(sample.begin() + (has_header ? 1 : 0), sample.end(), is_text)) return column;
  }
  return 0;
}

}  // namespace

std::optional<int64_t> Labels::Find(const std::string& label) const {
  if (const size_t exact = items.Find(label); exact < items.size()) return exact;
  for (size_t row = 0; row < items.size(); ++row) {
    if (Trimmed(items[row]) == label) return row;
  }
  return std::nullopt;
}

absl::StatusOr<Labels> ReadLabels(const fs::path& path, int64_t rows) {
  CKPT_ASSIGN_OR_RETURN(const TextList lines, ReadRecords(path, rows));
  if (lines.empty())
    return absl::InvalidArgumentError(fmt::format("{} holds no labels", path.string()));
  std::vector<Cells> sample(std::min(lines.size(), kLinesSampled));
  for (size_t i = 0; i < sample.size(); ++i) sample[i] = CellsOf(lines[i]);
  const auto above =
      static_cast<ptrdiff_t>(CountLinesAboveHeader(sample, std::ssize(lines) - rows));
  const int64_t count = std::ssize(lines) - above;
  sample.erase(sample.begin(), sample.begin() + above);

  Labels labels{.path = path};
  const bool looks_like_header = std::ranges::any_of(sample.front(), IsLabelTitle);
  const bool is_one_over =
      count == rows + 1 && !IsSpecialToken(lines[above]) && !IsSpecialToken(lines.back());
  const bool has_header =
      is_one_over || HasTextAboveNumbers(sample) || (looks_like_header && count != rows);
  const size_t column = FindLabelColumn(sample, has_header);
  const int64_t listed = count - (has_header ? 1 : 0);
  for (int64_t row = 0; row < std::min(listed, rows); ++row) {
    const Cells cells = CellsOf(lines[std::ssize(lines) - listed + row]);
    labels.items.Add(column < cells.size() ? cells[column] : "");
  }

  const std::string name = path.filename();
  if (listed != rows) {
    labels.note = fmt::format("{} has {} for {}; they are matched from the top", name,
                              Counted(listed, "label"), Counted(rows, "row"));
  } else if (looks_like_header && !has_header) {
    labels.note = fmt::format(
        "{} has as many lines as there are rows, so its first is taken for a label, not a header",
        name);
  } else if (has_header && !looks_like_header && sample.front().size() == 1) {
    labels.note = fmt::format("{} has one line too many; its first, {}, is taken for a header",
                              name, Quoted(sample.front().front()));
  }
  return labels;
}

absl::StatusOr<std::optional<fs::path>> FindProjectorLabels(const fs::path& folder,
                                                            const std::vector<std::string>& names) {
  wire::Projector config;
  const absl::Status read = ReadMessageFile(folder / "projector_config.pbtxt", config);
  if (absl::IsNotFound(read)) return std::nullopt;
  CKPT_RETURN_IF_ERROR(read);
  for (const auto& embedding : config.embeddings()) {
    const std::string& given = embedding.metadata_path();
    const auto is_meant = [&](const std::string& name) {
      return embedding.tensor_name() == name || embedding.tensor_name() == name + ":0";
    };
    if (given.empty() || std::ranges::none_of(names, is_meant)) continue;
    // The path is often stale, as in a state file.
    const fs::path beside = folder / given.substr(given.find_last_of("/\\") + 1);
    return IsThere(beside) ? beside : folder / given;
  }
  return std::nullopt;
}

}  // namespace ckptscope
