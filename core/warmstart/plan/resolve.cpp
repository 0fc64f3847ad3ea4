// Resolve, of mapping.h: applies the rules that select, and settles how each item loads.
#include <algorithm>

#include <fmt/format.h>

#include "core/warmstart/plan/conflicts.h"
#include "core/warmstart/plan/counters.h"
#include "core/warmstart/plan/mapping.h"
#include "core/warmstart/plan/pairings.h"

namespace ckptscope {
namespace {

using Action = Rule::Action;
using Carry = Plan::Carry;

std::string_view WithoutFullStop(std::string_view sentence) {
  return sentence.substr(0, sentence.size() - (sentence.ends_with('.') ? 1 : 0));
}

// Two biases that are added get the same gradients, so each has the slots of their sum.
ConversionPtr ConversionOfSlot(Conversion conversion, const Side& source, size_t origin) {
  if (std::exchange(conversion.is_sum, false)) conversion.pieces.resize(1);
  for (Conversion::Piece& piece : conversion.pieces) {
    const Item& weight = source[piece.item];
    const auto slot = std::ranges::find(weight.slots, source.MeaningOf(origin).slot,
                                        [&](size_t i) { return source.MeaningOf(i).slot; });
    if (slot == weight.slots.end() || source[*slot].shape != weight.shape ||
        source[*slot].dtype != source[origin].dtype)
      return nullptr;
    piece = {*slot, piece.steps};
  }
  return std::make_shared<const Conversion>(std::move(conversion));
}

class Resolver {
 public:
  Resolver(Mapping& mapping, VocabularyCache& vocabularies, const Work& work)
      : mapping_(mapping),
        rules_(mapping.plan.rules),
        target_(mapping.target()),
        loads_(mapping.loads),
        vocabularies_(vocabularies),
        work_(work),
        pairings_(mapping, work),
        item_options_(target_.size()),
        pair_options_(target_.size()),
        has_auto_match_(mapping.plan.Has(Action::kAutoMatch)) {
    loads_.resize(target_.size());
    mapping.outcomes.resize(rules_.size());
  }

  absl::Status Resolve() && {
    // Apply all pairing rules first, so that selecting by source name does not depend on rule
    // order.
    CKPT_RETURN_IF_ERROR(pairings_.PairAll());
    for (size_t i = 0; i < rules_.size(); ++i) {
      mapping_.outcomes[i].status.Update(Select(i));
      CKPT_RETURN_IF_ERROR(work_.CheckNotCancelled());
    }
    for (size_t i = 0; i < loads_.size(); ++i) {
      if (!IsOptimizerOrStep(target_[i])) FinalizeLoad(i);
    }
    LoadTwins();
    const bool loads_any = std::ranges::any_of(loads_, &Load::is_selected);
    for (size_t i = 0; i < loads_.size(); ++i) {
      if (!IsOptimizerOrStep(target_[i])) continue;
      Follow(i, loads_any);
      FinalizeLoad(i);
    }
    if (auto& predictions = pairings_.predictions(); !predictions.empty())
      mapping_.pasted = std::move(predictions.rbegin()->second);
    return absl::OkStatus();
  }

 private:
  struct ItemOptions {
    bool must_fit = false;        // On a conflict, leave the item fresh.
    std::string_view if_missing;  // TensorFlow's error message if the source lacks the item.
    // Set if optimizer state or the step was ticked or unticked directly.
    std::optional<bool> by_name;
  };

  // What a rule has said about how an item pairs. Selecting the item again does not change it.
  struct PairOptions {
    bool is_accepted = false;
    int64_t flattened_channels = 0;
  };

  absl::Status Select(size_t number) {
    const Rule& rule = rules_[number];
    if (rule.action == Action::kRename || rule.action == Action::kRenamePattern ||
        rule.action == Action::kAutoMatch)
      return absl::OkStatus();
    if (rule.action == Action::kSettings) return AdoptSettings(number);
    CKPT_ASSIGN_OR_RETURN(const std::vector<size_t> reached, pairings_.Reach(number));
    mapping_.outcomes[number].reached = std::ssize(reached);
    if (rule.action == Action::kAllWeights || rule.action == Action::kEverything) Deselect();
    VocabularyPtr vocabulary;
    if (rule.action == Action::kVocabulary) {
      CKPT_ASSIGN_OR_RETURN(vocabulary,
                            vocabularies_.Map(rule.old_vocabulary, rule.new_vocabulary));
    }
    for (const size_t item : reached) Apply(rule, vocabulary, item);
    return absl::OkStatus();
  }

