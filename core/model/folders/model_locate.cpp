#include "core/model/folders/model_locate.h"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "core/base/text.h"
#include "core/model/folders/model_saves.h"
#include "core/model/folders/shard_index.h"
#include "core/model/locate.h"

namespace ckptscope {
namespace {

// Trainer writes the final model into the folder that holds the run's saves.
absl::StatusOr<Location> LocateModel(Save model, const Work& work) {
  const Address folder = model.address;
  CKPT_ASSIGN_OR_RETURN(std::vector<Save> inside, SavesIn(*model.format, folder, work));
  std::erase_if(inside, [&](const Save& save) {
    return !save.number || std::ranges::count(model.files, save.address) > 0;
  });
  Location location = WithRestOfRun(std::move(model), work);
  if (inside.empty()) return location;
  location.note =
      fmt::format("{} is a model itself, and also holds {} of a run; open {} for those",
                  folder.text(), Counted(std::ssize(inside), "save"), inside.back().address.text());
  return location;
}

absl::StatusOr<std::optional<Location>> LocateModelsBelow(const Format& format,
                                                          const Address& folder, const Work& work) {
  CKPT_ASSIGN_OR_RETURN(SavesFound found, SavesBelow(format, folder, work));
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

absl::StatusOr<std::optional<Location>> LocateFolder(const ModelLayout& layout,
                                                     const Address& folder, const Work& work) {
  CKPT_ASSIGN_OR_RETURN(std::optional<Save> model, ModelFolderSave(layout, folder, work));
  if (model) return LocateModel(*std::move(model), work);
  return LocateSavesIn(layout.format(), folder, work);
}

absl::StatusOr<std::optional<Location>> LocateFile(const ModelLayout& layout, const Address& file,
                                                   const Work& work) {
  const std::string name = file.name();
  if (std::ranges::count(kModelConfigNames, name) > 0 || name == ".metadata" ||
      name.ends_with(".distcp")) {
    CKPT_ASSIGN_OR_RETURN(std::optional<Save> model,
                          ModelFolderSave(layout, file.parent() / "", work));
    if (model) return LocateFolder(layout, file.parent().empty() ? "." : file.parent(), work);
  }
  const Format* by_content = RecognizeFile(file);
  // PyTorch's suffix says nothing, so only its content and its indexes count.
  const bool is_named =
      (layout.single_files == nullptr && name.ends_with(layout.suffix)) || layout.IsIndexName(name);
  if (by_content != nullptr ? by_content != &layout.format() : !is_named) return std::nullopt;

  // A shard stands for its whole set.
  absl::StatusOr<std::vector<Save>> beside = SavesBeside(layout.format(), file, work);
  for (Save& save : std::move(beside).value_or(std::vector<Save>())) {
    if (save.indexes.front().parent() == file.parent() && std::ranges::count(save.files, file) > 0)
      return WithRestOfRun(std::move(save), work);
  }
  return WithRestOfRun(ModelFileSave(layout, file, work), work);
}

}  // namespace

absl::StatusOr<std::optional<Location>> FindModel(const ModelLayout& layout, const Address& address,
                                                  const Work& work) {
  if (IsFolder(address))
    return LocateFolder(layout, address.name().empty() ? address.parent() : address, work);
  if (IsThere(address)) return LocateFile(layout, address, work);
  return std::nullopt;
}

Location WithRestOfRun(Save save, const Work& work) {
  const Address folder = save.address.parent();
  Location location = Location::OfOne(folder, std::move(save));
  if (!location.saves.front().number) return location;
  absl::StatusOr<Location> run = WithCurrentSaves(location, work);
  location.note = MessageOf(run.status());
  return std::move(run).value_or(std::move(location));
}

absl::StatusOr<std::optional<Location>> LocateSavesIn(const Format& format, const Address& folder,
                                                      const Work& work) {
  CKPT_ASSIGN_OR_RETURN(std::vector<Save> saves, SavesIn(format, folder, work));
  if (saves.empty()) return LocateModelsBelow(format, folder, work);
  return Location::OfLongestRun(folder, std::move(saves));
}

}  // namespace ckptscope
