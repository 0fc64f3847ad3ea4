#include "core/formats/tensorflow/saving/writer.h"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include "core/base/status.h"
#include "core/base/text.h"
#include "core/formats/tensorflow/files/saves.h"
#include "core/formats/tensorflow/format.h"
#include "core/formats/tensorflow/meaning/describe.h"
#include "core/formats/tensorflow/saving/graph_fit.h"
#include "core/formats/tensorflow/saving/run_state.h"
#include "core/formats/tensorflow/saving/save_bundle.h"
#include "core/formats/tensorflow/saving/saved_model.h"
#include "core/storage/folder_changes.h"

namespace ckptscope {
namespace {

// Matches "model-20.json" or "model-20_assets", but not "model-200.json" or another save's files.
bool IsExtraFileOf(const Save& save, const std::string& name) {
  const std::string start = save.address.name();
  const bool is_named_after_it = name.starts_with(start) && name.size() > start.size() + 1 &&
                                 absl::ascii_ispunct(name[start.size()]) &&
                                 !absl::ascii_isdigit(name[start.size() + 1]);
  return is_named_after_it && !ParseShardName(name) && !name.ends_with(kIndexSuffix) &&
         !name.ends_with(".meta") && !name.ends_with(".partial");
}

void NoteFilesLeftOut(const Save& save, std::vector<std::string>& notes) {
  if (auto note = NoteOnOutsideRows(save, "edited or copied")) notes.push_back(*std::move(note));
  absl::StatusOr<std::vector<Entry>> extras = ListFolder(save.address.parent());
  if (!extras.ok()) {
    notes.push_back(fmt::format("Other files of the original may be left out: {}.",
                                MessageOf(extras.status())));
    return;
  }
  std::erase_if(*extras,
                [&](const Entry& entry) { return !IsExtraFileOf(save, entry.address.name()); });
  if (extras->empty()) return;
  notes.push_back(fmt::format(
      "These files beside the original were not copied: {}.",
      ListNames(extras->size(), [&](size_t i) { return Printable((*extras)[i].address.name()); })));
}

// Empty if the original has no .meta graph, or the graph no longer fits.
Address MetaGraphToCopy(const Model& original, const Checkpoint& edited,
                        std::vector<std::string>& notes) {
  Address meta = original.save().address.WithSuffix(".meta");
  if (!IsThere(meta)) return {};
  if (const std::string mismatch = FirstGraphMismatch(original, edited); !mismatch.empty()) {
    notes.push_back(
        fmt::format("The .meta graph is left out, since it no longer fits: {}. Restore the "
                    "checkpoint into a model that your code builds.",
                    mismatch));
    return {};
  }
  std::vector<std::string_view> added;
  for (const TensorInfo& tensor : edited.tensors()) {
    if (!original.stored().Find(tensor.key)) added.push_back(tensor.key);
  }
  if (!added.empty())
    notes.push_back(
        fmt::format("The .meta graph is copied, but it lacks {}. Only a model that your code "
                    "builds can restore the new variables.",
                    ListNames(added.size(), [&](size_t i) { return Printable(added[i]); })));
  return meta;
}

absl::StatusOr<Saved> SaveEdited(const std::shared_ptr<const Checkpoint>& edited,
                                 SaveRequest request, const Work& work) {
  const Model& original = *request.original;
  const std::optional<Package>& package = original.description().package;
  if (package) request.inputs.Add(package->folder);
  if (package && !request.is_plain) {
    CKPT_RETURN_IF_ERROR(CheckFitsSavedModel(original, edited, work));
    return SaveSavedModel(package->folder, *edited, request, work);
  }
  std::vector<std::string> on_graph;
  const Address meta = MetaGraphToCopy(original, *edited, on_graph);
  CKPT_ASSIGN_OR_RETURN(Saved saved, SaveBundle(*edited, request, meta, work));
  saved.notes.insert(saved.notes.begin(), on_graph.begin(), on_graph.end());
  if (!IsBundle(original.save())) saved.notes.emplace_back("The V1 checkpoint is saved as V2.");
  NoteFilesLeftOut(original.save(), saved.notes);
  if (Exists(saved.path.parent_path() / ".incremental_checkpoint"))
    saved.notes.emplace_back(
        "DeepRec applies a newer save in .incremental_checkpoint on top of this one, which may "
        "undo the edit.");
  return saved;
}

Address MetaGraphOf(const Model* model) {
  if (model == nullptr) return {};
  const std::optional<Graph>& graph = GraphOf(*model);
  return graph && graph->path.text().ends_with(".meta") ? graph->path : Address();
}

absl::StatusOr<Saved> SaveTensorFlow(const std::shared_ptr<const Checkpoint>& checkpoint,
                                     const SaveRequest& request, const Work& work) {
  const Model* own =
      &request.original->format() == &TensorFlowFormat() ? request.original : nullptr;
  CKPT_ASSIGN_OR_RETURN(Saved saved,
                        request.is_edit && own != nullptr
                            ? SaveEdited(checkpoint, request, work)
                            : SaveBundle(*checkpoint, request, MetaGraphOf(own), work));
  if (auto note = NoteOnPatternInPath(saved.path)) saved.notes.push_back(*std::move(note));
  return saved;
}

bool IsDTypeOfTensorFlow(DType dtype) {
  return dtype <= DType::kUInt4 && KindOf(dtype) != DTypeKind::kOpaque;
}

constexpr std::array<std::string_view, 1> kBundleSuffixes = {kIndexSuffix};

}  // namespace

const Writer kTensorFlowWriter{.name = "tensorflow",
                               .suffixes = kBundleSuffixes,
                               .takes_prefix = true,
                               .holds = IsDTypeOfTensorFlow,
                               .save = SaveTensorFlow,
                               .check_fits_package = CheckFitsSavedModel,
                               .plan_state_rewrite = PlanTensorFlowState};

}  // namespace ckptscope
