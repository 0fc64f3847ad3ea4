#include "core/model/folders/model_saves.h"

#include <algorithm>
#include <charconv>
#include <map>
#include <set>

#include <fmt/format.h>

#include "core/model/folders/shard_index.h"
#include "core/model/folders/trainer_state.h"

namespace ckptscope {
namespace {

// Removes the digits that end `text`, and returns them.
std::string_view TakeLastDigits(std::string_view& text) {
  const std::string_view digits = text.substr(text.find_last_not_of("0123456789") + 1);
  text.remove_suffix(digits.size());
  return digits;
}

// The shards that are named like "model-00002-of-00003.safetensors".
struct ShardSet {
  std::string stem;
  std::string ending;  // From "-of-" on.
  size_t digits = 0;
  int count = 0;

  static std::optional<ShardSet> Of(const ModelLayout& layout, std::string_view name) {
    constexpr int kMostShards = 10'000;
    if (!name.ends_with(layout.suffix)) return std::nullopt;
    std::string_view rest = name.substr(0, name.size() - layout.suffix.size());
    const std::string_view total = TakeLastDigits(rest);
    if (!rest.ends_with("-of-")) return std::nullopt;
    rest.remove_suffix(4);
    ShardSet set{.ending = std::string(name.substr(rest.size()))};
    set.digits = TakeLastDigits(rest).size();
    set.stem = rest;
    std::from_chars(total.begin(), total.end(), set.count);
    if (set.digits == 0 || set.count < 1 || set.count > kMostShards) return std::nullopt;
    return set;
  }

  // All shards of the set, including the missing ones.
  std::vector<Address> Members(std::set<Address> present) const {
    const Address folder = present.begin()->parent();
    const auto shard = [&](int number) {
      return folder / fmt::format("{}{:0{}}{}", stem, number, digits, ending);
    };
    // A few writers count from 0.
    const int first = present.contains(shard(0)) ? 0 : 1;
    for (int i = 0; i < count; ++i) present.insert(shard(first + i));
    return {present.begin(), present.end()};
  }

