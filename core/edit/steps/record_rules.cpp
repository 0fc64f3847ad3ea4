#include "core/edit/steps/record_rules.h"

#include <algorithm>

#include <fmt/format.h>

#include "core/base/status.h"
#include "core/base/text.h"
#include "core/edit/steps/editor.h"
#include "core/edit/steps/renamer.h"
#include "core/tensor/elements.h"

namespace ckptscope {
namespace {

bool IsSeparator(char sign) { return sign == '/' || sign == '.'; }

// The separator after `from` stays, unless `from` ends with one or `to` is empty.
MaybeName WithStartRenamed(const std::string& key, const std::string& from, const std::string& to) {
  const auto are_alike = [](char a, char b) {
    return a == b || (IsSeparator(a) && IsSeparator(b));
  };
  if (key.size() < from.size() || !std::ranges::equal(from, key.substr(0, from.size()), are_alike))
    return std::nullopt;
  std::string rest = key.substr(from.size());
  if (!from.empty() && !IsSeparator(from.back()) && !rest.empty()) {
    if (!IsSeparator(rest.front())) return std::nullopt;
    if (to.empty() || IsSeparator(to.back())) rest.erase(0, 1);
  } else if (!to.empty() && !IsSeparator(to.back()) && !rest.empty()) {
    rest.insert(0, 1, from.empty() ? '.' : key[from.size() - 1]);
  }
  // What both names share keeps the key's own separators, since the tree shows only slashes.
  const size_t same = std::ranges::mismatch(from, to).in1 - from.begin();
  return key.substr(0, same) + to.substr(same) + rest;
}

// The tree shows a GGUF weight under another name than its key.
MaybeName WithOwnNameRenamed(const Model& model, const std::string& key, const Step& step) {
  const std::optional<TensorId> tensor = model.stored().Find(key);
  if (!tensor || model.meaning(*tensor).slot_of || model.meaning(*tensor).name.empty())
    return std::nullopt;
  return WithStartRenamed(model.meaning(*tensor).name, step.subject.text, step.value);
}

// For each tensor of the original, the one that now takes its place.
using Successors = std::vector<std::optional<TensorId>>;

Listing ListingAfter(const Checkpoint& original, const TensorsByKey& tensors,
                     const EditRecord& record) {
  Listing listing{.metadata = original.metadata()};
  for (const PlainValue& value : original.listing().values) {
    if (record.IsRemoved(value.key)) continue;
    listing.values.push_back(value);
    if (record.values.contains(value.key)) listing.values.back().text = record.values.at(value.key);
  }
  if (original.listing().objects.empty()) return listing;
  std::map<TensorId, TensorId> first_of_tie;
  for (const auto& [key, tensor] : tensors) {
    const TensorId own = TensorAt(listing.objects.size());
    const std::optional<TensorId> place = record.PlaceOf(key);
    listing.objects.push_back(place ? original.listing().objects[IndexOf(*place)]
                                    : ObjectFacts{.order = INT64_MAX});
    if (place && record.untied.contains(*place)) {
      listing.objects.back().tied_to.reset();
    } else if (place && !listing.objects.back().tied_to) {
      first_of_tie[*place] = own;
    }
  }
  for (size_t i = 0; i < listing.objects.size(); ++i) {
    std::optional<TensorId>& tie = listing.objects[i].tied_to;
    if (tie) tie = first_of_tie.try_emplace(*tie, TensorAt(i)).first->second;
    if (tie == TensorAt(i)) tie.reset();
  }
  return listing;
}

std::optional<TensorId> SuccessorOf(std::optional<TensorId> tensor, const Successors& now) {
  return tensor ? now[IndexOf(*tensor)] : std::nullopt;
}

// If the first key of a tie is dropped, another takes over its slots.
void LetTwinsSucceed(const Model& original, Successors& now) {
  for (size_t i = 0; i < now.size(); ++i) {
    const std::optional<TensorId> first = original.TiedTo(TensorAt(i));
    if (first && !now[IndexOf(*first)]) now[IndexOf(*first)] = now[i];
  }
}

// An optimizer or a side file finds its state by its keys, so it is renamed only as a whole.
std::optional<std::string> FixedScopeOf(const Model& original, std::optional<TensorId> place) {
  std::vector<std::string> scopes = original.description().optimizer_scopes;
  for (const CheckpointPart& part : original.stored().listing().parts) {
    if (!part.root.empty()) scopes.push_back(part.root);
  }
  for (const std::string& scope : scopes) {
    if (place && IsInScope(original.stored().tensor(*place).key, scope)) return scope;
  }
  return std::nullopt;
}

absl::Status CheckApartFromValues(const NewNames& keys, const Checkpoint& checkpoint) {
  std::set<std::string_view> values;
  for (const PlainValue& value : checkpoint.listing().values) values.insert(value.key);
  for (const auto& [old, key] : keys) {
    for (size_t end = key.size(); end != std::string::npos && end > 0;
         end = key.rfind('/', end - 1)) {
      if (const std::string scope = key.substr(0, end); values.contains(scope))
        return absl::AlreadyExistsError(
            fmt::format("{} already holds a number or a text", Quoted(scope)));
    }
  }
  return absl::OkStatus();
}

// All but the meanings.
Description DescriptionAfter(const Description& was, const Successors& now) {
  Description description{.global_step = SuccessorOf(was.global_step, now),
                          .recorded_step = was.recorded_step,
                          .has_positional_keys = was.has_positional_keys,
                          .has_partial_names = was.has_partial_names,
                          .details = was.details};
  for (auto [slot, adam] : was.adam_by_slot) {
    adam.counter = SuccessorOf(adam.counter, now);
    if (const std::optional<TensorId> own = now[IndexOf(slot)])
      description.adam_by_slot[*own] = adam;
  }
  return description;
}

Meaning MeaningOfNew(const Format& format, const TensorInfo& info) {
  Meaning meaning;
  meaning.path = format.AsPath(info.key);
  meaning.has_units_first = format.path_of != nullptr && info.key.ends_with("weight");
  meaning.Decide(KindOf(info.dtype) == DTypeKind::kFloat ? Role::kWeight : Role::kOther,
                 "its dtype");
  return meaning;
}

}  // namespace

RecordRules::RecordRules(const Model& model) {
  const auto* kept = dynamic_cast<const EditRecord*>(model.description().data.get());
  record_ = kept != nullptr ? *kept : EditRecord::ByKeys(model.stored(), model.stored());
}

absl::Status RecordRules::CheckStep(const Editor& editor, const Step& step) const {
  if (step.action != Step::Action::kPartition) return absl::OkStatus();
  return absl::InvalidArgumentError(
      fmt::format("{} cannot store a tensor in slices; save it in shards instead",
                  editor.model().format().title));
}

absl::StatusOr<bool> RecordRules::SetPlainValue(Editor& editor, const std::string& key,
                                                const std::string& text) {
  const std::vector<PlainValue>& values = editor.model().stored().listing().values;
  const auto value = std::ranges::find(values, key, &PlainValue::key);
  if (value == values.end()) return false;
  std::string exact = text;
  if (value->is_literal) {
    DType dtype = value->is_float ? DType::kFloat64 : DType::kInt64;
    if (IsAnyOf(value->text, {"true", "false"})) dtype = DType::kBool;
    CKPT_ASSIGN_OR_RETURN(const std::vector<std::byte> element, ParseElement(dtype, text));
    exact = FormatElement(dtype, element.data(), Precision::kExact);
  }
  editor.Note(fmt::format("{} changes from {} to {}.", Printable(key), Printable(value->text),
                          Printable(exact)));
  record_.values[key] = ValidUtf8(exact);
  return true;
}

absl::StatusOr<std::optional<std::string>> RecordRules::KeyOfPiece(Editor& editor,
                                                                   VariableId weight,
                                                                   VariableId member,
                                                                   int64_t number) {
  return member == weight
             ? std::optional(fmt::format("{}_{}", editor.model().SubjectOf(weight), number))
             : std::nullopt;
}

std::optional<std::string> RecordRules::OptimizerOf(const Model& original,
                                                    const std::string& key) const {
  const std::optional<TensorId> place = record_.PlaceOf(key);
  for (const std::string& scope : original.description().optimizer_scopes) {
    if (place && IsInScope(original.stored().tensor(*place).key, scope)) return scope;
  }
  return std::nullopt;
}

absl::Status RecordRules::Rename(Editor& editor, const Step& step, Renamer& rename) {
  NewNames keys;
  for (const auto& [key, tensor] : editor.tensors()) {
    const std::optional<std::string> fixed = FixedScopeOf(editor.original(), record_.PlaceOf(key));
    if (fixed && (rename.is_pattern() || step.subject.text.empty() ||
                  step.subject.text.size() > fixed->size() + 1))
      continue;
    MaybeName renamed =
        rename.is_pattern() ? rename(key) : WithStartRenamed(key, step.subject.text, step.value);
    if (!renamed && !fixed && step.subject.by == Subject::By::kName)
      renamed = WithOwnNameRenamed(editor.model(), key, step);
    if (!renamed || renamed == key) continue;
    if (fixed && std::ranges::count(*renamed, '/') != std::ranges::count(key, '/'))
      return absl::InvalidArgumentError(fmt::format(
          "{} holds settings as well as tensors, so it can get another name but not another scope",
          Quoted(*fixed)));
    keys[key] = *std::move(renamed);
  }
  CKPT_RETURN_IF_ERROR(rename.status());
  CKPT_RETURN_IF_ERROR(CheckApartFromValues(keys, editor.model().stored()));
  return keys.empty() ? NothingRenamed(step) : editor.Rekey(keys);
}

void RecordRules::Untie(const std::string& key) {
  if (const std::optional<TensorId> place = record_.PlaceOf(key)) record_.untied.insert(*place);
}

void RecordRules::AfterRekey(const NewNames& keys) {
  std::map<std::string, TensorId> moved;
  for (const auto& [from, to] : keys) {
    if (const auto place = record_.places.extract(from)) moved[to] = place.mapped();
  }
  record_.places.merge(moved);
}

absl::Status RecordRules::AddOptimizerParts(Editor& editor, std::set<VariableId>& state) {
  for (const VariableId variable : editor.variables()) {
    if (!OptimizerOf(editor.original(), editor.model().SubjectOf(variable))) continue;
    state.insert(variable);
    if (editor.model().meaning(variable).role == Role::kMovingAverage)
      editor.Note(
          "The optimizer holds the moving averages of the weights, so they are dropped too.");
  }
  const std::vector<std::string>& scopes = editor.original().description().optimizer_scopes;
  record_.removed.insert(scopes.begin(), scopes.end());
  return absl::OkStatus();
}

void RecordRules::Respell(const Model& original, const std::string& key, TensorId place,
                          Meaning& meaning) const {
  if (key == original.stored().tensor(place).key) return;
  meaning.name.clear();
  meaning.path = original.format().AsPath(key);
}

void RecordRules::UpdateMentions(Editor& editor, const Successors& now) {
  const Checkpoint& original = editor.original().stored();
  std::map<std::string_view, std::string_view> names;
  for (const PlainValue& value : original.listing().values) {
    if (value.key.find("/param_names/") != std::string::npos) names[value.key] = value.text;
  }
  std::map<TensorId, std::string_view> key_at;
  for (const auto& [key, place] : record_.places) key_at[place] = key;
  for (const auto& [weight, mentions] : editor.original().description().mentions) {
    if (!now[IndexOf(weight)]) record_.removed.insert(mentions.begin(), mentions.end());
    const std::string& old = original.tensor(weight).key;
    for (const std::string& mention : mentions) {
      if (!key_at.contains(weight) || !names.contains(mention)) continue;
      const std::string scope = old.substr(0, old.size() - names[mention].size());
      record_.values[mention] = key_at[weight].starts_with(scope)
                                    ? key_at[weight].substr(scope.size())
                                    : LastPart(key_at[weight]);
    }
  }
}

absl::StatusOr<std::shared_ptr<const Model>> RecordRules::Finish(Editor& editor) {
  const Model& original = editor.original();
  std::erase_if(record_.places,
                [&](const auto& place) { return !editor.tensors().contains(place.first); });
  Successors now(original.stored().tensors().size());
  for (size_t i = 0; const auto& [key, tensor] : editor.tensors()) {
    if (const std::optional<TensorId> place = record_.PlaceOf(key))
      now[IndexOf(*place)] = TensorAt(i);
    ++i;
  }
  LetTwinsSucceed(original, now);
  UpdateMentions(editor, now);

  std::shared_ptr<const Checkpoint> edited =
      Assemble(editor.tensors(), ListingAfter(original.stored(), editor.tensors(), record_));
  Description description = DescriptionAfter(original.description(), now);
  for (const TensorInfo& info : edited->tensors()) {
    const std::optional<TensorId> place = record_.PlaceOf(info.key);
    Meaning& meaning = description.meanings.emplace_back(
        place ? original.meaning(*place) : MeaningOfNew(original.format(), info));
    meaning.slot_of = SuccessorOf(meaning.slot_of, now);
    if (place) Respell(original, info.key, *place, meaning);
  }
  description.data = std::make_shared<EditRecord>(record_);
  return std::make_shared<const Model>(original.save(), std::move(description), std::move(edited));
}

}  // namespace ckptscope
