#include "core/analysis/rows/rows.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "core/analysis/matrix.h"
#include "core/analysis/scan.h"
#include "core/labels/find_labels.h"
#include "core/labels/label_file.h"
#include "core/tensor/region.h"

namespace ckptscope {
namespace {

constexpr std::array kColumnNames = {"freqs", "ids", "values", "versions"};

int64_t DimOf(const Shape& shape) { return ElementCount(Shape(shape.begin() + 1, shape.end())); }

const TensorInfo& FirstValues(const Model& model, VariableId variable) {
  return model.stored().tensor(model.ValuesOf(variable, "").parts.front());
}

}  // namespace

absl::Status VerifyVariable(const Model& model, VariableId variable, const Work& work) {
  for (const TensorId tensor : model.variable(variable).tensors)
    CKPT_RETURN_IF_ERROR(VerifyTensor(model.stored(), tensor, work));
  return absl::OkStatus();
}

bool Rows::CanView(const Model& model, VariableId variable) {
  const TensorInfo& values = FirstValues(model, variable);
  if (model.variable(variable).table == nullptr && values.shape.size() < 2) return false;
  return IsNumeric(values.dtype) && KindOf(values.dtype) != DTypeKind::kComplex &&
         DimOf(values.shape) > 0 && DimOf(values.shape) <= kWidest;
}

Rows::Rows(const Model& model, VariableId variable) {
  std::vector<Join> joins = {model.ValuesOf(variable, "values")};
  if (const KeyedTable* table = model.variable(variable).table) {
    joins.push_back({"ids", table->keys, true});
    if (!table->freqs.empty()) joins.push_back({"freqs", table->freqs, true});
    if (!table->versions.empty()) joins.push_back({"versions", table->versions, true});
  }
  std::ranges::sort(joins, {}, &Join::key);
  columns_ = JoinTensors(model.shared_stored(), joins);
  count_ = InfoOf(Column::kValues).shape[0];
  dim_ = DimOf(InfoOf(Column::kValues).shape);
}

std::optional<TensorId> Rows::TensorOf(Column column) const {
  return columns_->Find(kColumnNames.at(static_cast<size_t>(column)));
}

absl::StatusOr<RowBlock> Rows::Read(Extent rows) const {
  const TensorInfo& info = InfoOf(Column::kValues);
  CKPT_ASSIGN_OR_RETURN(
      const Region region,
      ReadRegion(*columns_, TensorOf(Column::kValues).value(), RowsBox(info.shape, rows)));
  RowBlock block{.rows = rows, .dim = dim_, .values = std::vector<double>(region.count)};
  ToDoubles(info.dtype, region.numbers, block.values);
  for (int64_t i = 0; i < std::ssize(region.gaps); ++i) {
    if (region.gaps[i]) block.values[i] = NAN;
  }
  return block;
}

absl::StatusOr<std::vector<std::string>> Rows::IdsOf(Extent rows) const {
  std::vector<std::string> ids;
  if (!is_keyed()) {
    for (int64_t row = rows.start; row < rows.end(); ++row) ids.push_back(std::to_string(row));
    return ids;
  }
  CKPT_ASSIGN_OR_RETURN(Region region, ReadRegion(*columns_, TensorOf(Column::kIds).value(),
                                                  RowsBox(InfoOf(Column::kIds).shape, rows)));
  for (int64_t i = 0; i < region.count; ++i) {
    ids.push_back(region.strings.empty() ? region.Format(i, Precision::kExact)
                                         : std::move(region.strings[i].head));
  }
  return ids;
}

absl::StatusOr<std::vector<int64_t>> Rows::IntegersOf(Column column, Extent rows) const {
  const TensorInfo& info = InfoOf(column);
  CKPT_ASSIGN_OR_RETURN(const Region region,
                        ReadRegion(*columns_, TensorOf(column).value(), RowsBox(info.shape, rows)));
  std::vector<int64_t> numbers(region.count);
  if (WidthOf(info.dtype) == sizeof(int64_t)) {
    std::ranges::copy(region.numbers, std::as_writable_bytes(std::span(numbers)).begin());
    return numbers;
  }
  for (int64_t i = 0; i < region.count; ++i) {
    numbers[i] = region.strings.empty()
                     ? static_cast<int64_t>(ToInteger(info.dtype, region.NumberAt(i)))
                     : static_cast<int64_t>(std::hash<std::string>()(region.strings[i].head));
  }
  return numbers;
}

absl::StatusOr<std::string> Rows::IdOf(int64_t row) const {
  CKPT_ASSIGN_OR_RETURN(std::vector<std::string> ids, IdsOf({row, 1}));
  return std::move(ids.front());
}

absl::StatusOr<std::optional<int64_t>> Rows::Find(const std::string& id, const Work& work) const {
  CKPT_ASSIGN_OR_RETURN(const std::vector<int64_t> found, FindAll(id, work));
  return found.empty() ? std::nullopt : std::optional(found.back());
}

absl::StatusOr<std::vector<int64_t>> Rows::FindAll(const std::string& id, const Work& work) const {
  constexpr ptrdiff_t kMostKept = 4;
  std::vector<int64_t> found;
  auto wanted = static_cast<int64_t>(std::hash<std::string>()(id));
  if (!has_text_ids()) {
    const auto parse = [&](auto number) {
      const auto [end, error] = std::from_chars(id.data(), id.data() + id.size(), number);
      wanted = static_cast<int64_t>(number);
      return error == std::errc() && end == id.data() + id.size();
    };
    const bool is_unsigned = is_keyed() && InfoOf(Column::kIds).dtype == DType::kUInt64;
    if (!(is_unsigned ? parse(uint64_t{}) : parse(int64_t{}))) return found;
  }
  if (!is_keyed()) return Extent{0, count_}.Contains(wanted) ? std::vector{wanted} : found;

  CKPT_RETURN_IF_ERROR(ForEachRun(false, work, [&](Extent rows) -> absl::StatusOr<MergeStep> {
    CKPT_ASSIGN_OR_RETURN(const std::vector<int64_t> ids, IntegersOf(Column::kIds, rows));
    std::vector<int64_t> here;
    for (int64_t i = 0; i < rows.length; ++i) {
      if (ids[i] == wanted) here.push_back(rows.start + i);
    }
    return [&found, here = std::move(here)] {
      found.insert(found.end(), here.begin(), here.end());
      if (std::ssize(found) > kMostKept) found.erase(found.begin(), found.end() - kMostKept);
    };
  }));
  return found;
}

absl::Status Rows::ForEachRun(bool reads_values, const Work& work,
                              absl::FunctionRef<absl::StatusOr<MergeStep>(Extent)> body) const {
  constexpr int64_t kElementsInRun = 64 << 10;
  const auto runs = Division::OfSize(
      {0, count_}, std::max<int64_t>(1, kElementsInRun / (reads_values ? dim_ : 1)));
  work.Expect(count_);
  return ParallelReduce(runs.count(), [&](size_t number) -> absl::StatusOr<MergeStep> {
    CKPT_RETURN_IF_ERROR(work.CheckNotCancelled());
    const Extent rows = runs.Part(static_cast<int64_t>(number));
    work.Advance(rows.length);
    return body(rows);
  });
}

absl::StatusOr<LabelsPtr> ReadLabelsOf(const Rows& rows, const std::filesystem::path& file) {
  std::vector<int64_t> ids;
  if (rows.is_keyed()) {
    CKPT_ASSIGN_OR_RETURN(ids, rows.IntegersOf(Rows::Column::kIds, {0, rows.count()}));
  }
  CKPT_ASSIGN_OR_RETURN(Labels labels, ReadLabels(file, rows.count(), {ids, rows.has_text_ids()}));
  return std::make_shared<const Labels>(std::move(labels));
}

absl::StatusOr<std::optional<std::filesystem::path>> ProjectorFileOf(const Model& model,
                                                                     VariableId variable) {
  const VariableId weight = model.variable(variable).slot_of.value_or(variable);
  if (model.variable(weight).table != nullptr) return std::nullopt;
  return FindProjectorLabels(model.save().address.path().parent_path(),
                             {model.SubjectOf(weight), model.meaning(weight).name});
}

}  // namespace ckptscope
