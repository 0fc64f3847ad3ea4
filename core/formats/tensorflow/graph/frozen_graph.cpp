#include "core/formats/tensorflow/graph/frozen_graph.h"

#include <bit>

#include <absl/strings/match.h>
#include <fmt/format.h>
#include <google/protobuf/io/coded_stream.h>
#include <graph.pb.h>

#include "core/base/status.h"
#include "core/base/text.h"
#include "core/storage/file_cursor.h"
#include "core/storage/message_file.h"
#include "core/storage/zip_archive.h"

namespace ckptscope {
namespace {

using WireConstant = wire::Attribute::Constant;

void AppendWireNumber(std::string& out, uint64_t number) {
  std::array<uint8_t, 10> bytes{};
  out.append(bytes.data(),
             google::protobuf::io::CodedOutputStream::WriteVarint64ToArray(number, bytes.data()));
}

// Copies a message up to `end`, but puts a ByteRange in place of the field that `path` leads to.
// NOLINTNEXTLINE(misc-no-recursion): it is as deep as `path` is long.
std::string WithPlaceOfField(FileCursor& cursor, int64_t end, std::span<const uint64_t> path) {
  constexpr uint64_t kLargestRest = 256 << 20;
  std::string out;
  while (cursor.ok() && cursor.position() < end) {
    const uint64_t tag = cursor.ReadVarint();
    AppendWireNumber(out, tag);
    if (tag % 8 == 0) {
      AppendWireNumber(out, cursor.ReadVarint());
    } else if (tag % 8 != 2) {
      cursor.AppendTo(out, tag % 8 == 1 ? 8 : 4);
    }
    const uint64_t size = tag % 8 == 2 ? cursor.ReadVarint() : 0;
    const bool is_on_path = tag / 8 == path.front();
    if (tag < 8 || std::cmp_greater(size, end - cursor.position()) ||
        out.size() + (is_on_path ? 0 : size) > kLargestRest)
      cursor.FailAsMalformed();
    if (tag % 8 != 2 || !cursor.ok()) continue;
    const ByteRange range{cursor.position(), static_cast<int64_t>(size)};
    std::string field;
    if (!is_on_path) {
      cursor.AppendTo(field, size);
    } else if (path.size() > 1) {
      field = WithPlaceOfField(cursor, range.end(), path.subspan(1));
    } else {
      field.assign(reinterpret_cast<const char*>(&range), sizeof range);
      cursor.Skip(size);
    }
    AppendWireNumber(out, field.size());
    out += field;
  }
  return out;
}

struct FrozenGraph {
  wire::Graph graph;
  // Set for a binary file, whose large values stay on the disk.
  std::shared_ptr<const File> file;

  static absl::StatusOr<FrozenGraph> Read(const Address& address, const Work& work) {
    FrozenGraph read;
    if (address.name().ends_with(".pbtxt")) {
      CKPT_RETURN_IF_ERROR(ReadMessageFile(address, read.graph));
      return read;
    }
    // A node, its attribute, the value, its tensor, and tensor_content.
    constexpr auto kPath = std::to_array<uint64_t>({1, 5, 2, 8, 4});
    CKPT_ASSIGN_OR_RETURN(read.file, OpenFile(address, work));
    FileCursor cursor(*read.file, {0, read.file->size()});
    if (read.graph.ParseFromString(WithPlaceOfField(cursor, read.file->size(), kPath)) &&
        cursor.ok())
      return read;
    return FaultError(
        Fault::kDamagedIndex,
        address.text() + " is not a TensorFlow graph, or is one that is damaged or truncated");
  }

