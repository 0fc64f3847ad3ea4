#include "core/model/location.h"

#include <algorithm>
#include <map>

namespace ckptscope {

Location Location::OfOne(Address folder, Save save) {
  return {.folder = std::move(folder), .saves = {std::move(save)}, .chosen = 0};
}

Location Location::OfLatest(Address folder, std::vector<Save> saves) {
  Location location{.folder = std::move(folder), .saves = std::move(saves)};
  const std::vector<Save>& all = location.saves;
  const auto highest = std::ranges::max_element(all, {}, &Save::number);
  if (std::ranges::count(all, highest->number, &Save::number) == 1)
    location.chosen = highest - all.begin();
  location.is_ambiguous =
      !location.chosen || std::ranges::count(all, highest->series, &Save::series) < std::ssize(all);
  return location;
}

Location Location::OfLongestRun(Address folder, std::vector<Save> saves) {
  std::map<std::string_view, int64_t> lengths;
  for (const Save& save : saves) ++lengths[save.series];
  const auto runs = std::ranges::count_if(lengths, [](const auto& run) { return run.second > 1; });
  if (runs != 1) return OfLatest(std::move(folder), std::move(saves));
  const auto latest = std::ranges::max_element(
      saves, {}, [&](const Save& save) { return std::pair(lengths[save.series], save.number); });
  const size_t chosen = latest - saves.begin();
  return {.folder = std::move(folder), .saves = std::move(saves), .chosen = chosen};
}

void Location::KeepChosenRun() {
  const Save kept = saves.at(chosen.value());
  std::erase_if(saves, [&](const Save& save) { return save.series != kept.series; });
  chosen = std::ranges::find(saves, kept) - saves.begin();
  // Keep the outer folder for "variables/variables", whose name does not identify the model.
  if (kept.address.name() != kept.address.parent().name()) folder = kept.address.parent();
  is_ambiguous = false;
}

std::vector<Address> Location::LatestOfEachRun() const {
  std::vector<Address> latest;
  for (size_t i = 0; i < saves.size(); ++i) {
    if (i + 1 == saves.size() || saves[i + 1].series != saves[i].series)
      latest.push_back(saves[i].address);
  }
  return latest;
}

std::string Location::NameOf(const Save& save) const {
  const std::string name = save.address.RelativeTo(folder);
  return name.empty() || name == "." ? save.indexes.front().name() : name;
}

}  // namespace ckptscope
