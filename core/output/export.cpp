#include "core/output/export.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include <fmt/format.h>

#include "core/analysis/rows/rows.h"
#include "core/analysis/scan.h"
#include "core/base/text.h"
#include "core/model/variable_view.h"
#include "core/output/array_writer.h"
#include "core/output/output.h"

namespace ckptscope {
namespace {

// The values come first. The table's remaining tensors keep their keys. Bucket offsets are left
// out, because they mean nothing once the partitions are joined.
std::vector<Array> ArraysOfTable(const Model& model, VariableId variable, const std::string& name) {
  const Rows rows(model, variable);
  using enum Rows::Column;
  std::vector<Array> arrays;
  for (const auto& [column, suffix] : {std::pair(kValues, "-values"),
                                       {kIds, "-keys"},
                                       {kVersions, "-versions"},
                                       {kFreqs, "-freqs"}}) {
    if (const std::optional<TensorId> tensor = rows.TensorOf(column)) {
      arrays.push_back({.name = name + suffix,
                        .checkpoint = rows.columns(),
                        .tensor = *tensor,
                        .ids = rows.TensorOf(kIds),
                        .is_side_column = column != kValues});
    }
  }
  const KeyedTable& table = *model.variable(variable).table;
  std::set<TensorId> joined;
  for (const auto* column : {&table.keys, &table.values, &table.versions, &table.freqs})
    joined.insert(column->begin(), column->end());
  for (const TensorId member : table.members) {
    const TensorInfo& info = model.stored().tensor(member);
    if (joined.contains(member) || ElementCount(info.shape) == 0 || info.key.ends_with("_offset"))
      continue;
    arrays.push_back({.name = info.key,
                      .checkpoint = model.shared_stored(),
                      .tensor = member,
                      .is_side_column = true});
  }
  return arrays;
}

// Returns the arrays in groups that are written or left out together.
std::vector<std::vector<Array>> Gather(const Model& model, const ExportRequest& request) {
  const std::set<TensorId> chosen(request.tensors.begin(), request.tensors.end());
  const VariableView view(model);
  std::set<VariableId> done;
  std::vector<std::vector<Array>> groups;
  for (const TensorId tensor : request.tensors) {
    const VariableId id = model.VariableOf(tensor);
    const Variable& variable = model.variable(id);
    const std::string& key = model.stored().tensor(tensor).key;
    if (done.contains(id)) continue;
    const bool is_whole =
        std::ranges::all_of(variable.tensors, [&](TensorId part) { return chosen.contains(part); });
    // When exporting by key, each copy is a separate array.
    if (!is_whole || (variable.has_copies && !request.uses_own_names)) {
      const bool is_named = request.uses_own_names && variable.has_copies;
      groups.push_back({{.name = is_named ? view.PathOf(id) : key,
                         .checkpoint = model.shared_stored(),
                         .tensor = tensor}});
    } else if (done.insert(id).second) {
      // A path that only respells the key does not count as the variable's own name.
      const bool has_own_name =
          !model.meaning(id).name.empty() || model.format().path_of == nullptr;
      const std::string& name =
          request.uses_own_names && has_own_name ? view.PathOf(id) : model.SubjectOf(id);
      if (variable.table != nullptr) {
        groups.push_back(ArraysOfTable(model, id, name));
      } else {
        groups.push_back(
            {{.name = name, .checkpoint = view.checkpoint(), .tensor = view.TensorOf(id)}});
      }
    }
  }
  return groups;
}

// Returns "" if the group can be written.
std::string WhyLeftOut(const std::vector<Array>& group, const ArrayWriter& format) {
  for (const Array& array : group) {
    const TensorInfo& info = array.info();

    if (KindOf(info.dtype) == DTypeKind::kOpaque)
      return fmt::format("{}: ckptscope cannot decode the dtype {}", Quoted(array.name),
                         DTypeName(info.dtype));
    if (!format.dtype_for(info.dtype))
      return fmt::format("{}: {} has no {}, but .npz has", Quoted(array.name), format.suffix,
                         DTypeName(info.dtype));
    if (info.problem.ok() && info.StoredElementCount() < ElementCount(info.shape))
      return Quoted(array.name) + ": not all of its values are stored";
  }
  return "";
}

DType ExportedDType(const Format& source, const ArrayWriter& writer, DType dtype) {
  return writer.dtype_for(source.exports_plain_dtypes ? PlainDType(dtype) : dtype).value();
}

std::vector<Array> Prepare(const Model& model, const ExportRequest& request,
                           const ArrayWriter& format, ExportReport& report) {
  std::vector<Array> arrays;
  std::set<std::string> names;
  std::map<std::pair<DType, DType>, int64_t> widened;
  std::vector<std::vector<Array>> groups = Gather(model, request);
  for (std::vector<Array>& group : groups) {
    if (model.IsBookkeeping(group.front().name) && groups.size() > 1)
      continue;  // Export a bookkeeping record only when it is selected alone.
    if (std::string why = WhyLeftOut(group, format); !why.empty()) {
      report.left_out.push_back(std::move(why));
      continue;
    }
    if (format.takes_ids_inline) {
      if (group.size() > 2)
        report.notes.push_back(
            Quoted(group.front().name) +
            " is written with its ids only; .npz takes the table's other columns too");
      std::erase_if(group, [](const Array& array) { return array.is_side_column; });
    }
    for (Array& array : group) {
      const DType dtype = array.info().dtype;
      array.written_as = ExportedDType(model.format(), format, dtype);
      if (array.written_as != dtype) ++widened[{dtype, array.written_as}];
      std::string name = format.name_for(array.name);
      while (!names.insert(name).second) name += '_';
      if (name != array.name)
        report.notes.push_back(
            fmt::format("{} is written as {}", Quoted(array.name), Quoted(name)));
      array.name = std::move(name);
      arrays.push_back(std::move(array));
    }
  }
  for (const auto& [change, count] : widened) {
    report.notes.push_back(fmt::format("{} of {} written as {}, with the same values",
                                       Counted(count, "array"), DTypeName(change.first),
                                       DTypeName(change.second)));
  }
  return arrays;
}

}  // namespace

absl::StatusOr<ExportReport> Export(const Model& model, const ExportRequest& request,
                                    const Work& work) {
  const ArrayWriter* writer = ArrayWriterFor(request.path);
  if (writer == nullptr)
    return absl::InvalidArgumentError(
        fmt::format("{} must end in {}", request.path.string(), ArraySuffixes()));
  const ArrayWriter& format = *writer;
  for (const TensorId tensor : request.tensors) {
    if (const TensorInfo& info = model.stored().tensor(tensor); info.is_lost()) return info.problem;
  }
  ExportReport report;
  const std::vector<Array> arrays = Prepare(model, request, format, report);
  if (arrays.empty()) {
    return absl::InvalidArgumentError(report.left_out.empty()
                                          ? "there is nothing to export"
                                          : "cannot export " + report.left_out.front());
  }
  for (const Array& array : arrays) work.Expect(array.info().bytes);
  const auto write = [&](OutputFiles& files) {
    // Numbers are verified as they are written, so verify only the other arrays here.
    for (const Array& array : arrays) {
      if (!IsNumeric(array.info().dtype))
        CKPT_RETURN_IF_ERROR(VerifyTensor(*array.checkpoint, array.tensor, work));
      if (array.ids && format.takes_ids_inline)
        CKPT_RETURN_IF_ERROR(VerifyTensor(*array.checkpoint, *array.ids, {.stop = work.stop}));
    }
    CKPT_ASSIGN_OR_RETURN(NewFile * file, files.Create(request.path));
    return format.write(arrays, *file, work);
  };
  CKPT_RETURN_IF_ERROR(WriteOutput(
      {request.path, InputFiles(model.save()), write, &model.stored(), request.tensors}, work));
  if (std::optional<std::string> note = NoteOnOutsideRows(model.save(), "exported"))
    report.notes.push_back(*std::move(note));
  report.arrays = std::ssize(arrays);
  return report;
}

}  // namespace ckptscope
