#include "core/warmstart/exports.h"

#include <fmt/format.h>

#include "core/base/status.h"
#include "core/base/text.h"
#include "core/output/array_writer.h"
#include "core/output/writer.h"
#include "core/storage/folder_changes.h"
#include "core/warmstart/python_text.h"

namespace ckptscope {
namespace {

namespace fs = std::filesystem;

constexpr int64_t kLargestCode = 64 << 20;

absl::Status CheckExpressible(const Mapping& mapping, const WarmStartForm& form) {
  const std::string obstacle = ObstacleFor(mapping, form);
  if (obstacle.empty()) return absl::OkStatus();
  std::vector<std::string> able;
  for (const WarmStartForm* other : FormsThatExpress(mapping)) able.emplace_back(other->name);
  return absl::FailedPreconditionError(fmt::format("the form \"{}\" {}{}{}", form.name, obstacle,
                                                   able.empty() ? "" : "; export it as ",
                                                   JoinWords(able, "or")));
}

absl::Status CheckMayWriteCode(const fs::path& file) {
  if (IsFolder(file)) return absl::InvalidArgumentError(file.string() + " is a folder");
  const auto old = OpenFile(file);
  const bool is_binary =
      old.ok() &&
      (*old)->ReadString({0, std::min<int64_t>((*old)->size(), 4096)}).value_or("").find('\0') !=
          std::string::npos;
  if (!is_binary && !IsCheckpointFileName(file.filename())) return absl::OkStatus();
  return absl::InvalidArgumentError(file.string() +
                                    " may be part of a checkpoint; give the code another name");
}

absl::Status WriteValues(const std::shared_ptr<const Checkpoint>& values, const fs::path& path,
                         OutputFiles& files, const Work& work) {
  const ArrayWriter& writer = *ArrayWriterFor(path);
  std::vector<Array> arrays;
  for (const TensorInfo& info : values->tensors()) {
    const std::optional<DType> dtype = writer.dtype_for(info.dtype);
    if (!dtype)
      return absl::InvalidArgumentError(fmt::format(
          "{} cannot hold {}; export a checkpoint instead", path.string(), DTypeName(info.dtype)));
    arrays.push_back({info.key, values, TensorAt(arrays.size()), *dtype});
  }
  CKPT_ASSIGN_OR_RETURN(NewFile * file, files.Create(path));
  return writer.write(arrays, *file, work);
}

absl::Status WriteCode(const Draft& draft, const SaveRequest& request, const Work& work) {
  const fs::path& path = request.path;
  const fs::path values = path.parent_path() / draft.values_name;
  Output output = draft.checkpoint ? OutputOfCheckpoint(*draft.checkpoint, request, work)
                                   : Output{path, request.inputs};
  output.write = [&](OutputFiles& files) {
    if (draft.checkpoint) CKPT_RETURN_IF_ERROR(WriteValues(draft.checkpoint, values, files, work));
    for (const auto& [name, vocabulary, is_old] : draft.companions)
      CKPT_RETURN_IF_ERROR(
          files.Add(path.parent_path() / name,
                    VocabularyText(is_old ? vocabulary->old_tokens : vocabulary->new_tokens)));
    return files.Add(path, draft.code);
  };
  output.check_destination = [&](const Output::Paths& /*replaced*/) {
    // Such a file may be a model of its own, so it is replaced only with the code that reads it.
    if (draft.checkpoint && IsThere(values) &&
        ReadWholeFile(path, kLargestCode).value_or("").find(PythonString(draft.values_name)) ==
            std::string::npos)
      return absl::InvalidArgumentError(values.string() +
                                        " is in the way; give the code another name");
    for (const Draft::Companion& companion : draft.companions) {
      const fs::path file = path.parent_path() / companion.name;
      CKPT_RETURN_IF_ERROR(CheckMayWriteCode(file));
      // A companion is replaced only with the code that it belongs to.
      if (IsThere(file) && !IsThere(path))
        return absl::InvalidArgumentError(file.string() +
                                          " is in the way; give the code another name");
    }
    return CheckMayWriteCode(path);
  };
  return WriteOutput(output, work);
}

}  // namespace

std::string ObstacleFor(const Mapping& mapping, const WarmStartForm& form) {
  for (const size_t item : mapping.LoadedItems()) {
    if (mapping.target()[item].table != nullptr && !mapping.loads[item].parts.empty())
      return "cannot load only some partitions of the table " + Quoted(mapping.target()[item].path);
  }
  return form.obstacle(mapping);
}

std::vector<const WarmStartForm*> FormsThatExpress(const Mapping& mapping) {
  std::vector<const WarmStartForm*> forms = AllForms();
  std::erase_if(forms,
                [&](const WarmStartForm* form) { return !ObstacleFor(mapping, *form).empty(); });
  return forms;
}

absl::StatusOr<Draft> DraftExport(const Mapping& mapping, const std::string& stem,
                                  const Work& work) {
  CKPT_RETURN_IF_ERROR(mapping.CheckExportable());
  if (mapping.LoadedItems().empty()) return absl::FailedPreconditionError("nothing is selected");
  CKPT_ASSIGN_OR_RETURN(const WarmStartForm* form, FormNamed(mapping.plan.form));
  CKPT_RETURN_IF_ERROR(CheckExpressible(mapping, *form));
  CKPT_ASSIGN_OR_RETURN(Draft draft, form->draft(mapping, stem, work));
  if (!draft.companions.empty())
    draft.notes.push_back(fmt::format(
        "The code reads {} from its own folder; saving the code writes the files there.",
        Counted(std::ssize(draft.companions), "vocabulary file")));
  return draft;
}

absl::StatusOr<Saved> ExportWarmStart(const Mapping& mapping, const Destination& to,
                                      const Work& work) {
  CKPT_ASSIGN_OR_RETURN(Draft draft,
                        DraftExport(mapping, ValidUtf8(to.path.stem().native()), work));
  SaveRequest request{to, InputFilesOf(mapping), &mapping.target().model()};
  for (const fs::path& file : to.other_inputs) request.inputs.Add(file);
  if (!draft.code.empty()) {
    CKPT_RETURN_IF_ERROR(WriteCode(draft, request, work));
    return Saved{to.path, std::move(draft.notes)};
  }
  CKPT_ASSIGN_OR_RETURN(Saved saved, SaveCheckpoint(draft.checkpoint, std::move(request), work));
  saved.notes.insert(saved.notes.begin(), draft.notes.begin(), draft.notes.end());
  return saved;
}

InputFiles InputFilesOf(const Mapping& mapping) {
  InputFiles files(mapping.target().model().save());
  for (const SidePtr& source : mapping.inputs.sources) files.Add(source->model().save());
  for (const Rule& rule : mapping.plan.rules) {
    files.Add(rule.old_vocabulary);
    files.Add(rule.new_vocabulary);
    if (rule.action != Rule::Action::kSettings) continue;
    const Settings settings =
        ParseSettings(rule.subject, rule.api, rule.folder).value_or(Settings{});
    for (const auto& [key, info] : settings.vocabularies) {
      files.Add(info.old_vocab);
      files.Add(info.new_vocab);
    }
  }
  return files;
}

}  // namespace ckptscope
