#include "core/formats/safetensors/header.h"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <ranges>

#include <fmt/format.h>

#include "core/base/large_arrays.h"
#include "core/base/merge_runs.h"
#include "core/base/numbers.h"
#include "core/base/text.h"
#include "core/formats/safetensors/dtypes.h"
#include "core/storage/json_reader.h"

namespace ckptscope {
namespace {

constexpr int64_t kLengthBytes = sizeof(uint64_t);

uint64_t HeaderLengthIn(std::string_view head) {
  uint64_t length = 0;
  std::memcpy(&length, head.data(), sizeof length);
  return length;
}

absl::Status DamagedHeader(const File& file, std::string_view why) {
  return FaultError(Fault::kDamagedIndex,
                    fmt::format("{} has a damaged header: {}", file.path(), why));
}

// Collects the entries as the JSON streams past, so that the JSON is never in memory.
class HeaderParser {
 public:
  HeaderParser(const File& file, int64_t data_start) : file_(file), data_start_(data_start) {
    constexpr int64_t kUsualEntryBytes = 80;
    ReserveLarge(header_.entries, data_start / kUsualEntryBytes);
  }

  absl::Status Visit(std::span<const std::string> path, const JsonValue& value) {
    if (path.empty()) return absl::OkStatus();
    if (path.size() == 1) CKPT_RETURN_IF_ERROR(FinishEntry());
    if (path[0] == kSafetensorsMetadataKey) {
      if (path.size() == 2) header_.metadata.emplace_back(path[1], TextOf(value));
      return absl::OkStatus();
    }
    if (path.size() == 1) {
      fields_.emplace(path[0]);
      return absl::OkStatus();
    }
    return AddField(fields_.value(), path.subspan(1), value);
  }

  absl::StatusOr<SafetensorsHeader> Finish() && {
    CKPT_RETURN_IF_ERROR(FinishEntry());
    return std::move(header_);
  }

 private:
  struct Fields {
    explicit Fields(std::string tensor) : name(std::move(tensor)) {}

    std::string name;
    std::optional<std::string> code;
    std::optional<Shape> shape;
    std::optional<Index> offsets;
  };

  absl::Status Refuse(const Fields& fields, std::string_view why) const {
    return DamagedHeader(file_, fmt::format("{} {}", Quoted(fields.name), why));
  }

  absl::Status AddField(Fields& fields, std::span<const std::string> path,
                        const JsonValue& value) const {
    constexpr size_t kMostAxes = 64;
    const std::string_view field = path[0];
    if (field == "dtype" && path.size() == 1 && std::holds_alternative<std::string_view>(value))
      fields.code = std::get<std::string_view>(value);
    if (field != "shape" && field != "data_offsets") return absl::OkStatus();
    std::optional<Shape>& numbers = field == "shape" ? fields.shape : fields.offsets;
    if (path.size() == 1 && std::holds_alternative<JsonArrayStart>(value)) {
      numbers.emplace();
      return absl::OkStatus();
    }
    const int64_t* number = std::get_if<int64_t>(&value);
    if (path.size() != 2 || !numbers || number == nullptr || *number < 0)
      return Refuse(fields, fmt::format("does not have a list of whole numbers as its {}", field));
    if (numbers->size() == kMostAxes)
      return Refuse(fields, fmt::format("has more than {} numbers in its {}", kMostAxes, field));
    numbers->push_back(*number);
    return absl::OkStatus();
  }

  absl::Status FinishEntry() {
    if (!fields_) return absl::OkStatus();
    Fields& fields = *fields_;
    if (!fields.code || !fields.shape || !fields.offsets || fields.offsets->size() != 2)
      return Refuse(fields, "does not have a dtype, a shape and two data_offsets");
    const int64_t begin = fields.offsets->front();
    const int64_t end = fields.offsets->back();
    if (begin > end || end > INT64_MAX - data_start_)
      return Refuse(fields, "has the impossible data_offsets " + FormatShape(*fields.offsets));
    if (!IsValidShape(*fields.shape))
      return Refuse(fields, "has the impossible shape " + FormatShape(*fields.shape));

    const SafetensorsDType* type = FindSafetensorsDType(*fields.code);
    if (type != nullptr && !FillsExactly(ElementCount(*fields.shape), type->bits, end - begin)) {
      return Refuse(fields,
                    fmt::format("is {} {}, which is not the {} of its data_offsets {}",
                                DTypeName(type->dtype), FormatShape(*fields.shape),
                                Counted(end - begin, "byte"), FormatShape(*fields.offsets)));
    }
    header_.entries.push_back({.name = std::move(fields.name),
                               .dtype = type != nullptr ? type->dtype : DType::kInvalid,
                               .shape = *std::move(fields.shape),
                               .range = {data_start_ + begin, end - begin}});
    fields_.reset();
    return absl::OkStatus();
  }

  // Counts in eights, since the number of bits could overflow.
  static bool FillsExactly(int64_t count, int bits, int64_t bytes) {
    const int64_t last_bits = count % 8 * bits;
    return last_bits % 8 == 0 && (count / 8 * bits) + (last_bits / 8) == bytes;
  }

