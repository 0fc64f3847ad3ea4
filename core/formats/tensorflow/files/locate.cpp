#include "core/formats/tensorflow/files/locate.h"

#include <algorithm>

#include <fmt/format.h>

#include "core/base/status.h"
#include "core/base/text.h"
#include "core/formats/tensorflow/files/saves.h"
#include "core/formats/tensorflow/files/state_file.h"
#include "core/formats/tensorflow/format.h"
#include "core/formats/tensorflow/graph/frozen_graph.h"
#include "core/model/locate.h"

namespace ckptscope {
namespace {

using Found = absl::StatusOr<std::optional<Location>>;

// Returns the checkpoint prefix, given a file name or TensorFlow's pattern for V1 shards.
std::string PrefixName(std::string name) {
  if (const auto shard = ParseShardName(name)) name = shard->stem;
  for (const std::string_view suffix : {".index", ".meta", ".data"}) {
    if (name.ends_with(suffix)) return name.substr(0, name.size() - suffix.size());
  }
  return name;
}

bool IsSavedModelGraph(const std::string& name) {
  return name == "saved_model.pb" || name == "saved_model.pbtxt";
}

bool IsGraphName(const std::string& name) {
  return IsSavedModelGraph(name) || name == "graph.pbtxt" || name.ends_with(".meta");
}

std::optional<size_t> FindNamed(const std::vector<Save>& saves, const std::string& name) {
  auto found = std::ranges::find_if(saves, [&](const Save& save) {
    return std::ranges::any_of(save.indexes, [&](const Address& index) {
      return index.name() == name || index.name() == name + ".index";
    });
  });
  for (const std::string& prefix : {name, PrefixName(name)}) {
    if (found == saves.end())
      found =
          std::ranges::find(saves, prefix, [](const Save& save) { return save.address.name(); });
  }
  return found != saves.end() ? std::optional<size_t>(found - saves.begin()) : std::nullopt;
}

Location ChooseLatest(const Address& folder, std::vector<Save> saves, const Address& state_file) {
  const absl::StatusOr<StateFile> state = ReadStateFile(state_file);
  for (const std::string& name : state.value_or(StateFile()).latest_names) {
    if (const std::optional<size_t> named = FindNamed(saves, name))
      return {folder, std::move(saves), named};
  }
  Location location = Location::OfLatest(folder, std::move(saves));
  if (state.ok()) {
    location.note = fmt::format("{} names {} as the latest save, but that save does not exist",
                                state_file.text(), Quoted(state->latest_names.front()));
  } else if (absl::IsResourceExhausted(state.status()) ||
             (location.saves.size() > 1 && IsThere(state_file))) {
    location.note = MessageOf(state.status());
  }
  return location;
}

absl::Status IndexIsMissing(const Address& file) {
  return absl::NotFoundError(
      fmt::format("{} belongs to a checkpoint whose index, {}.index, is missing", file.text(),
                  PrefixName(file.name())));
}

bool IsDataFile(const Address& file) {
  const auto shard = ParseShardName(file.name());
  return shard && shard->stem.ends_with(".data");
}

Found LocateSavedModel(const Address& folder, const Work& work) {
  if (!IsFolder(folder / "variables")) return std::nullopt;
  CKPT_ASSIGN_OR_RETURN(const std::vector<Save> saves,
                        SavesIn(TensorFlowFormat(), folder / "variables", work));
  const std::optional<size_t> chosen = FindNamed(saves, "variables");
  if (!chosen) return std::nullopt;
  return Location::OfOne(folder, saves[*chosen]);
}

Location GraphAlone(const Address& graph) {
  return Location::OfOne(graph.parent(), SaveOfGraphAlone(graph));
}

// Data files without an index are a damaged checkpoint, not a model with no values.
Found LocateGraphIn(const Address& folder, const Work& work) {
  std::optional<Location> graph;
  for (const Address& place : {folder, folder / "variables"}) {
    if (!IsFolder(place)) continue;
    CKPT_ASSIGN_OR_RETURN(const std::vector<Entry> entries, ListFolder(place, work));
    for (const Entry& entry : entries) {
      if (IsDataFile(entry.address)) return IndexIsMissing(entry.address);
      if (!graph && place == folder && IsGraphName(entry.address.name()) &&
          !IsFrozenGraph(entry.address, work))
        graph = GraphAlone(entry.address);
    }
  }
  const absl::StatusOr<StateFile> state = ReadStateFile(folder / kStateFileName);
  if (graph || !state.ok()) return graph;
  return absl::NotFoundError(fmt::format("{} names {}, but no checkpoint is beside it",
                                         (folder / kStateFileName).text(),
                                         Quoted(state->latest_names.front())));
}

Found LocateBelow(const Address& folder, const Work& work) {
  absl::StatusOr<SavesFound> found = SavesBelow(TensorFlowFormat(), folder, work);
  if (!found.ok() || found->saves.empty()) {
    CKPT_ASSIGN_OR_RETURN(std::optional<Location> graph, LocateGraphIn(folder, work));
    if (!graph) CKPT_RETURN_IF_ERROR(found.status());
    return graph;
  }
  const Address first = found->saves.front().address.parent();
  const bool is_one_folder = std::ranges::all_of(
      found->saves, [&](const Save& save) { return save.address.parent() == first; });
  Location location =
      is_one_folder
          ? ChooseLatest(first, std::move(found->saves), first / kStateFileName)
          : Location{.folder = folder, .saves = std::move(found->saves), .is_ambiguous = true};
  if (location.note.empty()) location.note = MessageOf(found->skipped);
  return location;
}

Found LocateInFolder(const Address& folder, const Address& state_file, const Work& work) {
  absl::StatusOr<std::vector<Save>> saves = SavesIn(TensorFlowFormat(), folder, work);
  if (!saves.ok() || saves->empty() || IsThere(folder / "saved_model.pb") ||
      IsThere(folder / "saved_model.pbtxt")) {
    CKPT_ASSIGN_OR_RETURN(std::optional<Location> model, LocateSavedModel(folder, work));
    if (model) return model;
  }
  CKPT_RETURN_IF_ERROR(saves.status());
  return saves->empty() ? LocateBelow(folder, work)
                        : ChooseLatest(folder, *std::move(saves), state_file);
}

Found LocateByOtherFile(const Address& file, bool has_saves_beside, const Work& work) {
  const Address folder = file.parent();
  const std::string name = file.name();
  if (IsSavedModelGraph(name)) {
    CKPT_ASSIGN_OR_RETURN(std::optional<Location> model, LocateSavedModel(folder, work));
    if (model) return model;
  }
  if (name == "graph.pbtxt" && has_saves_beside)
    return LocateInFolder(folder, folder / kStateFileName, work);
  if (IsGraphName(name))
    return IsFrozenGraph(file, work) ? std::nullopt : std::optional(GraphAlone(file));
  if (name == kStateFileName ||
      (RecognizeFile(file) == nullptr && !file.is_remote() && ReadStateFile(file).ok()))
    return LocateInFolder(folder, file, work);
  if (IsDataFile(file)) return IndexIsMissing(file);
  if (file.is_remote() && !name.ends_with(kIndexSuffix) && RecognizeFile(file) == nullptr &&
      IsSortedFile(file))
    return Location::OfOne(folder, TensorFlowSave(file, {file}));
  if (!name.ends_with(kIndexSuffix) || RecognizeFile(file) != nullptr) return std::nullopt;
  return Location::OfOne(folder, TensorFlowSave(folder / PrefixName(name), {file}));
}

}  // namespace

absl::StatusOr<std::optional<Location>> FindTensorFlow(const Address& address, const Work& work) {
  // As in TensorFlow, a prefix takes precedence over a folder of the same name.
  if (IsFolder(address) && (address.name().empty() || !IsThere(address.WithSuffix(kIndexSuffix)))) {
    const Address folder = address.name().empty() ? address.parent() : address;
    return LocateInFolder(folder, folder / kStateFileName, work);
  }
  if (!IsFolder(address.parent())) return std::nullopt;
  absl::StatusOr<std::vector<Save>> saves = SavesIn(TensorFlowFormat(), address.parent(), work);
  if (const auto named =
          saves.ok() && !address.name().empty() ? FindNamed(*saves, address.name()) : std::nullopt)
    return Location{address.parent(), *std::move(saves), named};
  // A file that is named in full can be read even if its folder cannot be listed.
  if (IsThere(address)) return LocateByOtherFile(address, saves.ok() && !saves->empty(), work);
  CKPT_RETURN_IF_ERROR(saves.status());
  return std::nullopt;
}

std::vector<Address> LikelyTensorFlowFiles(const Address& address) {
  std::vector<Address> prefixes = {address / "variables/variables",
                                   address.parent() / PrefixName(address.name())};
  if (IsSavedModelGraph(address.name()))
    prefixes.push_back(address.parent() / "variables/variables");
  for (const Address& folder : {address, address.parent()}) {
    const StateFile state = IsThere(folder / kStateFileName)
                                ? ReadStateFile(folder / kStateFileName).value_or(StateFile())
                                : StateFile();
    for (const std::vector<std::string>& names : {state.latest_names, state.listed_names}) {
      for (const std::string& name : names) prefixes.push_back(folder / name);
    }
  }
  std::vector<Address> files = {address / "saved_model.pb"};
  for (const Address& prefix : prefixes) {
    files.push_back(prefix.WithSuffix(kIndexSuffix));
    files.emplace_back(ShardPath(prefix.text() + ".data", 0, 1));
  }
  return files;
}

}  // namespace ckptscope
