#include "core/formats/csv/format.h"

#include <fmt/format.h>

#include "core/base/text.h"
#include "core/output/array_writer.h"
#include "core/storage/new_file.h"
#include "core/tensor/region.h"

namespace ckptscope {
namespace {

std::string CellOf(const Region& region, int64_t i) {
  if (region.dtype == DType::kString) return CsvText(region.strings[i].head);
  const std::string number = region.Format(i, Precision::kExact);
  return KindOf(region.dtype) == DTypeKind::kComplex ? "(" + number + ")" : number;
}

// Returns the ids of a table's rows, or else the row numbers. Rows should be requested in order.
class RowNames {
 public:
  explicit RowNames(const Array& array) : array_(array) {}

  absl::StatusOr<std::string> Of(int64_t row) {
    if (!array_.ids) return std::to_string(row);
    if (!held_.Contains(row)) {
      const Shape& shape = array_.checkpoint->tensor(*array_.ids).shape;
      held_ = {row, std::min<int64_t>(4096, shape[0] - row)};
      CKPT_ASSIGN_OR_RETURN(ids_,
                            ReadRegion(*array_.checkpoint, *array_.ids, RowsBox(shape, held_)));
    }
    return CellOf(ids_, row - held_.start);
  }

 private:
  const Array& array_;
  Extent held_;
  Region ids_;
};

int64_t ColumnsOf(const Shape& shape) {
  return shape.empty() ? 1 : ElementCount(Shape(shape.begin() + 1, shape.end()));
}

// The wide layout has one line per row. The long layout has one line per value, so that arrays of
// different shapes can share a file.
absl::Status WriteLines(const Array& array, bool is_long, NewFile& file, const Work& work) {
  const int64_t columns = ColumnsOf(array.info().shape);
  const std::string name = CsvText(array.name);
  RowNames names(array);
  std::string row_name;
  const auto write_region = [&](const Region& region, int64_t first) -> absl::Status {
    std::string text;
    for (int64_t i = 0; i < region.count; ++i) {
      const int64_t column = (first + i) % columns;
      if (column == 0) {
        CKPT_ASSIGN_OR_RETURN(row_name, names.Of((first + i) / columns));
      }
      if (is_long) {
        text += fmt::format("{},{},{},{}\n", name, row_name, column, CellOf(region, i));
      } else {
        text += fmt::format("{},{}{}", column == 0 ? row_name : "", CellOf(region, i),
                            column + 1 == columns ? "\n" : "");
      }
    }
    work.Advance(std::ssize(region.numbers));
    return file.Append(text);
  };
  CheckedReader reader(*array.checkpoint, array.tensor);
  for (int64_t first = 0; first < ElementCount(array.info().shape);) {
    CKPT_RETURN_IF_ERROR(work.CheckNotCancelled());
    CKPT_ASSIGN_OR_RETURN(const std::vector<Region> regions,
                          reader.Next(IsNumeric(array.info().dtype) ? 64 << 10 : 1 << 10));
    for (const Region& region : regions) {
      CKPT_RETURN_IF_ERROR(write_region(region, first));
      first += region.count;
    }
  }
  return absl::OkStatus();
}

absl::Status WriteCsv(std::span<const Array> arrays, NewFile& file, const Work& work) {
  constexpr int64_t kMostColumns = 1 << 20;

  const bool is_long = arrays.size() != 1 || ColumnsOf(arrays[0].info().shape) > kMostColumns;
  std::string header = "name,row,column,value";
  if (!is_long) {
    header = arrays[0].ids ? "id" : "row";
    for (int64_t column = 0; column < ColumnsOf(arrays[0].info().shape); ++column)
      header += fmt::format(",{}", column);
  }

  CKPT_RETURN_IF_ERROR(file.Append(header + '\n'));
  for (const Array& array : arrays) CKPT_RETURN_IF_ERROR(WriteLines(array, is_long, file, work));
  return absl::OkStatus();
}

}  // namespace

const Format& CsvFormat() {
  static constexpr ArrayWriter kWriter{
      "CSV",
      ".csv",
      [](DType dtype) {
        return KindOf(dtype) != DTypeKind::kOpaque ? std::optional(dtype) : std::nullopt;
      },
      [](const std::string& name) { return name; },
      WriteCsv,
      /*takes_ids_inline=*/true};
  static const Format kFormat{.title = "CSV", .array_writers = {&kWriter}};
  return kFormat;
}

}  // namespace ckptscope
