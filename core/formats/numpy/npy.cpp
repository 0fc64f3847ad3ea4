#include "core/formats/numpy/npy.h"

#include <algorithm>

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include "core/base/text.h"
#include "core/storage/file_cursor.h"
#include "core/storage/storage.h"
#include "core/tensor/elements.h"

namespace ckptscope {
namespace {

constexpr uint64_t kLongestHeader = 1 << 20;

class NpyCheckpoint final : public Checkpoint {
 public:
  NpyCheckpoint(TensorInfo info, std::shared_ptr<const File> file, int64_t start,
                bool is_big_endian)
      : Checkpoint({.format = "NumPy array", .tensors = {std::move(info)}}),
        file_(std::move(file)),
        start_(start),
        is_big_endian_(is_big_endian) {}

 private:
  absl::Status DoReadElements(SliceRef slice, int64_t first, std::span<std::byte> out,
                              Checksum* /*crc*/) const override {
    const DType dtype = tensor(slice.tensor).dtype;
    CKPT_RETURN_IF_ERROR(file_->ReadAt(start_ + (first * WidthOf(dtype)), out));
    if (is_big_endian_) SwapByteOrder(dtype, out);
    return absl::OkStatus();
  }

  std::shared_ptr<const File> file_;
  int64_t start_;
  bool is_big_endian_;
};

// The header is a Python dict. Returns the text between the first `opening` after the key and the
// next `closing`.
std::optional<std::string_view> FieldOf(std::string_view header, std::string_view key,
                                        std::string_view opening, std::string_view closing) {
  const size_t colon = header.find(':', header.find(key));
  const size_t start = header.find_first_of(opening, colon);
  if (start == std::string_view::npos) return std::nullopt;
  const size_t end = header.find_first_of(closing, start + 1);
  if (end == std::string_view::npos) return std::nullopt;
  return header.substr(start + 1, end - start - 1);
}

std::optional<DType> DTypeOf(std::string_view code) {
  using enum DType;
  constexpr auto kCodes = std::to_array<std::pair<std::string_view, DType>>({{"f2", kFloat16},
                                                                             {"f4", kFloat32},
                                                                             {"f8", kFloat64},
                                                                             {"i1", kInt8},
                                                                             {"i2", kInt16},
                                                                             {"i4", kInt32},
                                                                             {"i8", kInt64},
                                                                             {"u1", kUInt8},
                                                                             {"u2", kUInt16},
                                                                             {"u4", kUInt32},
                                                                             {"u8", kUInt64},
                                                                             {"b1", kBool},
                                                                             {"c8", kComplex64},
                                                                             {"c16", kComplex128},
                                                                             {"V2", kBFloat16}});
  for (const auto& [name, dtype] : kCodes) {
    if (!code.empty() && code.substr(1) == name) return dtype;
  }
  return std::nullopt;
}

std::optional<Shape> ParseShape(std::string_view sizes) {
  Shape shape;
  // Python 2 wrote "3L".
  for (const absl::string_view size : absl::StrSplit(absl::string_view(sizes.data(), sizes.size()),
                                                     absl::ByAnyChar(", L"), absl::SkipEmpty())) {
    if (!absl::SimpleAtoi(size, &shape.emplace_back())) return std::nullopt;
  }
  return IsValidShape(shape) ? std::optional(shape) : std::nullopt;
}

}  // namespace

absl::StatusOr<StoredArray> OpenNpy(const Address& path) {
  const auto refuse = [&](std::string_view why) {
    return absl::InvalidArgumentError(fmt::format("{} {}", path.text(), why));
  };
  CKPT_ASSIGN_OR_RETURN(auto file, OpenFile(path));
  CKPT_RETURN_IF_ERROR(CheckNotLfsPointer(*file));
  FileCursor cursor(*file, {0, file->size()});
  std::string magic;
  cursor.AppendTo(magic, kNpyMagic.size());
  if (magic.starts_with("PK")) return refuse("is an archive; save one array with numpy.save");
  if (magic != kNpyMagic) return refuse("is not a .npy file");
  const bool is_first_version = cursor.ReadFixed(2) == 1;
  const uint64_t length = cursor.ReadFixed(is_first_version ? 2 : 4);
  std::string header;
  if (length <= kLongestHeader) cursor.AppendTo(header, length);

  const auto code = FieldOf(header, "descr", "'\"[", "'\"]");
  const auto sizes = FieldOf(header, "shape", "(", ")");
  std::optional<Shape> shape = sizes ? ParseShape(*sizes) : std::nullopt;
  if (!code || !shape) return refuse("has a damaged header");
  const std::optional<DType> dtype = DTypeOf(*code);
  if (!dtype) return refuse(fmt::format("holds {}, not plain numbers", Quoted(*code)));
  const bool is_transposed = FieldOf(header, "fortran_order", "TF", ",}") == "rue";
  if (is_transposed) std::ranges::reverse(*shape);

  TensorInfo info{.key = path.text(),
                  .dtype = *dtype,
                  .shape = *shape,
                  .slices = {WholeBox(*shape)},
                  .bytes = ElementCount(*shape) * WidthOf(*dtype)};
  if (info.bytes > cursor.remaining()) {
    return refuse(fmt::format("ends early: it has {} of the {} that its shape needs",
                              cursor.remaining(), Counted(info.bytes, "byte")));
  }
  return StoredArray{{std::make_shared<const NpyCheckpoint>(
                         std::move(info), file, cursor.position(), code->starts_with('>'))},
                     is_transposed};
}

}  // namespace ckptscope