  auto operator<=>(const ShardSet&) const = default;
};

// Trailing digits are a save's number in "checkpoint-500" and "step500", but not in "gpt2" or
// "model.fp16".
void SetNumberFromName(Save& save, std::string_view text) {
  std::string_view before = text;
  TakeLastDigits(before);
  const auto follows = [&](std::string_view word) { return before.ends_with(word); };
  constexpr std::array kCounters = {"step", "steps", "epoch", "iter", "ckpt", "checkpoint"};
  if (before.empty() || std::string_view("-_=/ ").find(before.back()) != std::string_view::npos ||
      std::ranges::any_of(kCounters, follows))
    save.NumberBy(text);
  // Saves without a number are not a series, even beside numbered ones of the same name.
  if (!save.number) save.series = save.address.text();
}

Save SaveOfFiles(const ModelLayout& layout, const Address& address, std::vector<Address> indexes,
                 std::string_view numbered) {
  Save save{.format = &layout.format(),
            .address = address,
            .indexes = indexes,
            .files = std::move(indexes)};
  SetNumberFromName(save, numbered);
  if (IsModelsWeights(layout, save)) {
    const Address folder = save.indexes.front().parent();
    for (const std::string_view name : kModelConfigNames) save.files.push_back(folder / name);
    save.files.push_back(folder / kTrainerStateName);
  }
  return save;
}

// "run/model-5" for "run/model-5.safetensors.index.json".
std::string StemOfWeights(const ModelLayout& layout, const Address& file) {
  const size_t suffix = file.name().rfind(layout.suffix);
  return (file.parent() / file.name().substr(0, suffix)).text();
}

using ShardSets = std::map<ShardSet, std::set<Address>>;

ShardSets ShardSetsAmong(const ModelLayout& layout, std::span<const Entry> entries) {
  ShardSets sets;
  for (const Entry& entry : entries) {
    if (const auto set = ShardSet::Of(layout, entry.address.name()))
      sets[*set].insert(entry.address);
  }
  return sets;
}

// An index that cannot be read is reported when the save is opened. Its shards are then those that
// share its name.
std::vector<Address> ShardsOfIndex(const ModelLayout& layout, const Address& index,
                                   const Work& work) {
  if (absl::StatusOr<ShardIndex> read = ReadShardIndex(index, work); read.ok())
    return std::move(read->shards);
  const std::string stem = Address(StemOfWeights(layout, index)).name();
  for (auto& [set, present] :
       ShardSetsAmong(layout, ListFolder(index.parent(), work).value_or(std::vector<Entry>()))) {
    if (set.stem == stem + "-") return set.Members(std::move(present));
  }
  return {};
}

Save SaveOfWeights(const ModelLayout& layout, const Address& address, const Address& weights,
                   std::string_view numbered, const Work& work) {
  Save save = SaveOfFiles(layout, address, {weights}, numbered);
  if (layout.IsIndexName(weights.name()))
    std::ranges::move(ShardsOfIndex(layout, weights, work), std::back_inserter(save.files));
  for (const Entry& entry : address != weights
                                ? ListFolder(address, work).value_or(std::vector<Entry>())
                                : std::vector<Entry>()) {
    const bool is_part = IsSideFile(entry.address) || entry.address.name().ends_with(".distcp");
    if (is_part && entry.kind == Entry::Kind::kFile) save.files.push_back(entry.address);
  }
  return save;
}

// The numbers in the names may be something else, such as a loss. So use the recorded steps, if
// every save has one and is quick to ask.
void NumberByTrainerSteps(std::span<Save> run) {
  std::vector<int64_t> steps;
  for (const Save& save : run) {
    const std::optional<int64_t> step = save.number && !save.address.is_remote()
                                            ? PeekTrainerStep(save.address / kTrainerStateName)
                                            : std::nullopt;
    if (!step) return;
    steps.push_back(*step);
  }
  for (size_t i = 0; i < run.size(); ++i) run[i].number = steps[i];
}

// A folder of a run that cannot be searched is kept as a save, so that its error is shown.
void AddModelFolders(const ModelLayout& layout, std::span<const Entry> entries, const Work& work,
                     std::vector<Save>& saves) {
  std::map<std::string, std::vector<Save>> runs;
  std::vector<Save> unreadable;
  for (const Entry& entry : entries) {
    const Address& folder = entry.address;
    if (entry.kind != Entry::Kind::kFolder || folder.name().starts_with('.')) continue;
    const absl::StatusOr<std::optional<Save>> save = ModelFolderSave(layout, folder, work);
    if (!save.ok()) {
      unreadable.push_back(
          SaveOfFiles(layout, folder, {folder / layout.weights_names[0]}, folder.text()));
    } else if (const std::optional<Save>& model = *save) {
      runs[model->series].push_back(*model);
    }
  }
  for (const Save& save : unreadable) {
    if (runs.contains(save.series)) runs[save.series].push_back(save);
  }
  for (auto& [series, run] : runs) {
    NumberByTrainerSteps(run);
    std::ranges::move(run, std::back_inserter(saves));
  }
}

Save SaveOfShards(const ModelLayout& layout, const ShardSet& set, std::set<Address> present) {
  const Address first = *present.begin();
  const std::string stem = set.stem.substr(0, set.stem.find_last_not_of("-_") + 1);
  return SaveOfFiles(layout, first, set.Members(std::move(present)),
                     (first.parent() / stem).text());
}

}  // namespace

absl::StatusOr<std::vector<Save>> ModelSavesAmong(const ModelLayout& layout,
                                                  std::span<const Entry> entries,
                                                  const Work& work) {
  std::vector<Entry> files;
  std::ranges::copy_if(entries, std::back_inserter(files), [](const Entry& entry) {
    // A copy from macOS leaves a file "._NAME" beside each file.
    return entry.kind != Entry::Kind::kFolder && !entry.address.name().starts_with("._");
  });

  std::vector<Save> saves;
  std::set<Address> in_index;
  for (const Entry& file : files) {
    if (!layout.IsIndexName(file.address.name())) continue;
    const Save& save = saves.emplace_back(ModelFileSave(layout, file.address, work));
    in_index.insert(save.files.begin(), save.files.end());
  }
  std::erase_if(files, [&](const Entry& file) { return in_index.contains(file.address); });

  for (auto& [set, present] : ShardSetsAmong(layout, files))
    saves.push_back(SaveOfShards(layout, set, std::move(present)));
  std::erase_if(files, [&](const Entry& file) {
    return ShardSet::Of(layout, file.address.name()).has_value();
  });
  if (layout.single_files != nullptr) {
    std::ranges::move(layout.single_files(files, false, work), std::back_inserter(saves));
    files.clear();
  }
  for (const Entry& file : files) {
    if (file.address.name().ends_with(layout.suffix))
      saves.push_back(ModelFileSave(layout, file.address, work));
  }
  AddModelFolders(layout, entries, work, saves);
  CKPT_RETURN_IF_ERROR(work.CheckNotCancelled());
  SortSaves(saves);
  return saves;
}

Save ModelFileSave(const ModelLayout& layout, const Address& file, const Work& work) {
  if (const auto set = ShardSet::Of(layout, file.name())) return SaveOfShards(layout, *set, {file});
  if (layout.single_files != nullptr && !layout.IsIndexName(file.name()))
    return layout.single_files(std::array{Entry{file}}, true, work).front();
  return SaveOfWeights(layout, file, file, StemOfWeights(layout, file), work);
}

absl::StatusOr<std::optional<Save>> ModelFolderSave(const ModelLayout& layout,
                                                    const Address& folder, const Work& work) {
  // One listing answers for all the names.
  if (folder.is_remote()) ListFolder(folder, work).IgnoreError();
  for (const std::string_view name : layout.weights_names) {
    absl::Status found = Stat(folder / name, work).status();
    if (found.ok()) return SaveOfWeights(layout, folder, folder / name, folder.text(), work);
    if (!absl::IsNotFound(found)) return found;
  }
  return std::nullopt;
}

bool IsModelsWeights(const ModelLayout& layout, const Save& save) {
  const std::string name = save.indexes.front().name();
  return std::ranges::count(layout.weights_names, name) > 0 || layout.IsIndexName(name) ||
         save.indexes.size() > 1;
}

bool IsSideFile(const Address& file) {
  const std::string name = file.name();
  return !name.starts_with('.') && (name.ends_with(".pt") || name.ends_with(".pth") ||
                                    name == "optimizer.bin" || name == "scheduler.bin");
}

bool ModelLayout::IsIndexName(std::string_view name) const {
  // Diffusers puts a variant before the last suffix, as in ".safetensors.index.fp16.json".
  return name.find(std::string(suffix) + ".index.") != std::string_view::npos &&
         name.ends_with(".json");
}

}  // namespace ckptscope
