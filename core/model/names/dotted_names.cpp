#include "core/model/names/dotted_names.h"

#include <algorithm>

#include <absl/container/flat_hash_map.h>
#include <absl/strings/ascii.h>

#include "core/base/large_arrays.h"
#include "core/base/parallel.h"
#include "core/model/optimizers/torch_optimizers.h"

namespace ckptscope {
namespace {

// Whether a word of the path, between any signs, is one of `words`.
bool HasWord(std::string_view path, std::initializer_list<std::string_view> words) {
  for (size_t start = 0, end = 0; start < path.size(); start = end + 1) {
    for (end = start; end < path.size() && absl::ascii_isalpha(path[end]);) ++end;
    const std::string_view word = path.substr(start, end - start);
    const auto is_word = [&](std::string_view other) {
      return std::ranges::equal(word, other, {}, absl::ascii_tolower);
    };
    if (std::ranges::any_of(words, is_word)) return true;
  }
  return false;
}

std::string_view ScopeOfPath(std::string_view path) {
  return path.substr(0, path.size() - LastPart(path).size());
}

void DecideByDottedName(const TensorInfo& tensor, Meaning& meaning) {
  const std::string_view path = meaning.path.empty() ? tensor.key : meaning.path.str();
  const std::string_view last = LastPart(path);
  const DTypeKind kind = KindOf(tensor.dtype);
  meaning.has_units_first = last.starts_with("weight") || last.ends_with("weight");
  if (HasWord(path, {"rng"}))
    meaning.Decide(Role::kOther, "it is named as the state of a random number generator");
  if (tensor.key.starts_with("callbacks/") || tensor.key.starts_with("loops/"))
    meaning.Decide(Role::kOther, "it is part of the trainer's own state");
  if (IsAnyOf(last, {"running_mean", "running_var"}))
    meaning.Decide(Role::kMovingStatistic, "by its name");
  if (IsAnyOf(last, {"num_batches_tracked", "n_averaged"}))
    meaning.Decide(Role::kCounter, "by its name");
  const bool is_quantized = tensor.dtype == DType::kQInt8 || tensor.dtype == DType::kQUInt8 ||
                            tensor.dtype == DType::kQInt32;
  if (!is_quantized && kind != DTypeKind::kFloat && kind != DTypeKind::kComplex &&
      kind != DTypeKind::kOpaque)
    meaning.Decide(Role::kOther, "it is not a floating-point array");
  if (HasWord(ScopeOfPath(path), {"ema", "swa", "average", "averaged", "shadow"}))
    meaning.DecideSlot(std::nullopt, {.name = kAverageSlot},
                       "it lies in a scope that is named as a moving average");
  meaning.Decide(Role::kWeight, "it is a floating-point array, and nothing says otherwise");
}

// An average's name ends with its weight's, or with the weight's less its first scope, as
// "ema.fc.weight" and "model.fc.weight".
void LinkAverages(const Checkpoint& checkpoint, std::vector<Meaning>& meanings) {
  if (std::ranges::count(meanings, Role::kMovingAverage, &Meaning::role) == 0) return;
  const auto path_at = [&](size_t i) -> std::string_view {
    return meanings[i].path.empty() ? checkpoint.tensors()[i].key : meanings[i].path.str();
  };
  // None where several weights end alike.
  absl::flat_hash_map<std::string_view, std::optional<TensorId>> by_ending;
  for (size_t i = 0; i < meanings.size(); ++i) {
    if (meanings[i].role != Role::kWeight) continue;
    const std::string_view rest = path_at(i).substr(path_at(i).find('/') + 1);
    if (rest.find('/') == std::string_view::npos) continue;
    if (const auto [entry, is_new] = by_ending.try_emplace(rest, TensorAt(i)); !is_new)
      entry->second.reset();
  }
  for (size_t i = 0; i < meanings.size(); ++i) {
    if (meanings[i].role == Role::kWeight) by_ending[path_at(i)] = TensorAt(i);
  }
  for (size_t i = 0; i < meanings.size(); ++i) {
    std::string_view ending = path_at(i);
    while (meanings[i].role == Role::kMovingAverage && !meanings[i].slot_of &&
           ending.find('/') != std::string_view::npos) {
      ending.remove_prefix(ending.find('/') + 1);
      const auto found = by_ending.find(ending);
      if (found != by_ending.end() && found->second &&
          checkpoint.tensor(*found->second).shape == checkpoint.tensors()[i].shape)
        meanings[i].slot_of = found->second;
    }
  }
}

}  // namespace

std::string PathOfDottedName(std::string_view name) {
  std::string path(name);
  for (size_t at = 1; at < path.size(); ++at) {
    if (path[at] == '.' && path[at - 1] != '/' && path[at + 1] != '/') path[at] = '/';
  }
  return path;
}

Description DescribeDottedNames(const Checkpoint& checkpoint) {
  Description description{.meanings = LargeVector<Meaning>(checkpoint.tensors().size())};
  std::vector<Meaning>& meanings = description.meanings;
  DescribeTorchOptimizers(checkpoint, description);
  ParallelForMany(meanings.size(), [&](size_t i) {
    const TensorInfo& tensor = checkpoint.tensors()[i];
    if (std::string path = PathOfDottedName(tensor.key); path != tensor.key)
      meanings[i].path = std::move(path);
    DecideByDottedName(tensor, meanings[i]);
    meanings[i].may_be_infinite =
        meanings[i].role == Role::kOther ||
        (tensor.shape.empty() && HasWord(tensor.key, {"best", "min", "max"})) ||
        tensor.key.ends_with("mask");
  });
  LinkAverages(checkpoint, meanings);
  const std::vector<ObjectFacts>& objects = checkpoint.listing().objects;
  for (size_t i = 0; i < objects.size(); ++i) {
    if (const auto weight = meanings[i].slot_of)
      meanings[i].has_units_first = meanings[IndexOf(*weight)].has_units_first;
    meanings[i].trainable = objects[i].trainable;
    if (objects[i].trainable && meanings[i].role == Role::kOther) meanings[i].trainable.reset();
  }
  return description;
}

}  // namespace ckptscope
