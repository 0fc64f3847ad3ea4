#include "core/formats/safetensors/saves.h"

#include <algorithm>
#include <charconv>
#include <map>
#include <set>

#include <fmt/format.h>

#include "core/formats/safetensors/format.h"
#include "core/formats/safetensors/shard_index.h"
#include "core/formats/safetensors/trainer_state.h"

namespace ckptscope {
namespace {

// In the order in which the libraries look for them.
constexpr auto kWeightsNames = std::to_array<std::string_view>(
    {"model.safetensors", "model.safetensors.index.json", "adapter_model.safetensors",
     "diffusion_pytorch_model.safetensors", "diffusion_pytorch_model.safetensors.index.json"});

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

  static std::optional<ShardSet> Of(std::string_view name) {
    constexpr int kMostShards = 10'000;
    if (!name.ends_with(kSafetensorsSuffix)) return std::nullopt;
    std::string_view rest = name.substr(0, name.size() - kSafetensorsSuffix.size());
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

Save SaveOfFiles(const Address& address, std::vector<Address> indexes, std::string_view numbered) {
  Save save{.format = &SafetensorsFormat(),
            .address = address,
            .indexes = indexes,
            .files = std::move(indexes)};
  SetNumberFromName(save, numbered);
  if (IsModelsWeights(save)) {
    const Address folder = save.indexes.front().parent();
    for (const std::string_view name : kModelConfigNames) save.files.push_back(folder / name);
    save.files.push_back(folder / kTrainerStateName);
  }
  return save;
}

// "run/model-5" for "run/model-5.safetensors.index.json".
std::string StemOfWeights(const Address& file) {
  const size_t suffix = file.name().rfind(kSafetensorsSuffix);
  return (file.parent() / file.name().substr(0, suffix)).text();
}

using ShardSets = std::map<ShardSet, std::set<Address>>;

ShardSets ShardSetsAmong(std::span<const Entry> entries) {
  ShardSets sets;
  for (const Entry& entry : entries) {
    if (const auto set = ShardSet::Of(entry.address.name())) sets[*set].insert(entry.address);
  }
  return sets;
}

// An index that cannot be read is reported when the save is opened. Its shards are then those that
// share its name.
std::vector<Address> ShardsOfIndex(const Address& index, const Work& work) {
  if (absl::StatusOr<ShardIndex> read = ReadShardIndex(index, work); read.ok())
    return std::move(read->shards);
  const std::string stem = Address(StemOfWeights(index)).name();
  for (auto& [set, present] :
       ShardSetsAmong(ListFolder(index.parent(), work).value_or(std::vector<Entry>()))) {
    if (set.stem == stem + "-") return set.Members(std::move(present));
  }
  return {};
}

Save SaveOfWeights(const Address& address, const Address& weights, std::string_view numbered,
                   const Work& work) {
  Save save = SaveOfFiles(address, {weights}, numbered);
  if (IsShardIndexName(weights.name()))
    std::ranges::move(ShardsOfIndex(weights, work), std::back_inserter(save.files));
  return save;
}

// The numbers in the names may be something else, such as a loss. So use the recorded steps, if
// every save has one.
void NumberByTrainerSteps(std::span<Save> run) {
  std::vector<int64_t> steps;
  for (const Save& save : run) {
    const std::optional<int64_t> step =
        save.number ? PeekTrainerStep(save.address / kTrainerStateName) : std::nullopt;
    if (!step) return;
    steps.push_back(*step);
  }
  for (size_t i = 0; i < run.size(); ++i) run[i].number = steps[i];
}

// A folder of a run that cannot be searched is kept as a save, so that its error is shown.
void AddModelFolders(std::span<const Entry> entries, const Work& work, std::vector<Save>& saves) {
  std::map<std::string, std::vector<Save>> runs;
  std::vector<Save> unreadable;
  for (const Entry& entry : entries) {
    const Address& folder = entry.address;
    if (entry.kind != Entry::Kind::kFolder || folder.name().starts_with('.')) continue;
    const absl::StatusOr<std::optional<Save>> save = ModelFolderSave(folder, work);
    if (!save.ok()) {
      unreadable.push_back(SaveOfFiles(folder, {folder / kWeightsNames[0]}, folder.text()));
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

Save SaveOfShards(const ShardSet& set, std::set<Address> present) {
  const Address first = *present.begin();
  const std::string stem = set.stem.substr(0, set.stem.find_last_not_of("-_") + 1);
  return SaveOfFiles(first, set.Members(std::move(present)), (first.parent() / stem).text());
}

}  // namespace

absl::StatusOr<std::vector<Save>> SafetensorsSavesAmong(std::span<const Entry> entries,
                                                        const Work& work) {
  std::vector<Entry> files;
  std::ranges::copy_if(entries, std::back_inserter(files), [](const Entry& entry) {
    // A copy from macOS leaves a file "._NAME" beside each file.
    return entry.kind != Entry::Kind::kFolder && !entry.address.name().starts_with("._");
  });

  std::vector<Save> saves;
  std::set<Address> in_index;
  for (const Entry& file : files) {
    if (!IsShardIndexName(file.address.name())) continue;
    const Save& save = saves.emplace_back(SafetensorsFileSave(file.address, work));
    in_index.insert(save.files.begin(), save.files.end());
  }
  std::erase_if(files, [&](const Entry& file) { return in_index.contains(file.address); });

  for (auto& [set, present] : ShardSetsAmong(files))
    saves.push_back(SaveOfShards(set, std::move(present)));
  for (const Entry& file : files) {
    const std::string name = file.address.name();
    if (name.ends_with(kSafetensorsSuffix) && !ShardSet::Of(name))
      saves.push_back(SafetensorsFileSave(file.address, work));
  }
  AddModelFolders(entries, work, saves);
  CKPT_RETURN_IF_ERROR(work.CheckNotCancelled());
  SortSaves(saves);
  return saves;
}

Save SafetensorsFileSave(const Address& file, const Work& work) {
  if (const auto set = ShardSet::Of(file.name())) return SaveOfShards(*set, {file});
  return SaveOfWeights(file, file, StemOfWeights(file), work);
}

absl::StatusOr<std::optional<Save>> ModelFolderSave(const Address& folder, const Work& work) {
  for (const std::string_view name : kWeightsNames) {
    absl::Status found = Stat(folder / name, work).status();
    if (found.ok()) return SaveOfWeights(folder, folder / name, folder.text(), work);
    if (!absl::IsNotFound(found)) return found;
  }
  return std::nullopt;
}

bool IsModelsWeights(const Save& save) {
  const std::string name = save.indexes.front().name();
  return std::ranges::count(kWeightsNames, name) > 0 || IsShardIndexName(name) ||
         save.indexes.size() > 1;
}

std::vector<Address> ShardsFoundByName(const Save& save) {
  std::vector<Address> shards;
  std::ranges::copy_if(save.files, std::back_inserter(shards), [](const Address& file) {
    return file.text().ends_with(kSafetensorsSuffix);
  });
  return shards;
}

}  // namespace ckptscope
