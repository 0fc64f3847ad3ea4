#include "core/warmstart/exports.h"

#include <algorithm>

#include <fmt/format.h>

#include "core/base/text.h"
#include "core/edit/saving.h"
#include "core/storage/file.h"
#include "core/storage/folder_lock.h"
#include "core/storage/new_file.h"
#include "core/warmstart/forms.h"

namespace ckptscope {
namespace {

namespace fs = std::filesystem;

std::string ObstacleFor(const Mapping& mapping, Form form) {
  for (const size_t item : mapping.LoadedItems()) {
    if (mapping.target()[item].table != nullptr && !mapping.loads[item].parts.empty())
      return "cannot load only some partitions of the table " + Quoted(mapping.target()[item].path);
  }
  if (form == Form::kCheckpoint) return ObstacleForCheckpoint(mapping);
  return form == Form::kKeras ? ObstacleForKeras(mapping) : ObstacleForGraphForm(mapping, form);
}

absl::Status CheckExpressible(const Mapping& mapping) {
  const std::string obstacle = ObstacleFor(mapping, mapping.plan.form);
  if (obstacle.empty()) return absl::OkStatus();
  std::vector<std::string_view> able;
  for (size_t i = 0; i < kFormCount; ++i) {
    const auto form = static_cast<Form>(i);
    if (ObstacleFor(mapping, form).empty()) able.push_back(FormName(form));
  }
  return absl::FailedPreconditionError(
      fmt::format("the form \"{}\" {}{}{}", FormName(mapping.plan.form), obstacle,
                  able.empty() ? "" : "; these can: ", fmt::join(able, ", ")));
}

absl::Status CheckMayWriteCode(const fs::path& file, std::span<const fs::path> inputs) {
  CKPT_RETURN_IF_ERROR(CheckNotAnInput(file, inputs));
  std::error_code ignored;
  if (fs::is_directory(file, ignored))
    return absl::InvalidArgumentError(file.string() + " is a folder");
  const auto old = OpenFile(file);
  const bool is_binary =
      old.ok() &&
      (*old)->ReadString({0, std::min<int64_t>((*old)->size(), 4096)}).value_or("").find('\0') !=
          std::string::npos;
  if (!is_binary && file.filename() != "checkpoint" && file.extension() != ".index" &&
      !ParseShardName(file.native()))
    return absl::OkStatus();
  return absl::InvalidArgumentError(file.string() +
                                    " may be part of a checkpoint; give the code another name");
}

absl::Status WriteCode(const Draft& draft, const fs::path& path, std::span<const fs::path> inputs) {
  // The code and its companions must come from one export.
  FolderLock lock;
  CKPT_RETURN_IF_ERROR(lock.Take(path.parent_path()));
  std::vector<std::unique_ptr<NewFile>> files;
  const auto add = [&](const fs::path& file, std::string_view text) {
    CKPT_RETURN_IF_ERROR(CheckMayWriteCode(file, inputs));
    // A companion is replaced only with the code that it belongs to.
    if (std::error_code ignored; fs::exists(file, ignored) && !fs::exists(path, ignored))
      return absl::InvalidArgumentError(file.string() +
                                        " is in the way; give the code another name");
    CKPT_ASSIGN_OR_RETURN(files.emplace_back(), NewFile::Create(file));
    CKPT_RETURN_IF_ERROR(files.back()->Append(text));
    return files.back()->Sync();
  };
  for (const auto& [name, vocabulary, is_old] : draft.companions) {
    CKPT_RETURN_IF_ERROR(
        add(path.parent_path() / name,
            VocabularyText(is_old ? vocabulary->old_tokens : vocabulary->new_tokens)));
  }
  CKPT_RETURN_IF_ERROR(add(path, draft.code));
  for (const auto& file : files) CKPT_RETURN_IF_ERROR(file->Commit());
  return absl::OkStatus();
}

std::optional<fs::path> MetaOf(const Side& target) {
  const std::optional<Graph>& graph = target.model().graph();
  return graph && graph->path.extension() == ".meta" ? std::optional(graph->path) : std::nullopt;
}

}  // namespace

absl::StatusOr<Draft> DraftExport(const Mapping& mapping, const std::string& stem,
                                  const Work& work) {
  CKPT_RETURN_IF_ERROR(mapping.CheckSound());
  if (mapping.LoadedItems().empty()) return absl::FailedPreconditionError("nothing is selected");
  CKPT_RETURN_IF_ERROR(CheckExpressible(mapping));
  if (mapping.plan.form == Form::kCheckpoint) return DraftCheckpoint(mapping, work);
  Draft draft =
      mapping.plan.form == Form::kKeras ? DraftKeras(mapping, stem) : DraftGraphForm(mapping, stem);
  for (const SidePtr& source : mapping.inputs.sources) {
    if (auto note = NoteOnPatternInPath(source->model().save().prefix))
      draft.notes.push_back(*std::move(note));
  }
  if (!draft.companions.empty()) {
    draft.notes.push_back(
        fmt::format("The code reads {} from its own folder; saving it writes them there.",
                    Counted(std::ssize(draft.companions), "vocabulary file")));
  }
  return draft;
}

absl::StatusOr<std::vector<std::string>> ExportWarmStart(const Mapping& mapping, const ExportTo& to,
                                                         const Work& work) {
  CKPT_ASSIGN_OR_RETURN(Draft draft,
                        DraftExport(mapping, ValidUtf8(to.path.stem().native()), work));
  std::vector<fs::path> inputs = InputFilesOf(mapping);
  inputs.insert(inputs.end(), to.other_inputs.begin(), to.other_inputs.end());
  if (!draft.checkpoint) {
    CKPT_RETURN_IF_ERROR(WriteCode(draft, to.path, inputs));
    return std::move(draft.notes);
  }
  CKPT_ASSIGN_OR_RETURN(
      const SaveReport report,
      SaveCheckpoint(*draft.checkpoint,
                     {to.path, inputs, MetaOf(mapping.target()), to.may_replace_checkpoint}, work));
  if (!report.wrote_state_file) draft.notes.emplace_back(kStateFileUnchanged);
  if (auto note = NoteOnPatternInPath(report.prefix)) draft.notes.push_back(*std::move(note));
  return std::move(draft.notes);
}

std::vector<fs::path> InputFilesOf(const Mapping& mapping) {
  std::vector<fs::path> files = FilesOf(mapping.target().model().save());
  for (const SidePtr& source : mapping.inputs.sources)
    std::ranges::copy(FilesOf(source->model().save()), std::back_inserter(files));
  for (const Rule& rule : mapping.plan.rules) {
    files.insert(files.end(), {rule.old_vocabulary, rule.new_vocabulary});
    if (rule.action != Rule::Action::kSettings) continue;
    const Settings settings =
        ParseSettings(rule.subject, rule.api, rule.folder).value_or(Settings{});
    for (const auto& [key, info] : settings.vocabularies)
      files.insert(files.end(), {info.old_vocab, info.new_vocab});
  }
  return files;
}

std::string TensorFlowPathOf(const Side& source) {
  const Save& save = source.model().save();
  const std::string prefix = fs::absolute(save.prefix).lexically_normal();
  const std::optional<ShardName> shard = ParseShardName(save.tables.front().native());
  return shard ? fmt::format("{}-{}-of-{:05}", prefix, std::string(5, '?'), shard->count) : prefix;
}

std::pair<std::string, std::string> AddCompanions(const VocabularyPtr& vocabulary,
                                                  const std::string& stem, Draft& draft) {
  const auto at = static_cast<size_t>(
      std::ranges::find(draft.companions, vocabulary, &Draft::Companion::vocabulary) -
      draft.companions.begin());
  if (at == draft.companions.size()) {
    const std::string number = at == 0 ? "" : fmt::format("_{}", (at / 2) + 1);
    draft.companions.push_back({fmt::format("{}.old_vocab{}.txt", stem, number), vocabulary, true});
    draft.companions.push_back(
        {fmt::format("{}.new_vocab{}.txt", stem, number), vocabulary, false});
  }
  return {draft.companions[at].name, draft.companions[at + 1].name};
}

std::string ModuleHeading(const Mapping& mapping, std::string_view usage) {
  const int64_t loaded = std::ssize(mapping.LoadedItems());
  return fmt::format(
      "\"\"\"Warm starts {}; any others stay fresh. Written by ckptscope.\n\n{}\n\"\"\"\n",
      Counted(loaded, "variable"), usage);
}

}  // namespace ckptscope