  void Apply(const Rule& rule, const VocabularyPtr& vocabulary, size_t item) {
    Load& load = loads_[item];
    switch (rule.action) {
      case Action::kOnlyFitting:
        item_options_[item].must_fit = true;
        break;
      case Action::kCast:
        load.casts = true;
        break;
      case Action::kAccept:
        pair_options_[item].is_accepted = true;
        break;
      case Action::kAfterFlatten:
        pair_options_[item].flattened_channels = static_cast<int64_t>(rule.axis);
        break;
      case Action::kOverlap:
      case Action::kVocabulary:
        load.vocabulary = vocabulary;
        load.overlaps = !vocabulary;
        load.axis = rule.axis;
        load.fill = rule.fill;
        load.is_as_pasted = false;
        load.conflict = Conflict::kNone;
        break;
      default:
        SetSelected(item, rule.action != Action::kUntick && rule.action != Action::kExclude,
                    rule.source);
    }
  }

  void SetSelected(size_t item, bool is_selected, size_t source) {
    Load& load = loads_[item];
    load.is_selected = is_selected;
    load.source = pairings_.SourceWith(item, source);
    load.parts.clear();
    if (!load.is_as_pasted) load.conflict = Conflict::kNone;
    item_options_[item] = {.by_name = IsOptimizerOrStep(target_[item]) ? std::optional(is_selected)
                                                                       : std::nullopt};
    for (const size_t slot : target_[item].slots) {
      item_options_[slot] = {};
      if (!is_selected) loads_[slot].is_selected = false;
    }
  }

  void Deselect() {
    for (size_t i = 0; i < loads_.size(); ++i) {
      if (loads_[i].is_as_pasted) loads_[i] = {};
      loads_[i].is_selected = false;
      item_options_[i] = {};
    }
  }

  absl::Status AdoptSettings(size_t number) {
    std::ranges::fill(loads_, Load{});
    Deselect();
    if (!pairings_.predictions().contains(number)) return absl::OkStatus();
    const Prediction& prediction = pairings_.predictions().at(number);
    mapping_.outcomes[number].reached = std::ssize(prediction.selected);
    for (const auto& [item, loading] : prediction.selected) {
      loads_[item] = {.is_selected = true,
                      .source = rules_[number].source,
                      .parts = loading.parts,
                      .vocabulary = loading.vocabulary,
                      .axis = loading.axis,
                      .is_as_pasted = loading.vocabulary != nullptr};
    }
    absl::Status status;
    for (const Problem& error : prediction.errors) {
      if (error.kind == "missing" && error.is_mismatch)
        item_options_[error.item.value()].if_missing = error.message;
      if (error.is_mismatch) continue;
      if (error.item) {
        Load& load = loads_[*error.item];
        load.conflict = error.kind == "vocab" ? Conflict::kVocabulary : Conflict::kShape;
        load.is_as_pasted |= load.conflict == Conflict::kVocabulary;
        load.why = WithoutFullStop(error.message);
      } else if (!rules_[number].forgives_errors || error.kind == "regex") {
        status.Update(error.position ? ErrorAt(*error.position, error.message)
                                     : absl::FailedPreconditionError(error.message));
      }
    }
    return status;
  }

  void Follow(size_t number, bool loads_any) {
    const Item& item = target_[number];
    const Carry carry = item.IsGlobalStep() ? mapping_.plan.global_step : mapping_.plan.optimizer;
    Load& load = loads_[number];
    if (!item_options_[number].by_name && carry == Carry::kAsPasted) return;
    const bool is_wanted =
        item.weight ? loads_[*item.weight].is_selected : loads_any || item.IsGlobalStep();
    load.is_selected =
        item_options_[number].by_name.value_or(carry == Carry::kCarried && is_wanted);
    load.parts.clear();
    load.conflict = Conflict::kNone;
    if (!item.weight) {
      load.source = pairings_.SourceWith(number, load.source);
      return;
    }
    const Load& weight = loads_[*item.weight];
    load.source = weight.source;
    load.casts |= weight.casts;
    if (item.shape != target_[*item.weight].shape) return;
    if (std::ranges::equal(target_.GraphNamesOf(number), target_.GraphNamesOf(*item.weight), {},
                           &GraphName::part, &GraphName::part))
      load.parts = weight.parts;

    load.vocabulary = weight.vocabulary;
    load.axis = weight.axis;
    load.is_as_pasted = weight.is_as_pasted;
    load.overlaps = weight.overlaps;
    load.fill = item.role == Role::kMovingAverage ? weight.fill : Fill{};
  }

