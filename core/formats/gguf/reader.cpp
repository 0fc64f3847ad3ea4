#include "core/formats/gguf/reader.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include <absl/strings/numbers.h>
#include <fmt/format.h>

#include "core/base/json_writer.h"
#include "core/base/numbers.h"
#include "core/base/status.h"
#include "core/base/text.h"
#include "core/formats/gguf/blocks.h"
#include "core/storage/file_cursor.h"

namespace ckptscope {
namespace {

struct GgufTensor {
  TensorInfo info;
  const GgufType* type = nullptr;
  int64_t offset = 0;
};

class GgufCheckpoint final : public Checkpoint {
 public:
  using Place = std::pair<const GgufType*, int64_t>;

  GgufCheckpoint(Listing listing, std::vector<Place> places, std::shared_ptr<const File> file)
      : Checkpoint(std::move(listing)), places_(std::move(places)), file_(std::move(file)) {}

  absl::Status VerifyChecksum(SliceRef /*slice*/, const Checksum& /*read*/) const override {
    return file_->CheckUnchanged();
  }
  FileRange PlaceOf(SliceRef slice) const override {
    return {file_.get(), {places_[IndexOf(slice.tensor)].second, tensor(slice.tensor).bytes}};
  }

 private:
  absl::Status DoReadElements(SliceRef slice, int64_t first, std::span<std::byte> out,
                              Checksum* /*crc*/) const override {
    CKPT_RETURN_IF_ERROR(tensor(slice.tensor).problem);
    if (out.empty()) return absl::OkStatus();
    const auto [type, offset] = places_[IndexOf(slice.tensor)];
    if (type->name.empty()) return file_->ReadAt(offset + (first * type->bytes), out);
    const int64_t skipped = first % type->values;
    const int64_t count = std::ssize(out) / WidthOf(DType::kFloat32);
    const int64_t blocks = CeilDivide(skipped + count, type->values);
    thread_local std::vector<uint8_t> packed;
    packed.resize(blocks * type->bytes);
    CKPT_RETURN_IF_ERROR(file_->ReadAt(offset + (first / type->values * type->bytes),
                                       std::as_writable_bytes(std::span(packed))));
    if (count == blocks * type->values &&
        reinterpret_cast<uintptr_t>(out.data()) % alignof(float) == 0) {
      DecodeBlocks(*type, packed, reinterpret_cast<float*>(out.data()));
      return absl::OkStatus();
    }
    std::vector<float> values(blocks * type->values);
    DecodeBlocks(*type, packed, values.data());
    std::memcpy(out.data(), &values[skipped], out.size());
    return absl::OkStatus();
  }

  std::vector<Place> places_;
  std::shared_ptr<const File> file_;
};

class GgufHeaderReader {
 public:
  static constexpr int64_t kLargestHeader = 256 << 20;
  static constexpr uint64_t kMostItems = 1'000'000;

  explicit GgufHeaderReader(const File& file)
      : file_(file), cursor_(file, {0, std::min(file.size(), kLargestHeader)}) {}

  absl::Status Read(Listing& listing, std::vector<GgufTensor>& tensors, const Work& work) {
    const bool is_gguf = cursor_.ReadFixed32() == 0x46554747;
    const uint32_t version = cursor_.ReadFixed32();
    if (cursor_.ok() && !is_gguf) return Damaged("it does not start with GGUF");
    if (cursor_.ok() && version != 2 && version != 3)
      return absl::UnimplementedError(fmt::format(
          "{} is GGUF of version {}; ckptscope reads little-endian files of versions 2 and 3",
          file_.path(), version));
    const uint64_t tensor_count = cursor_.ReadFixed(8);
    const uint64_t item_count = cursor_.ReadFixed(8);
    if (std::max(tensor_count, item_count) > kMostItems)
      return Damaged("it counts more than the limit of 1,000,000 items");
    for (uint64_t i = 0; i < item_count && cursor_.ok(); ++i) {
      CKPT_RETURN_IF_ERROR(work.CheckNotCancelled());
      PlainValue& item = listing.metadata.emplace_back(PlainValue{ReadText()});
      const uint32_t type = cursor_.ReadFixed32();
      item.is_literal = type != kText;
      item.text = type == kText ? ReadText() : ReadJsonValue(type, 0);
      if (long_array_ > 0)
        item = {item.key, fmt::format("[{}]", Counted(std::exchange(long_array_, 0), "item"))};
    }
    for (uint64_t i = 0; i < tensor_count && cursor_.ok(); ++i)
      CKPT_RETURN_IF_ERROR(ReadTensor(tensors.emplace_back()));
    if (cursor_.ok()) return absl::OkStatus();
    return FaultError(
        Fault::kTruncated,
        fmt::format(
            "the header of {} is truncated or damaged at byte {}, or is above the limit of {}",
            file_.path(), cursor_.position(), FormatBytes(kLargestHeader)));
  }

  int64_t end() const { return cursor_.position(); }
  absl::Status Damaged(std::string_view why) const {
    return FaultError(Fault::kDamagedIndex,
                      fmt::format("the header of {} is damaged: {}", file_.path(), why));
  }

 private:
  static constexpr uint32_t kText = 8;
  static constexpr uint32_t kArray = 9;

  std::string ReadText() {
    std::string text;
    cursor_.AppendTo(text, cursor_.ReadFixed(8));
    return text;
  }

