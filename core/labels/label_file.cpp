#include "core/labels/label_file.h"

#include <algorithm>

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include "core/base/status.h"
#include "core/base/text.h"
#include "core/labels/id_column.h"
#include "core/labels/json_vocabulary.h"
#include "core/labels/records.h"
#include "core/storage/storage.h"

namespace ckptscope {
namespace {

namespace fs = std::filesystem;

constexpr int64_t kLargestLabelFile = (int64_t{2} << 30) - 1;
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
  text = NormalizeTextFile(std::move(text));
  if (text.find('\0') == std::string::npos) return SplitLines(std::move(text));
  return absl::InvalidArgumentError(
      fmt::format("{} is not text; save the labels as UTF-8, one on each line", path.string()));
}

// Quotes protect separators in a CSV file. In a plain list they are part of a label.
absl::Status ReadRecords(int64_t rows, Labels& labels) {
  CKPT_ASSIGN_OR_RETURN(TextList lines, ReadLabelLines(labels.path));
  DropBlankLines(lines, rows);
  if (lines.empty()) return absl::OkStatus();
  const bool is_csv = absl::AsciiStrToLower(labels.path.extension().string()) == ".csv";
  std::vector<std::string_view> sample(std::min(lines.size(), kLinesSampled));
  for (size_t i = 0; i < sample.size(); ++i) sample[i] = lines[i];
  const char separator = FindSeparator(sample, is_csv);
  const auto is_quoted = [](std::string_view line) { return line.size() > 1 && line[0] == '"'; };
  const bool has_quotes =
      is_csv || separator == ',' || separator == ';' || std::ranges::all_of(sample, is_quoted);
  const auto line_count = std::ssize(lines);
  // A file with ids need not list every row, so its length says nothing about its quotes.
  const std::vector<std::string> first = absl::StrSplit(std::string(sample[0]), separator);
  const bool lists_some = line_count != rows + 1 && std::ranges::any_of(first, IsIdTitle);
  labels.has_decimal_comma = separator == ';';
  labels.records = ParseRecords(std::move(lines), separator, has_quotes, lists_some ? 0 : rows);
  if (std::ssize(labels.records) < line_count) DropBlankLines(labels.records, rows);
  return absl::OkStatus();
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

std::vector<std::string> TitlesOf(const std::vector<Cells>& sample, bool has_header) {
  std::vector<std::string> titles(std::ranges::max(sample, {}, &Cells::size).size());
  for (size_t column = 0; column < titles.size(); ++column) {
    if (has_header && column < sample[0].size()) titles[column] = Trimmed(sample[0][column]);
    if (titles[column].empty()) titles[column] = fmt::format("column {}", column + 1);
  }
  return titles;
}

// Finds the header and the label column, and matches the records with the rows from the top.
void ReadHeader(int64_t rows, Labels& labels) {
  const TextList& records = labels.records;
  std::vector<Cells> sample(std::min(records.size(), kLinesSampled));
  for (size_t i = 0; i < sample.size(); ++i) sample[i] = CellsOf(records[i]);
  const size_t above = CountLinesAboveHeader(sample, std::ssize(records) - rows);
  const auto count = static_cast<int64_t>(records.size() - above);
  sample.erase(sample.begin(), sample.begin() + static_cast<ptrdiff_t>(above));
  const Cells& first = sample.front();
  const bool looks_like_header = std::ranges::any_of(first, IsLabelTitle);
  const bool is_one_over =
      count == rows + 1 && !IsSpecialToken(records[above]) && !IsSpecialToken(records.back());
  const bool names_columns = first.size() > 1 && std::ranges::any_of(first, IsIdTitle) &&
                             std::ranges::none_of(first, IsNumber);
  const bool has_header = is_one_over || names_columns || HasTextAboveNumbers(sample) ||
                          (looks_like_header && count != rows);
  labels.titles = TitlesOf(sample, has_header);
  labels.label_column = FindLabelColumn(sample, has_header);
  labels.first_record = above + (has_header ? 1 : 0);
  const int64_t listed = count - (has_header ? 1 : 0);
  labels.count = std::min(listed, rows);
  const std::string name = labels.path.filename();
  if (listed != rows) {
    labels.note = fmt::format("{} has {} for {}; they are matched from the top", name,
                              Counted(listed, "label"), Counted(rows, "row"));
  } else if (looks_like_header && !has_header) {
    labels.note = fmt::format(
        "{} has as many lines as there are rows, so its first is taken for a label, not a header",
        name);
  } else if (has_header && !looks_like_header && first.size() == 1) {
    labels.note = fmt::format("{} has one line too many; its first, {}, is taken for a header",
                              name, Quoted(first.front()));
  }
}

}  // namespace

absl::StatusOr<Labels> ReadLabels(const fs::path& path, int64_t rows, RowIds ids) {
  if (absl::AsciiStrToLower(path.extension().string()) == ".json")
    return ReadJsonVocabulary(path, rows);
  Labels labels{.path = path};
  CKPT_RETURN_IF_ERROR(ReadRecords(rows, labels));
  if (labels.records.empty())
    return absl::InvalidArgumentError(fmt::format("{} holds no labels", path.string()));
  ReadHeader(rows, labels);
  JoinByIdColumn(rows, ids, labels);
  return labels;
}

}  // namespace ckptscope
