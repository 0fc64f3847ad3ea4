#include "core/formats/safetensors/locate.h"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "core/base/text.h"
#include "core/formats/safetensors/format.h"
#include "core/formats/safetensors/saves.h"
#include "core/formats/safetensors/shard_index.h"
#include "core/model/locate.h"

namespace ckptscope {
namespace {

// Adds the other saves of its run. A save that is named in full opens even if they cannot be
// listed.
Location WithRestOfRun(Save save, const Work& work) {
  const Address folder = save.address.parent();
  Location location = Location::OfOne(folder, std::move(save));
  if (!location.saves.front().number) return location;
  absl::StatusOr<Location> run = WithCurrentSaves(location, work);
  location.note = MessageOf(run.status());
  return std::move(run).value_or(std::move(location));
}

// Trainer writes the final model into the folder that holds the run's saves.
absl::StatusOr<Location> LocateModel(Save model, const Work& work) {
  const Address folder = model.address;
  CKPT_ASSIGN_OR_RETURN(std::vector<Save> inside, SavesIn(SafetensorsFormat(), folder, work));
  std::erase_if(inside, [](const Save& save) { return !save.number; });
  Location location = WithRestOfRun(std::move(model), work);
  if (inside.empty()) return location;
  location.note =
      fmt::format("{} is a model itself, and also holds {} of a run; open {} for those",
                  folder.text(), Counted(std::ssize(inside), "save"), inside.back().address.text());
  return location;
}

absl::StatusOr<std::optional<Location>> LocateModelsBelow(const Address& folder, const Work& work) {
  CKPT_ASSIGN_OR_RETURN(SavesFound found, SavesBelow(SafetensorsFormat(), folder, work));
  std::set<Address> models;
  for (const Save& save : found.saves) models.insert(save.address);
  std::erase_if(found.saves, [&](const Save& save) {
    return models.contains(save.address.parent()) && !save.number;
  });
  if (found.saves.empty()) return std::nullopt;
  const Address first = found.saves.front().address.parent();
  const bool is_one_folder = std::ranges::all_of(
      found.saves, [&](const Save& save) { return save.address.parent() == first; });
  Location location =
      is_one_folder
          ? Location::OfLatest(first, std::move(found.saves))
          : Location{.folder = folder, .saves = std::move(found.saves), .is_ambiguous = true};
  location.note = MessageOf(found.skipped);
  return location;
}

absl::StatusOr<std::optional<Location>> LocateFolder(const Address& folder, const Work& work) {
  CKPT_ASSIGN_OR_RETURN(std::optional<Save> model, ModelFolderSave(folder, work));
  if (model) return LocateModel(*std::move(model), work);
  CKPT_ASSIGN_OR_RETURN(std::vector<Save> saves, SavesIn(SafetensorsFormat(), folder, work));
  if (saves.empty()) return LocateModelsBelow(folder, work);
  return Location::OfLatest(folder, std::move(saves));
}

absl::StatusOr<std::optional<Location>> LocateFile(const Address& file, const Work& work) {
  const std::string name = file.name();
  if (std::ranges::count(kModelConfigNames, name) > 0) {
    CKPT_ASSIGN_OR_RETURN(std::optional<Save> model, ModelFolderSave(file.parent() / "", work));
    if (model) return LocateFolder(file.parent().empty() ? "." : file.parent(), work);
  }
  const Format* by_content = RecognizeFile(file);
  const bool is_named = name.ends_with(kSafetensorsSuffix) || IsShardIndexName(name);
  if (by_content != nullptr ? by_content != &SafetensorsFormat() : !is_named) return std::nullopt;

  // A shard stands for its whole set.
  absl::StatusOr<std::vector<Save>> beside = SavesIn(SafetensorsFormat(), file.parent(), work);
  for (Save& save : std::move(beside).value_or(std::vector<Save>())) {
    if (save.indexes.front().parent() == file.parent() && std::ranges::count(save.files, file) > 0)
      return WithRestOfRun(std::move(save), work);
  }
  return WithRestOfRun(SafetensorsFileSave(file, work), work);
}

}  // namespace

absl::StatusOr<std::optional<Location>> FindSafetensors(const Address& address, const Work& work) {
  if (IsFolder(address))
    return LocateFolder(address.name().empty() ? address.parent() : address, work);
  if (IsThere(address)) return LocateFile(address, work);
  return std::nullopt;
}

}  // namespace ckptscope
