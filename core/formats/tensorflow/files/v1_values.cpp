#include "core/formats/tensorflow/files/v1_values.h"

#include <algorithm>
#include <cstring>

#include <fmt/format.h>

#include "core/storage/file_cursor.h"

namespace ckptscope {
namespace {

enum class WireType : std::uint8_t { kVarint = 0, kFixed64 = 1, kBytes = 2, kFixed32 = 5 };

struct Field {
  uint64_t number;
  WireType type;
};

// The field of TensorFlow's TensorProto that holds each dtype.
Field ValueField(DType dtype) {
  using enum WireType;
  switch (dtype) {
    case DType::kFloat32:
      return {5, kFixed32};
    case DType::kFloat64:
      return {6, kFixed64};
    case DType::kString:
      return {8, kBytes};
    case DType::kComplex64:
      return {9, kFixed32};
    case DType::kInt64:
      return {10, kVarint};
    case DType::kBool:
      return {11, kVarint};
    case DType::kComplex128:
      return {12, kFixed64};
    case DType::kFloat16:
    case DType::kBFloat16:
      return {13, kVarint};
    case DType::kUInt32:
      return {16, kVarint};
    case DType::kUInt64:
      return {17, kVarint};
    default:
      return {7, kVarint};
  }
}

int ValuesPerElement(DType dtype) { return KindOf(dtype) == DTypeKind::kComplex ? 2 : 1; }

Field ReadTag(FileCursor& cursor) {
  const uint64_t tag = cursor.ReadVarint();
  return {tag >> 3, static_cast<WireType>(tag & 7)};
}

// Reads a number's bits, or the length of the bytes that follow.
uint64_t ReadWord(FileCursor& cursor, WireType type) {
  switch (type) {
    case WireType::kVarint:
    case WireType::kBytes:
      return cursor.ReadVarint();
    case WireType::kFixed32:
      return cursor.ReadFixed(4);
    case WireType::kFixed64:
      return cursor.ReadFixed(8);
  }
  cursor.FailAsMalformed();
  return 0;
}

void SkipValue(FileCursor& cursor, WireType type) {
  const uint64_t word = ReadWord(cursor, type);
  if (type == WireType::kBytes) cursor.Skip(word);
}

// The bytes of the first field `number` of a message; empty if there is no such field.
absl::StatusOr<ByteRange> FindBytes(const File& file, ByteRange message, uint64_t number) {
  FileCursor cursor(file, message);
  ByteRange found;
  while (cursor.remaining() > 0 && found.size == 0) {
    const Field field = ReadTag(cursor);
    if (field.number == number && field.type == WireType::kBytes) {
      const uint64_t size = cursor.ReadVarint();
      found = {cursor.position(), static_cast<int64_t>(size)};
      cursor.Skip(size);
    } else {
      SkipValue(cursor, field.type);
    }
  }
  CKPT_RETURN_IF_ERROR(cursor.status());
  return found;
}

}  // namespace

// Walks the values of the field, packed or not.
class V1Values::Reader {
 public:
  Reader(const V1Values& values, Mark from)
      : field_(ValueField(values.dtype_)),
        cursor_(*values.file_, {from.position, values.message_.end() - from.position}),
        packed_end_(from.packed_end) {}

  Mark mark() const { return {cursor_.position(), packed_end_}; }
  const absl::Status& status() const { return cursor_.status(); }

  // Skip, Number and String each consume one value.
  bool Skip() {
    if (!FindNext()) return false;
    SkipValue(cursor_, field_.type);
    return cursor_.ok();
  }
  uint64_t Number() {
    if (!FindNext()) cursor_.FailAsMalformed();
    return ReadWord(cursor_, field_.type);
  }
  StringValue String(uint64_t max_bytes) {
    const uint64_t size = Number();
    StringValue value{.size = static_cast<int64_t>(size)};
    cursor_.AppendTo(value.head, std::min(size, max_bytes));
    cursor_.Skip(size - value.head.size());
    return value;
  }

 private:
  bool FindNext() {
    while (cursor_.ok() && cursor_.position() >= packed_end_) {
      if (cursor_.remaining() == 0) return false;
      const Field field = ReadTag(cursor_);
      if (field.number == field_.number && field.type == field_.type) break;
      if (field.number == field_.number && field.type == WireType::kBytes) {
        const uint64_t size = cursor_.ReadVarint();
        packed_end_ = cursor_.position() +
                      static_cast<int64_t>(std::min<uint64_t>(size, cursor_.remaining()));
      } else {
        SkipValue(cursor_, field.type);
      }
    }
    return cursor_.ok();
  }

  Field field_;
  FileCursor cursor_;
  int64_t packed_end_;
};

absl::StatusOr<V1Values> V1Values::Scan(std::shared_ptr<const File> file, ByteRange record,
                                        DType dtype, int64_t count) {
  constexpr uint64_t kSliceField = 2;
  constexpr uint64_t kTensorField = 3;
  V1Values values;
  values.dtype_ = dtype;
  CKPT_ASSIGN_OR_RETURN(const ByteRange slice, FindBytes(*file, record, kSliceField));
  CKPT_ASSIGN_OR_RETURN(values.message_, FindBytes(*file, slice, kTensorField));
  values.file_ = std::move(file);

  const Field field = ValueField(dtype);
  if (field.type == WireType::kFixed32 || field.type == WireType::kFixed64) {
    CKPT_ASSIGN_OR_RETURN(const ByteRange packed,
                          FindBytes(*values.file_, values.message_, field.number));
    if (packed.size == count * WidthOf(dtype)) {
      values.array_offset_ = packed.offset;
      return values;
    }
  }

  Reader reader(values, {values.message_.offset, 0});
  int64_t found = 0;
  for (;; ++found) {
    if (found % kMarkInterval == 0) values.marks_.push_back(reader.mark());
    if (!reader.Skip()) break;
  }
  CKPT_RETURN_IF_ERROR(reader.status());
  if (const int64_t wanted = count * ValuesPerElement(dtype); found != wanted) {
    return FaultError(Fault::kDamagedIndex, fmt::format("{} holds {} values where its shape has {}",
                                                        values.file_->path(), found, wanted));
  }
  return values;
}

absl::Status V1Values::ReadElements(int64_t first, std::span<std::byte> out) const {
  if (array_offset_) return file_->ReadAt(*array_offset_ + (first * WidthOf(dtype_)), out);
  const size_t width = WidthOf(dtype_) / ValuesPerElement(dtype_);
  Reader reader = ReaderAt(first * ValuesPerElement(dtype_));
  for (size_t at = 0; at < out.size(); at += width) {
    const uint64_t bits = reader.Number();
    std::memcpy(&out[at], &bits, width);
  }
  return reader.status();
}

absl::StatusOr<std::vector<StringValue>> V1Values::ReadStrings(Extent elements,
                                                               int64_t max_bytes) const {
  Reader reader = ReaderAt(elements.start);
  std::vector<StringValue> strings(elements.length);
  for (StringValue& value : strings) value = reader.String(max_bytes);
  CKPT_RETURN_IF_ERROR(reader.status());
  return strings;
}

V1Values::Reader V1Values::ReaderAt(int64_t value) const {
  Reader reader(*this, marks_[value / kMarkInterval]);
  for (int64_t i = 0; i < value % kMarkInterval; ++i) reader.Skip();
  return reader;
}

}  // namespace ckptscope
