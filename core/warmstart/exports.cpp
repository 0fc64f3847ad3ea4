#include "core/warmstart/exports.h"

#include <fmt/format.h>

#include "core/base/status.h"
#include "core/base/text.h"
#include "core/output/writer.h"
#include "core/storage/folder_changes.h"

namespace ckptscope {
namespace {

namespace fs = std::filesystem;

std::string ObstacleFor(const Mapping& mapping, const WarmStartForm& form) {
  for (const size_t item : mapping.LoadedItems()) {
    if (mapping.target()[item].table != nullptr && !mapping.loads[item].parts.empty())
      return "cannot load only some partitions of the table " + Quoted(mapping.target()[item].path);
  }
  return form.obstacle(mapping);
}

absl::Status CheckExpressible(const Mapping& mapping, const WarmStartForm& form) {
  const std::string obstacle = ObstacleFor(mapping, form);
  if (obstacle.empty()) return absl::OkStatus();
  std::vector<std::string> able;
  for (const WarmStartForm* other : AllForms()) {
    if (ObstacleFor(mapping, *other).empty()) able.emplace_back(other->name);
  }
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

absl::Status WriteCode(const Draft& draft, const fs::path& path, InputFiles inputs) {
  const auto write = [&](OutputFiles& files) {
    for (const auto& [name, vocabulary, is_old] : draft.companions)
      CKPT_RETURN_IF_ERROR(
          files.Add(path.parent_path() / name,
                    VocabularyText(is_old ? vocabulary->old_tokens : vocabulary->new_tokens)));
    return files.Add(path, draft.code);
  };
  const auto check = [&](const Output::Paths& /*replaced*/) {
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
  return WriteOutput(
      {.path = path, .inputs = std::move(inputs), .write = write, .check_destination = check});
}

}  // namespace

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

absl::StatusOr<std::vector<std::string>> ExportWarmStart(const Mapping& mapping, const ExportTo& to,
                                                         const Work& work) {
  CKPT_ASSIGN_OR_RETURN(Draft draft,
                        DraftExport(mapping, ValidUtf8(to.path.stem().native()), work));
  InputFiles inputs = InputFilesOf(mapping);
  for (const fs::path& file : to.other_inputs) inputs.Add(file);
  if (!draft.checkpoint) {
    CKPT_RETURN_IF_ERROR(WriteCode(draft, to.path, std::move(inputs)));
    return std::move(draft.notes);
  }
  const Model& target = mapping.target().model();
  const SaveRequest request{.path = to.path,
                            .inputs = std::move(inputs),
                            .may_replace = to.may_replace_checkpoint,
                            .original = &target};
  CKPT_ASSIGN_OR_RETURN(const Saved saved,
                        target.format().writer->save(draft.checkpoint, request, work));
  draft.notes.insert(draft.notes.end(), saved.notes.begin(), saved.notes.end());
  return std::move(draft.notes);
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