  // Between TensorFlow checkpoints, only a link or Auto-match changes a layout.
  ConversionPtr ConversionFor(size_t item, const Partner& partner) const {
    const Side& source = mapping_.SourceOf(item);
    if (const std::optional<size_t> weight = target_[item].weight) {
      const ConversionPtr& of_weight = loads_[*weight].conversion;
      return of_weight && target_[item].shape == target_[*weight].shape
                 ? ConversionOfSlot(*of_weight, source, partner.item)
                 : nullptr;
    }
    if (partner.conversion || (source.is_of_tensorflow() && target_.is_of_tensorflow()))
      return partner.conversion;
    return ConversionOf(source.layouts(), partner.item, target_.layouts(), item);
  }

  void MoveChannels(size_t item) {
    const int64_t channels = pair_options_[item].flattened_channels;
    Load& load = loads_[item];
    if (channels == 0 || !load.origin || target_[item].weight) return;
    if (ConversionPtr moved =
            load.conversion ? WithChannelsMoved(*load.conversion, channels) : nullptr) {
      load.conversion = std::move(moved);
    } else if (load.conflict == Conflict::kNone) {
      load.conflict = Conflict::kShape;
      load.why = fmt::format(
          "it is not a dense kernel from another framework whose inputs are a multiple of {} "
          "channels",
          channels);
    }
  }

  // Tied keys are one variable, so all of them load if one does.
  void LoadTwins() {
    std::map<TensorId, std::vector<size_t>> ties;
    for (size_t i = 0; i < target_.size(); ++i) {
      if (const std::optional<TensorId> first = target_.model().TiedTo(target_[i].tensor);
          first && target_[i].IsModelState())
        ties[*first].push_back(i);
    }
    for (auto& [first, twins] : ties) {
      twins.push_back(target_.FindKey(target_.Stored(first).info().key).value());
      const auto loaded =
          std::ranges::find_if(twins, [&](size_t i) { return loads_[i].IsLoaded(); });
      for (const size_t twin : twins) {
        if (loaded != twins.end() && (!loads_[twin].is_selected || !loads_[twin].origin))
          loads_[twin] = loads_[*loaded];
      }
    }
  }

  void FinalizeLoad(size_t item) {
    Load& load = loads_[item];
    if (!load.is_selected) load.source = pairings_.SourceWith(item, load.source);
    if (const std::optional<Partner>& partner = pairings_.PairingOf(item, load.source)) {
      load.origin = partner->item;
      load.evidence = partner->evidence;
      load.doubt = pair_options_[item].is_accepted ? Doubt::kNone : partner->doubt;
      load.conversion = ConversionFor(item, *partner);
    } else if (load.is_selected && mapping_.plan.optimizer == Carry::kCarried) {
      if (const std::optional<DerivedCounter> counter =
              DeriveCounter(mapping_.SourceOf(item), target_, item)) {
        load.origin = counter->origin;
        load.evidence = PairedBy::kRole;
        load.derived = counter->value;
      }
    }
    if (has_auto_match_ && !load.origin && target_[item].IsModelState()) load.is_selected = false;
    if (load.is_selected) DetectConflict(mapping_.SourceOf(item), target_, item, load);
    MoveChannels(item);
    if (const std::string_view why = item_options_[item].if_missing; !load.origin && !why.empty())
      load.why = WithoutFullStop(why);
    if (load.conflict != Conflict::kNone && item_options_[item].must_fit) load.is_selected = false;
    if (!load.is_selected)
      load = {.source = load.source,
              .origin = load.origin,
              .evidence = load.evidence,
              .conversion = load.conversion};
  }

  Mapping& mapping_;
  const std::vector<Rule>& rules_;
  const Side& target_;
  std::vector<Load>& loads_;
  VocabularyCache& vocabularies_;
  const Work& work_;
  Pairings pairings_;
  std::vector<ItemOptions> item_options_;
  std::vector<PairOptions> pair_options_;
  bool has_auto_match_;
};

}  // namespace

absl::StatusOr<Mapping> Resolve(Plan plan, Inputs inputs, VocabularyCache& vocabularies,
                                const Work& work) {
  Mapping mapping{std::move(plan), std::move(inputs)};
  CKPT_RETURN_IF_ERROR(Resolver(mapping, vocabularies, work).Resolve());
  return mapping;
}

}  // namespace ckptscope
