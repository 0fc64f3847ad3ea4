#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "core/base/text.h"
#include "core/warmstart/notices/notice_parts.h"

namespace ckptscope {
namespace {

// What Auto-match and links have done, and what no shape can tell.

std::vector<size_t> LoadedWhere(const Mapping& mapping, absl::FunctionRef<bool(size_t)> holds) {
  std::vector<size_t> items = mapping.LoadedItems();
  std::erase_if(items, [&](size_t i) { return !holds(i); });
  return items;
}

std::string FirstPair(const Mapping& mapping, size_t item) {
  return fmt::format("{} from {}", Printable(mapping.target()[item].path),
                     Printable(mapping.OriginOf(item).path));
}

void AddReasons(const Mapping& mapping, std::vector<Notice>& notices) {
  const Side& target = mapping.target();
  const std::vector<size_t> guessed =
      LoadedWhere(mapping, [&](size_t i) { return mapping.loads[i].IsGuessed(); });
  if (!guessed.empty() && mapping.plan.Guesses())
    notices.push_back(
        {"guessed_pairs",
         Severity::kWarning,
         fmt::format("Only the shapes and the order of their layers pair {}, such as {}. Check "
                     "that these are the same layers.",
                     Counted(std::ssize(guessed), "variable"), FirstPair(mapping, guessed.front())),
         guessed.front(),
         {AddRules("Accept the guesses", {{Rule::Action::kAccept}})}});
  const std::vector<size_t> by_words = LoadedWhere(mapping, [&](size_t i) {
    return mapping.loads[i].evidence == PairedBy::kName &&
           mapping.OriginOf(i).path != target[i].path;
  });
  if (!by_words.empty() && mapping.plan.Has(Rule::Action::kAutoMatch))
    notices.push_back({"auto_matched", Severity::kNote,
                       fmt::format("Auto-match pairs {} whose names end in the same words and "
                                   "whose shapes fit, such as {}.",
                                   Counted(std::ssize(by_words), "variable"),
                                   FirstPair(mapping, by_words.front())),
                       by_words.front()});
  const std::vector<size_t> converted = LoadedWhere(
      mapping, [&](size_t i) { return mapping.loads[i].conversion && target[i].IsModelState(); });
  if (!converted.empty())
    notices.push_back(
        {"layouts_converted", Severity::kNote,
         fmt::format("The layout changes for {}. A checkpoint does not hold settings such as a "
                     "norm's epsilon or a convolution's padding, and the frameworks' defaults "
                     "differ, so compare the two models' outputs once.",
                     Counted(std::ssize(converted), "variable")),
         converted.front()});
}

void AddAmbiguities(const Mapping& mapping, size_t number, std::vector<Notice>& notices) {
  constexpr size_t kMostShown = 8;
  const Side& source = *mapping.inputs.sources[number];
  const auto layer_of = [](const Item& item) { return item.path.substr(0, item.path.rfind('/')); };
  const std::vector<Ambiguity>& all = mapping.ambiguities[number];
  for (const auto& [item, candidates, count] :
       std::span(all).first(std::min(all.size(), kMostShown))) {
    Notice notice{
        "ambiguous_match", Severity::kNote,
        fmt::format(
            "{} stays fresh. By shape it could come from {}, but neither names nor order say so.",
            Printable(mapping.target()[item].path),
            count == 1 ? Printable(source[candidates.front()].path)
                       : fmt::format("any of {} unused weights", count)),
        item};
    for (const size_t candidate : candidates)
      notice.remedies.push_back(AddRules("Take " + Printable(layer_of(source[candidate])),
                                         {{.action = Rule::Action::kLink,
                                           .subject = layer_of(source[candidate]),
                                           .source = number,
                                           .new_name = layer_of(mapping.target()[item])}}));
    notices.push_back(std::move(notice));
  }
}

// A dense layer whose inputs are a multiple of the channels of the convolution before it.
void AddFlattenNotices(const Mapping& mapping, std::vector<Notice>& notices) {
  const Side& target = mapping.target();
  const std::vector<size_t> kernels = LoadedWhere(
      mapping, [&](size_t i) { return mapping.loads[i].conversion && target[i].shape.size() > 1; });
  if (kernels.empty()) return;
  std::vector<size_t> ordered = target.layouts().InCreationOrder(kernels);
  const auto shape_of = [&](size_t item) -> const Shape& {
    return target.layouts()[item].part_shape;
  };
  // safetensors has lost the order of the layers, so any dense layer may follow any convolution.
  const bool knows_order = target.model().format().path_of == nullptr ||
                           !target.model().stored().listing().objects.empty();
  if (!knows_order)
    std::ranges::stable_partition(ordered, [&](size_t item) { return shape_of(item).size() > 2; });
  int64_t channels_before = 0;
  for (const size_t item : ordered) {
    const Shape& shape = shape_of(item);
    if (shape.size() > 2) channels_before = shape.front();
    if (shape.size() != 2 || target.layouts()[item].words.front() != "weight") continue;
    const int64_t channels = knows_order ? std::exchange(channels_before, 0) : channels_before;
    if (channels < 2 || shape[1] == channels || shape[1] % channels != 0 ||
        mapping.loads[item].conversion->Axes().empty())
      continue;
    notices.push_back(
        {"dense_after_flatten",
         Severity::kWarning,
         fmt::format("{} may follow a flatten of {} channels. TensorFlow flattens the channels "
                     "last and PyTorch first, and no shape shows that. If it does, its inputs must "
                     "be reordered, or the model computes something else.",
                     Printable(target[item].path), channels),
         item,
         {AddRules("Reorder the inputs", {{.action = Rule::Action::kAfterFlatten,
                                           .subject = target[item].path,
                                           .axis = static_cast<size_t>(channels)}})}});
    channels_before = 0;
  }
}

// Tied keys are one variable, which would end up with whichever values are loaded last.
void AddTieNotices(const Mapping& mapping, std::vector<Notice>& notices) {
  const Side& target = mapping.target();
  const auto values_of = [&](size_t item) {
    const TensorId tensor = mapping.OriginOf(item).tensor;
    return std::pair(mapping.loads[item].source,
                     mapping.SourceOf(item).model().TiedTo(tensor).value_or(tensor));
  };
  const auto take = [&](size_t from, size_t into) {
    return AddRules(fmt::format("Take {} for both", Printable(mapping.OriginOf(from).path)),
                    {{.action = Rule::Action::kLink,
                      .subject = mapping.OriginOf(from).path,
                      .source = mapping.loads[from].source,
                      .new_name = target[into].path}});
  };
  for (const size_t item : mapping.LoadedItems()) {
    const std::optional<TensorId> tie = target.model().TiedTo(target[item].tensor);
    const std::optional<size_t> first =
        tie ? target.FindKey(target.Stored(*tie).info().key) : std::nullopt;
    if (!first || !mapping.loads[*first].IsLoaded() || values_of(*first) == values_of(item))
      continue;
    notices.push_back(
        {"tied_weights_differ",
         Severity::kWarning,
         fmt::format("{} and {} are one weight in the target, but two in the source. The model "
                     "keeps only one of them.",
                     Printable(target[*first].path), Printable(target[item].path)),
         item,
         {take(*first, item), take(item, *first)}});
  }
}

void AddSlotNotices(const Mapping& mapping, std::vector<Notice>& notices) {
  const Side& target = mapping.target();
  if (mapping.plan.optimizer != Plan::Carry::kCarried) return;
  if (!target.is_of_tensorflow() &&
      std::ranges::count(target.items(), Role::kSlot, &Item::role) == 0)
    notices.push_back({"no_slots_in_target",
                       Severity::kWarning,
                       "The target holds no optimizer state, so none can be carried over. Save the "
                       "target after one step of its optimizer.",
                       {},
                       {SetOptimizer(Plan::Carry::kFresh)}});
  const std::vector<size_t> guessed = LoadedWhere(mapping, [&](size_t i) {
    return target[i].role == Role::kSlot &&
           (target.MeaningOf(i).is_tie_guessed ||
            mapping.SourceOf(i).MeaningOf(mapping.loads[i].origin.value()).is_tie_guessed);
  });
  if (!guessed.empty())
    notices.push_back({"guessed_slots",
                       Severity::kWarning,
                       fmt::format("The files do not say which weight a slot belongs to, so that "
                                   "is guessed from order and shapes for {}.",
                                   Counted(std::ssize(guessed), "slot")),
                       guessed.front(),
                       {SetOptimizer(Plan::Carry::kFresh)}});
}

}  // namespace

void AddMatchNotices(const Mapping& mapping, std::vector<Notice>& notices) {
  AddReasons(mapping, notices);
  for (size_t source = 0; source < mapping.ambiguities.size(); ++source)
    AddAmbiguities(mapping, source, notices);
  AddFlattenNotices(mapping, notices);
  AddTieNotices(mapping, notices);
  AddSlotNotices(mapping, notices);
}

}  // namespace ckptscope