  // NOLINTNEXTLINE(misc-no-recursion): the depth is bounded.
  std::string ReadJsonArray(int depth) {
    constexpr uint64_t kMostListed = 64;
    const uint32_t type = cursor_.ReadFixed32();
    const uint64_t count = cursor_.ReadFixed(8);
    if (depth > 4 || std::cmp_greater(count, cursor_.remaining())) cursor_.FailAsMalformed();
    std::string json;
    for (uint64_t i = 0; i < count && cursor_.ok(); ++i) {
      if (count > kMostListed && type == kText) {
        cursor_.Skip(cursor_.ReadFixed(8));
      } else if (count > kMostListed && type < kWidths.size() && type != kArray) {
        cursor_.Skip(kWidths.at(type));
      } else if (const std::string item = ReadJsonValue(type, depth + 1); count <= kMostListed) {
        json += (i > 0 ? ", " : "") + item;
      }
    }
    if (count > kMostListed && cursor_.ok()) long_array_ = static_cast<int64_t>(count);
    return '[' + json + ']';
  }

  // NOLINTNEXTLINE(misc-no-recursion)
  std::string ReadJsonValue(uint32_t type, int depth) {
    if (type == kText) return JsonQuoted(ReadText());
    if (type == kArray) return ReadJsonArray(depth);
    if (type >= kWidths.size()) {
      cursor_.FailAsMalformed();
      return "";
    }
    const uint64_t bits = cursor_.ReadFixed(kWidths.at(type));
    const int unused = 64 - (8 * kWidths.at(type));
    if (type == 7) return bits != 0 ? "true" : "false";
    if (type != 6 && type != 12) {
      const bool is_signed = type == 1 || type == 3 || type == 5 || type == 11;
      return is_signed ? std::to_string(static_cast<int64_t>(bits << unused) >> unused)
                       : std::to_string(bits);
    }
    const auto single = std::bit_cast<float>(static_cast<uint32_t>(bits));
    const auto wide = std::bit_cast<double>(bits);
    if (!std::isfinite(type == 6 ? single : wide)) return "null";
    return type == 6 ? FormatExact(single) : FormatExact(wide);
  }

  absl::Status ReadTensor(GgufTensor& tensor) {
    constexpr uint32_t kMostAxes = 8;
    TensorInfo& info = tensor.info;
    info.key = ReadText();
    const uint32_t rank = cursor_.ReadFixed32();
    // The axes are listed fastest first.
    for (uint32_t axis = 0; axis < std::min(rank, kMostAxes); ++axis)
      info.shape.insert(info.shape.begin(), static_cast<int64_t>(cursor_.ReadFixed(8)));
    const uint32_t number = cursor_.ReadFixed32();
    tensor.type = FindGgufType(number);
    tensor.offset = static_cast<int64_t>(std::min(cursor_.ReadFixed(8), uint64_t{1} << 62));
    if (!cursor_.ok()) return absl::OkStatus();
    const int64_t in_block = tensor.type != nullptr ? tensor.type->values : 1;
    if (rank > kMostAxes || !IsValidShape(info.shape) ||
        (info.shape.empty() ? 1 : info.shape.back()) % in_block != 0)
      return Damaged(Quoted(info.key) + " has an impossible shape");
    info.slices = {WholeBox(info.shape)};
    info.dtype = tensor.type != nullptr ? tensor.type->dtype : DType::kFloat32;
    info.encoding = Encoding(std::string(tensor.type != nullptr ? tensor.type->name : "unknown"));
    if (tensor.type != nullptr)
      info.bytes = ElementCount(info.shape) / in_block * tensor.type->bytes;
    if (tensor.type == nullptr || !tensor.type->is_decoded)
      info.problem = absl::UnimplementedError(fmt::format(
          "{} in {} has the type {}, which ckptscope does not decode", Quoted(info.key),
          file_.path(), tensor.type != nullptr ? info.TypeName() : std::to_string(number)));
    return absl::OkStatus();
  }

  static constexpr std::array kWidths = {1, 1, 2, 2, 4, 4, 4, 1, 0, 0, 8, 8, 8};

  const File& file_;
  FileCursor cursor_;
  int64_t long_array_ = 0;  // The length of an array that was too long to list.
};

}  // namespace

absl::StatusOr<std::shared_ptr<const Checkpoint>> OpenGgufFile(
    const std::shared_ptr<const File>& file, const Work& work) {
  Listing listing{.format = "GGUF"};
  std::vector<GgufTensor> tensors;
  GgufHeaderReader header(*file);
  CKPT_RETURN_IF_ERROR(header.Read(listing, tensors, work));
  int32_t alignment = 32;
  const auto given = std::ranges::find(listing.metadata, "general.alignment", &PlainValue::key);
  if (given != listing.metadata.end() &&
      (!absl::SimpleAtoi(given->text, &alignment) || alignment < 1))
    return header.Damaged("its alignment is impossible");
  const int64_t start = CeilDivide(header.end(), alignment) * alignment;
  std::ranges::sort(tensors, {},
                    [](const GgufTensor& tensor) -> const std::string& { return tensor.info.key; });
  std::vector<GgufCheckpoint::Place> places;
  for (auto& [info, type, offset] : tensors) {
    if (!listing.tensors.empty() && listing.tensors.back().key == info.key)
      return header.Damaged("it lists " + Quoted(info.key) + " twice");
    if (info.bytes > 0 && !ByteRange{start + offset, info.bytes}.FitsIn(file->size())) {
      info.problem =
          FaultError(Fault::kTruncated,
                     fmt::format("{} is truncated: it ends at byte {}, before the end of {}",
                                 file->path(), file->size(), Quoted(info.key)));
      if (listing.problems.empty()) listing.problems.push_back(info.problem);
    }
    places.emplace_back(type, start + offset);
    listing.tensors.push_back(std::move(info));
  }
  return std::make_shared<GgufCheckpoint>(std::move(listing), std::move(places), file);
}

}  // namespace ckptscope
