#include "core/formats/locate.h"

#include <algorithm>
#include <deque>

#include <fmt/format.h>
#include <unistd.h>

#include "core/base/text.h"
#include "core/formats/state_file.h"
#include "core/storage/file.h"

namespace ckptscope {
namespace {

namespace fs = std::filesystem;

bool IsFolder(const fs::path& path) {
  std::error_code ignored;
  return fs::is_directory(path, ignored);
}

// Unlike Exists, it is false for a link that leads nowhere.
bool IsThere(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(path, ignored);
}

absl::Status NothingAt(const fs::path& path, std::string_view why) {
  return absl::NotFoundError(fmt::format("{} {}", path.string(), why));
}

// The prefix that a checkpoint's file, or TensorFlow's pattern for V1 shards, is named after.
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
  const auto find = [&](auto matches) -> std::optional<size_t> {
    const auto found = std::ranges::find_if(saves, matches);
    if (found == saves.end()) return std::nullopt;
    return found - saves.begin();
  };
  const auto has_table = [&](const Save& save) {
    return std::ranges::any_of(save.tables, [&](const fs::path& table) {
      return table.filename() == name || table.filename() == name + ".index";
    });
  };
  if (const auto exact = find(has_table)) return exact;
  for (const std::string& prefix : {name, PrefixName(name)}) {
    if (const auto found =
            find([&](const Save& save) { return save.prefix.filename() == prefix; })) {
      return found;
    }
  }
  return std::nullopt;
}

std::optional<size_t> FindHighestNumber(const std::vector<Save>& saves) {
  const auto highest = std::ranges::max_element(saves, {}, &Save::Number);
  if (std::ranges::count(saves, highest->Number(), &Save::Number) > 1) return std::nullopt;
  return highest - saves.begin();
}

bool IsOneSeries(const std::vector<Save>& saves) {
  return std::ranges::all_of(saves,
                             [&](const Save& save) { return save.Series() == saves[0].Series(); });
}

Location ChooseLatest(const fs::path& folder, std::vector<Save> saves, const fs::path& state_path) {
  Location location{.folder = folder, .saves = std::move(saves)};
  const auto state = ReadStateFile(state_path);
  if (state.ok()) {
    for (const std::string& name : state->latest_names) {
      location.chosen = FindNamed(location.saves, name);
      if (location.chosen) return location;
    }
  }
  location.chosen = FindHighestNumber(location.saves);
  location.is_ambiguous = !location.chosen || !IsOneSeries(location.saves);
  if (state.ok()) {
    location.note = fmt::format("{} calls {} the latest save, but that is not there",
                                state_path.string(), Quoted(state->latest_names.front()));
  } else if (absl::IsResourceExhausted(state.status()) ||
             (location.saves.size() > 1 && IsThere(state_path))) {
    location.note = MessageOf(state.status());
  }
  return location;
}

// The saves in the folders below `root`, nearest first, within bounds that keep a home folder
// quick.
std::vector<Save> SavesBelow(const fs::path& root) {
  constexpr int kDeepest = 3;
  constexpr size_t kMostSearched = 50'000;
  std::vector<Save> saves;
  std::deque<std::pair<fs::path, int>> waiting = {{root, 0}};
  for (size_t seen = 0; !waiting.empty() && seen < kMostSearched; waiting.pop_front()) {
    const auto& [folder, depth] = waiting.front();
    const std::vector<fs::path> entries = ListFolder(folder);
    seen += entries.size();
    if (depth > 0) std::ranges::move(SavesIn(folder), std::back_inserter(saves));
    for (const fs::path& entry : entries) {
      const bool is_hidden = entry.filename().native().starts_with('.');
      if (depth < kDeepest && !is_hidden && IsFolder(entry)) waiting.emplace_back(entry, depth + 1);
    }
  }
  return saves;
}

absl::Status IndexIsMissing(const fs::path& file) {
  return NothingAt(file, fmt::format("belongs to a checkpoint whose index, {}.index, is missing",
                                     PrefixName(file.filename())));
}

bool IsDataFile(const fs::path& file) {
  const auto shard = ParseShardName(file.filename().native());
  return shard && shard->stem.ends_with(".data");
}

absl::Status CheckFileIsNotLfsPointer(const fs::path& path) {
  const auto file = OpenFile(path);
  return file.ok() ? CheckNotLfsPointer(**file) : absl::OkStatus();
}

absl::Status ExplainEmptyFolder(const fs::path& folder) {
  if (access(folder.empty() ? "." : folder.c_str(), R_OK | X_OK) != 0) {
    return absl::PermissionDeniedError(
        fmt::format("cannot read the folder {}: permission denied", folder.string()));
  }
  for (const fs::path& file : ListFolder(folder)) {
    CKPT_RETURN_IF_ERROR(CheckFileIsNotLfsPointer(file));
  }
  if (const auto state = ReadStateFile(folder / "checkpoint"); state.ok()) {
    return NothingAt(folder / "checkpoint", fmt::format("names {}, but no checkpoint is beside it",
                                                        Quoted(state->latest_names.front())));
  }
  return NothingAt(folder, "holds no TensorFlow checkpoint");
}

std::optional<Location> LocateSavedModel(const fs::path& folder) {
  std::vector<Save> saves = SavesIn(folder / "variables");
  const std::optional<size_t> chosen = FindNamed(saves, "variables");
  if (!chosen) return std::nullopt;
  return Location{.folder = folder, .saves = {saves[*chosen]}, .chosen = 0};
}

Location GraphAlone(const fs::path& graph) {
  return {.folder = graph.parent_path(),
          .saves = {{.prefix = graph, .tables = {graph}, .is_graph_only = true}},
          .chosen = 0};
}

// Data files without their index are damage, and not to be passed off as a model with no values.
absl::StatusOr<Location> LocateGraphIn(const fs::path& folder) {
  for (const fs::path& place : {folder, folder / "variables"}) {
    for (const fs::path& file : ListFolder(place)) {
      if (IsDataFile(file)) return IndexIsMissing(file);
    }
  }
  for (const fs::path& file : ListFolder(folder)) {
    if (IsGraphName(file.filename())) return GraphAlone(file);
  }
  return ExplainEmptyFolder(folder);
}

absl::StatusOr<Location> LocateInFolder(const fs::path& folder, const fs::path& state_path) {
  std::vector<Save> saves = SavesIn(folder);
  if (saves.empty() || IsThere(folder / "saved_model.pb") ||
      IsThere(folder / "saved_model.pbtxt")) {
    if (std::optional<Location> model = LocateSavedModel(folder)) return *std::move(model);
  }
  if (!saves.empty()) return ChooseLatest(folder, std::move(saves), state_path);

  saves = SavesBelow(folder);
  if (saves.empty()) return LocateGraphIn(folder);
  const fs::path only_folder = saves.front().prefix.parent_path();
  if (std::ranges::all_of(
          saves, [&](const Save& save) { return save.prefix.parent_path() == only_folder; })) {
    return ChooseLatest(only_folder, std::move(saves), only_folder / "checkpoint");
  }
  return Location{.folder = folder, .saves = std::move(saves), .is_ambiguous = true};
}

absl::StatusOr<Location> LocateByOtherFile(const fs::path& path) {
  const fs::path folder = path.parent_path();
  const std::string name = path.filename();
  if (!IsThere(path)) {
    absl::Status opened = OpenFile(path).status();
    if (absl::IsPermissionDenied(opened)) return opened;
    return NothingAt(path, "does not exist, and no checkpoint has it as its prefix");
  }
  if (IsSavedModelGraph(name)) {
    if (std::optional<Location> model = LocateSavedModel(folder)) return *std::move(model);
  }
  if (name == "graph.pbtxt" && !SavesIn(folder).empty())
    return LocateInFolder(folder, folder / "checkpoint");
  if (IsGraphName(name)) return GraphAlone(path);
  if (name == "checkpoint" || ReadStateFile(path).ok()) return LocateInFolder(folder, path);
  if (name.ends_with(".index")) {
    return Location{.folder = folder, .saves = {{folder / PrefixName(name), {path}}}, .chosen = 0};
  }
  if (IsDataFile(path)) return IndexIsMissing(path);
  CKPT_ASSIGN_OR_RETURN(const auto file, OpenFile(path));
  CKPT_RETURN_IF_ERROR(CheckNotLfsPointer(*file));
  return NothingAt(path, "is not a TensorFlow checkpoint, or is one that was cut short");
}

}  // namespace