  const File& file_;
  int64_t data_start_;
  std::optional<Fields> fields_;  // Of the tensor that is being read.
  SafetensorsHeader header_;
};

absl::StatusOr<ByteRange> FindHeader(const File& file) {
  constexpr int64_t kHeadBytes = 512;
  CKPT_RETURN_IF_ERROR(CheckNotLfsPointer(file));
  if (file.size() <= kLengthBytes) {
    return FaultError(Fault::kTruncated, fmt::format("{} is cut short: it has only {}", file.path(),
                                                     Counted(file.size(), "byte")));
  }
  CKPT_ASSIGN_OR_RETURN(const std::string head,
                        file.ReadString({0, std::min(file.size(), kHeadBytes)}));
  if (!Trimmed(std::string_view(head).substr(kLengthBytes)).starts_with('{') || IsText(head)) {
    return FaultError(Fault::kDamagedIndex,
                      file.path() + " is not a safetensors file: it has no JSON header");
  }
  const uint64_t length = HeaderLengthIn(head);
  if (length > kLargestSafetensorsHeader) {
    return DamagedHeader(file, fmt::format("it claims to take {} bytes, and the limit is {}",
                                           length, FormatBytes(kLargestSafetensorsHeader)));
  }
  const ByteRange range{kLengthBytes, static_cast<int64_t>(length)};
  if (range.FitsIn(file.size())) return range;
  return FaultError(Fault::kTruncated,
                    fmt::format("{} is cut short: it ends at byte {}, but its header ends at {}",
                                file.path(), file.size(), range.end()));
}

// Of a name that is repeated, the last entry counts.
void SortByName(std::vector<HeaderEntry>& entries) {
  std::vector<uint32_t> order(entries.size());
  std::iota(order.begin(), order.end(), 0);
  // Writers list the tensors by name or by layer, so there are long sorted runs.
  SortByMergingRuns(order,
                    [&](uint32_t a, uint32_t b) { return entries[a].name < entries[b].name; });
  std::vector<HeaderEntry> sorted;
  ReserveLarge(sorted, entries.size());
  for (const uint32_t entry : order) {
    if (!sorted.empty() && sorted.back().name == entries[entry].name) sorted.pop_back();
    sorted.push_back(std::move(entries[entry]));
  }
  entries = std::move(sorted);
}

// The tensors must fill the rest of the file, one after another.
absl::Status CheckLayout(const File& file, int64_t data_start, SafetensorsHeader& header) {
  std::vector<std::pair<int64_t, const HeaderEntry*>> by_offset;
  by_offset.reserve(header.entries.size());
  for (const HeaderEntry& entry : header.entries) {
    if (entry.range.size > 0) by_offset.emplace_back(entry.range.offset, &entry);
  }
  std::ranges::sort(by_offset);

  int64_t end = data_start;
  int64_t unused = 0;
  const HeaderEntry* previous = nullptr;
  for (const auto& [offset, entry] : by_offset) {
    if (previous != nullptr && offset < end) {
      return DamagedHeader(file, fmt::format("the data_offsets of {} and {} overlap",
                                             Quoted(previous->name), Quoted(entry->name)));
    }
    if (offset > std::max(end, file.size())) {
      return DamagedHeader(file, fmt::format("{} starts at byte {}, but the file ends at byte {}",
                                             Quoted(entry->name), offset, file.size()));
    }
    unused += offset - end;
    end = entry->range.end();
    previous = entry;
  }
  if (end > file.size()) {
    header.problems.push_back(FaultError(
        Fault::kTruncated, fmt::format("{} is cut short: it has {} of {} bytes; copy it again",
                                       file.path(), file.size(), end)));
  } else if (unused += file.size() - end; unused > 0) {
    header.problems.push_back(FaultError(
        Fault::kDamagedIndex,
        fmt::format("{} has {} that no tensor uses, so the safetensors library refuses it",
                    file.path(), Counted(unused, "byte"))));
  }
  return absl::OkStatus();
}

// Only white space may follow the JSON.
absl::Status CheckPadding(const File& file, ByteRange padding) {
  constexpr int64_t kMostChecked = 64 << 10;
  CKPT_ASSIGN_OR_RETURN(const std::string bytes,
                        file.ReadString({padding.offset, std::min(padding.size, kMostChecked)}));
  if (Trimmed(bytes).empty()) return absl::OkStatus();
  return DamagedHeader(file, "it is not padded with spaces, so the safetensors library refuses it");
}

}  // namespace

bool StartsLikeSafetensors(std::string_view head) {
  // In a text file, the first 8 bytes read as a number above 2^32.
  return head.size() > kLengthBytes && HeaderLengthIn(head) <= UINT32_MAX &&
         Trimmed(head.substr(kLengthBytes)).starts_with('{');
}

absl::StatusOr<SafetensorsHeader> ReadSafetensorsHeader(const File& file, const Work& work) {
  CKPT_ASSIGN_OR_RETURN(const ByteRange json, FindHeader(file));
  HeaderParser parser(file, json.end());
  const auto visit = [&](std::span<const std::string> path, const JsonValue& value) {
    return parser.Visit(path, value);
  };
  CKPT_ASSIGN_OR_RETURN(const int64_t parsed, ReadJson(file, json, visit, work));
  CKPT_ASSIGN_OR_RETURN(SafetensorsHeader header, std::move(parser).Finish());
  SortByName(header.entries);
  CKPT_RETURN_IF_ERROR(CheckLayout(file, json.end(), header));
  if (absl::Status padding = CheckPadding(file, {parsed, json.end() - parsed}); !padding.ok())
    header.problems.push_back(std::move(padding));
  return header;
}

}  // namespace ckptscope
