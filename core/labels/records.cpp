#include "core/labels/records.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <optional>

#include <absl/strings/str_split.h>
#include <csv.h>

namespace ckptscope {
namespace {

// Feeds lines to libcsv, and collects the records that it finds.
class RecordParser {
 public:
  explicit RecordParser(char separator) {
    csv_init(&parser_, CSV_STRICT | CSV_STRICT_FINI | CSV_REPALL_NL);
    csv_set_delim(&parser_, separator);
    // Spaces are part of a label.
    csv_set_space_func(&parser_, [](unsigned char) { return 0; });
  }
  RecordParser(const RecordParser&) = delete;
  RecordParser& operator=(const RecordParser&) = delete;
  ~RecordParser() { csv_free(&parser_); }

  // These return false if the quotes break the rules.
  bool Feed(std::string_view text) {
    return csv_parse(&parser_, text.data(), text.size(), AddCell, AddRecord, this) == text.size();
  }
  bool Finish() { return csv_fini(&parser_, AddCell, AddRecord, this) == 0; }

  TextList Take() && { return std::move(records_); }

 private:
  static void AddCell(void* bytes, size_t size, void* self) {
    std::string& record = static_cast<RecordParser*>(self)->record_;
    record.append(size > 0 ? std::string_view(static_cast<const char*>(bytes), size) : "")
        .push_back('\0');
  }

  static void AddRecord(int /*terminator*/, void* self) {
    RecordParser& parser = *static_cast<RecordParser*>(self);
    if (!parser.record_.empty()) parser.record_.pop_back();
    parser.records_.Add(parser.record_);
    parser.record_.clear();
  }

  csv_parser parser_{};
  std::string record_;
  TextList records_;
};

// None if the quotes break the rules.
std::optional<TextList> ParseQuoted(const auto& lines, char separator) {
  RecordParser parser(separator);
  for (const std::string_view line : lines) {
    if (!parser.Feed(line) || !parser.Feed("\n")) return std::nullopt;
  }
  return parser.Finish() ? std::optional(std::move(parser).Take()) : std::nullopt;
}

TextList ParseEachLine(const TextList& lines, char separator) {
  TextList records;
  std::string record;
  for (const std::string_view line : lines.All()) {
    const bool is_quoted = line.find('"') != std::string_view::npos;
    if (const auto parsed = is_quoted ? ParseQuoted(std::array{line}, separator) : std::nullopt) {
      records.Add(parsed->back());
      continue;
    }
    std::ranges::replace(record = line, separator, '\0');
    records.Add(record);
  }
  return records;
}

}  // namespace

TextList ParseRecords(TextList lines, char separator, bool has_quotes, int64_t rows) {
  if (!has_quotes || !lines.HasByte('"')) {
    lines.ReplaceByte(separator, '\0');
    return lines;
  }
  std::optional<TextList> records = ParseQuoted(lines.All(), separator);
  if (records && std::abs(std::ssize(*records) - rows) <= std::abs(std::ssize(lines) - rows))
    return *std::move(records);
  return ParseEachLine(lines, separator);
}

std::vector<std::string> CellsOf(std::string_view record) {
  return absl::StrSplit(absl::string_view(record.data(), record.size()), '\0');
}

std::string_view CellOf(std::string_view record, size_t column) {
  for (; column > 0; --column) {
    const size_t end = record.find('\0');
    if (end == std::string_view::npos) return {};
    record.remove_prefix(end + 1);
  }
  return record.substr(0, record.find('\0'));
}

}  // namespace ckptscope