void Location::KeepChosenRun() {
  const Save kept = saves.at(chosen.value());
  std::erase_if(saves, [&](const Save& save) { return save.Series() != kept.Series(); });
  chosen = std::ranges::find(saves, kept) - saves.begin();
  if (kept.prefix.filename() != "variables") folder = kept.prefix.parent_path();
  is_ambiguous = false;
}

std::string Location::NameOf(const Save& save) const {
  const std::string name = save.prefix.lexically_relative(folder);
  return name.empty() || name == "." ? save.tables.front().filename().string() : name;
}

absl::StatusOr<Location> Locate(const fs::path& path) {
  if (path.empty()) return absl::InvalidArgumentError("the path is empty");
  // As in TensorFlow, a prefix wins over a folder of the same name.
  if (IsFolder(path) && (!path.has_filename() || !IsThere(path.native() + ".index"))) {
    const fs::path folder = path.has_filename() ? path : path.parent_path();
    return LocateInFolder(folder, folder / "checkpoint");
  }
  std::vector<Save> saves = SavesIn(path.parent_path());
  const std::optional<size_t> named = FindNamed(saves, path.filename());
  if (!named || !path.has_filename()) return LocateByOtherFile(path);
  return Location{.folder = path.parent_path(), .saves = std::move(saves), .chosen = named};
}

}  // namespace ckptscope