  // Null if the values are listed one by one.
  std::shared_ptr<const File> ContentOf(const WireConstant& constant,
                                        const Address& address) const {
    const std::string& content = constant.tensor_content();
    if (!file || content.size() != sizeof(ByteRange))
      return content.empty() ? nullptr : MemoryFile(address.text(), content);
    std::array<char, sizeof(ByteRange)> bytes{};
    std::ranges::copy(content, bytes.begin());
    return PartOfFile(file, std::bit_cast<ByteRange>(bytes));
  }
};

// The values as they would be in tensor_content.
std::string ListedValuesOf(const WireConstant& constant, DType dtype) {
  std::string bytes = constant.float8_val();
  const auto add = [&](const auto& values) {
    for (const auto value : values)
      bytes.append(reinterpret_cast<const char*>(&value),
                   std::min<size_t>(sizeof value, WidthOf(dtype)));
  };
  add(constant.float_val());
  add(constant.double_val());
  add(constant.int_val());
  add(constant.scomplex_val());
  add(constant.int64_val());
  add(constant.bool_val());
  add(constant.dcomplex_val());
  add(constant.half_val());
  add(constant.uint32_val());
  add(constant.uint64_val());
  if (bytes.size() < static_cast<size_t>(WidthOf(dtype))) bytes.assign(WidthOf(dtype), '\0');
  return bytes;
}

// In tensor_content, all the lengths come before all the bytes.
std::vector<std::string> StringsOf(const WireConstant& constant, const File* content,
                                   int64_t count) {
  if (content == nullptr || constant.dtype() != wire::DT_STRING)
    return {constant.string_val().begin(), constant.string_val().end()};
  FileCursor cursor(*content, {0, content->size()});
  std::vector<uint64_t> lengths;
  while (std::ssize(lengths) < count && cursor.ok()) lengths.push_back(cursor.ReadVarint());
  std::vector<std::string> strings;
  for (const uint64_t length : lengths) cursor.AppendTo(strings.emplace_back(), length);
  return strings;
}

// A constant may list fewer values than it has. The last one then fills the rest.
struct ConstantValues {
  std::shared_ptr<const File> numbers;
  std::vector<std::string> strings;
};

class FrozenCheckpoint final : public Checkpoint {
 public:
  FrozenCheckpoint(Listing listing, std::vector<ConstantValues> values)
      : Checkpoint(std::move(listing)), values_(std::move(values)) {}

 private:
  absl::Status DoReadElements(SliceRef slice, int64_t first, std::span<std::byte> out,
                              Checksum* /*crc*/) const override {
    CKPT_RETURN_IF_ERROR(tensor(slice.tensor).problem);
    const File& file = *values_[IndexOf(slice.tensor)].numbers;
    const int64_t width = WidthOf(tensor(slice.tensor).dtype);
    const int64_t listed =
        std::clamp<int64_t>(((file.size() / width) - first) * width, 0, std::ssize(out));
    if (listed > 0) CKPT_RETURN_IF_ERROR(file.ReadAt(first * width, out.first(listed)));
    if (listed == std::ssize(out)) return absl::OkStatus();
    CKPT_RETURN_IF_ERROR(file.ReadAt(file.size() - width, out.subspan(listed, width)));
    for (int64_t at = listed + width; at < std::ssize(out); ++at) out[at] = out[at - width];
    return absl::OkStatus();
  }

  absl::StatusOr<std::vector<StringValue>> DoReadStrings(SliceRef slice, Extent elements,
                                                         int64_t max_bytes) const override {
    const std::vector<std::string>& listed = values_[IndexOf(slice.tensor)].strings;
    std::vector<StringValue> strings(elements.length);
    for (int64_t i = 0; i < elements.length && !listed.empty(); ++i) {
      const std::string& text = listed[std::min(elements.start + i, std::ssize(listed) - 1)];
      strings[i] = {text.substr(0, max_bytes), std::ssize(text)};
    }
    return strings;
  }

