#include "core/embeddings/row_files.h"

#include <cstring>

#include <fmt/format.h>

#include "core/base/numbers.h"
#include "core/base/status.h"
#include "core/base/text.h"
#include "core/output/array_writer.h"
#include "core/output/output.h"

namespace ckptscope {
namespace {

InputFiles FilesOfSet(const RowSet& set) {
  InputFiles inputs;
  for (const RowSet::Side& side : set.sides()) inputs.Add(side.model->save());
  return inputs;
}

std::string CsvCellOf(const RowTable& table, int64_t row, const RowColumn& column) {
  std::string text = table.TextOf(row, column, Precision::kExact);
  // The file's own digits are kept, since a long id does not fit a double.
  if (column.has_numbers() && column.source == RowColumn::Source::kFile) {
    std::ranges::replace(text, ',', '.');
    return std::isnan(column.numbers[row]) ? "" : std::string(Trimmed(text));
  }
  const bool is_number = column.has_numbers() || (column.source == RowColumn::Source::kId &&
                                                  !table.set->sides()[0].rows.has_text_ids());
  return is_number || text.empty() ? text : CsvText(text);
}

class PlacesCheckpoint : public Checkpoint {
 public:
  explicit PlacesCheckpoint(std::span<const MapPoint> places)
      : Checkpoint(ListingFor({std::ssize(places), 2})), bytes_(std::as_bytes(places)) {}

 private:
  static Listing ListingFor(const Shape& shape) {
    return {.tensors = {{.key = "map",
                         .dtype = DType::kFloat32,
                         .shape = shape,
                         .slices = {WholeBox(shape)},
                         .bytes = ElementCount(shape) * WidthOf(DType::kFloat32)}}};
  }

  absl::Status DoReadElements(SliceRef /*slice*/, int64_t first, std::span<std::byte> out,
                              Checksum* /*crc*/) const override {
    std::ranges::copy(bytes_.subspan(first * sizeof(float), out.size()), out.begin());
    return absl::OkStatus();
  }

  std::span<const std::byte> bytes_;
};

}  // namespace

absl::Status WriteRowsCsv(const RowTable& table, std::span<const int64_t> rows,
                          const std::filesystem::path& path, const Work& work) {
  InputFiles inputs = FilesOfSet(*table.set);
  for (const LabelsPtr& labels : table.labels) {
    if (labels) inputs.Add(Address(labels->path));
  }
  const auto line_of = [&](const auto& cell_of) {
    std::string line;
    for (const RowColumn& column : table.columns) line.append(cell_of(column)).push_back(',');
    line.back() = '\n';
    return line;
  };
  const auto write = [&](OutputFiles& files) -> absl::Status {
    CKPT_ASSIGN_OR_RETURN(NewFile * file, files.Create(path));
    CKPT_RETURN_IF_ERROR(
        file->Append(line_of([](const RowColumn& column) { return CsvText(column.name); })));
    work.Expect(std::ssize(rows));
    for (const int64_t row : rows) {
      CKPT_RETURN_IF_ERROR(work.CheckNotCancelled());
      CKPT_RETURN_IF_ERROR(file->Append(
          line_of([&](const RowColumn& column) { return CsvCellOf(table, row, column); })));
      work.Advance(1);
    }
    return absl::OkStatus();
  };
  return WriteOutput({path, inputs, write}, work);
}

absl::Status CheckMapPath(const RowSet& set, const std::filesystem::path& path) {
  if (ArrayWriterFor(path) != nullptr) return FilesOfSet(set).CheckApartFrom(path);
  return absl::InvalidArgumentError(
      fmt::format("{} must end in {}", path.string(), ArraySuffixes()));
}

absl::Status WriteMap(const RowSet& set, const RowMap& map, const std::filesystem::path& path,
                      const Work& work) {
  CKPT_RETURN_IF_ERROR(CheckMapPath(set, path));
  const Array array{.name = "map",
                    .checkpoint = std::make_shared<PlacesCheckpoint>(map.places.front()),
                    .written_as = DType::kFloat32};
  const auto write = [&](OutputFiles& files) -> absl::Status {
    CKPT_ASSIGN_OR_RETURN(NewFile * file, files.Create(path));
    return ArrayWriterFor(path)->write({&array, 1}, *file, work);
  };
  return WriteOutput({path, FilesOfSet(set), write}, work);
}

}  // namespace ckptscope