  std::vector<ConstantValues> values_;
};

absl::StatusOr<std::shared_ptr<const Checkpoint>> OpenFrozenGraph(const Save& save,
                                                                  const Work& work) {
  constexpr int64_t kMostFilled = int64_t{1} << 30;
  CKPT_ASSIGN_OR_RETURN(const FrozenGraph read, FrozenGraph::Read(save.address, work));
  std::map<std::string, const WireConstant*> constants;
  for (const wire::Node& node : read.graph.node()) {
    for (const wire::Attribute& attribute : node.attr()) {
      if (node.op() == "Const" && attribute.key() == "value")
        constants[node.name()] = &attribute.value().tensor();
    }
  }
  Listing listing{.format = "frozen graph"};
  std::vector<ConstantValues> values;
  for (const auto& [name, constant] : constants) {
    TensorInfo& info = listing.tensors.emplace_back(
        TensorInfo{.key = name, .dtype = static_cast<DType>(constant->dtype())});
    for (const auto& axis : constant->tensor_shape().dim()) info.shape.push_back(axis.size());
    const std::shared_ptr<const File> content = read.ContentOf(*constant, save.address);
    const bool is_possible =
        IsValidShape(info.shape) &&
        (content && IsNumeric(info.dtype)
             ? content->size() == ElementCount(info.shape) * WidthOf(info.dtype)
             : ElementCount(info.shape) <= kMostFilled);
    if (!is_possible) {
      info.shape.clear();
      info.problem = FaultError(Fault::kDamagedIndex,
                                fmt::format("the shape of {} in {} does not fit its values",
                                            Quoted(name), save.address.text()));
    }
    info.slices = {WholeBox(info.shape)};
    info.bytes = ElementCount(info.shape) * WidthOf(info.dtype);
    values.push_back(
        {content ? content : MemoryFile(save.address.text(), ListedValuesOf(*constant, info.dtype)),
         StringsOf(*constant, content.get(), ElementCount(info.shape))});
  }
  return std::make_shared<FrozenCheckpoint>(std::move(listing), std::move(values));
}

Description DescribeFrozenGraph(const Save& /*save*/, const Checkpoint& checkpoint,
                                const std::shared_ptr<const FormatData>& /*edited*/) {
  Description description;
  for (const TensorInfo& tensor : checkpoint.tensors()) {
    Meaning& meaning = description.meanings.emplace_back();
    meaning.fetch = tensor.key;
    if (IsAnyOf(LastPart(tensor.key), {"moving_mean", "moving_variance"}))
      meaning.Decide(Role::kMovingStatistic, "its name");
    // The rest are shapes, axes and settings, such as the -inf of a mask.
    const bool is_weight = !tensor.shape.empty() && (KindOf(tensor.dtype) == DTypeKind::kFloat ||
                                                     WidthOf(tensor.dtype) == 1);
    meaning.Decide(is_weight ? Role::kWeight : Role::kOther, "its dtype and shape");
    meaning.may_be_infinite = !is_weight || absl::StrContains(tensor.key, "mask");
  }
  return description;
}

Save SaveOfFrozenGraph(const Address& file) {
  return {.format = &FrozenGraphFormat(),
          .address = file,
          .indexes = {file},
          .files = {file},
          .series = file.text()};
}

absl::StatusOr<std::vector<Save>> FrozenGraphsAmong(std::span<const Entry> entries,
                                                    const Work& work) {
  std::vector<Save> saves;
  for (const Entry& entry : entries) {
    if (entry.kind == Entry::Kind::kFile && IsFrozenGraph(entry.address, work))
      saves.push_back(SaveOfFrozenGraph(entry.address));
  }
  SortSaves(saves);
  return saves;
}

absl::StatusOr<std::optional<Location>> FindFrozenGraph(const Address& address, const Work& work) {
  if (IsFolder(address)) {
    CKPT_ASSIGN_OR_RETURN(const std::vector<Entry> entries, ListFolder(address, work));
    CKPT_ASSIGN_OR_RETURN(std::vector<Save> saves, FrozenGraphsAmong(entries, work));
    return saves.empty() ? std::nullopt
                         : std::optional(Location::OfLatest(address, std::move(saves)));
  }
  if (!IsFrozenGraph(address, work)) return std::nullopt;
  return Location::OfOne(address.parent(), SaveOfFrozenGraph(address));
}

}  // namespace

bool IsFrozenGraph(const Address& file, const Work& work) {
  const std::string name = file.name();
  if ((!name.ends_with(".pb") && !name.ends_with(".pbtxt")) || name.starts_with("saved_model."))
    return false;
  const absl::StatusOr<FrozenGraph> read = FrozenGraph::Read(file, work);
  const auto has = [&](std::initializer_list<std::string_view> ops) {
    return std::ranges::any_of(read->graph.node(),
                               [&](const wire::Node& node) { return IsAnyOf(node.op(), ops); });
  };
  return read.ok() && has({"Const"}) &&
         !has({"Variable", "VariableV2", "VarHandleOp", "KvVarHandleOp"});
}

const Format& FrozenGraphFormat() {
  static constexpr auto kPatterns = std::to_array<std::string_view>({"*.pb", "*.pbtxt"});
  static const Format kFormat{.title = "frozen graph",
                              .file_patterns = kPatterns,
                              .find = FindFrozenGraph,
                              .saves_among = FrozenGraphsAmong,
                              .open = OpenFrozenGraph,
                              .describe = DescribeFrozenGraph};
  return kFormat;
}

}  // namespace ckptscope
