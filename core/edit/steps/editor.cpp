#include "core/edit/steps/editor.h"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "core/base/text.h"
#include "core/edit/computed/computed.h"
#include "core/edit/computed/rearranged.h"
#include "core/model/initial_values.h"

namespace ckptscope {
namespace {

// Returns the slices for a tensor's new shape: as many as before, along the same axis.
std::vector<Box> SlicesLike(const TensorInfo& was, const Shape& shape) {
  if (shape == was.shape) return {was.slices.begin(), was.slices.end()};
  std::set<size_t> cut_axes;
  for (const Box& slice : was.slices) {
    for (size_t axis = 0; axis < slice.size(); ++axis) {
      if (slice[axis].length < was.shape[axis]) cut_axes.insert(axis);
    }
  }
  if (cut_axes.size() != 1 || shape[*cut_axes.begin()] == 0) return {WholeBox(shape)};
  const size_t axis = *cut_axes.begin();
  return EvenSlices(shape, axis, std::min(std::ssize(was.slices), shape[axis]));
}

}  // namespace

Editor::Editor(const Revision& base, const Work& work)
    : work_(work),
      next_(base),
      before_(base.tensors),
      rules_(EditRulesOf(*base.model)),
      view_(*base.model) {
  next_.notes.clear();
  ++next_.step_count;
}

const Inventory& Editor::inventory() {
  return inventory_ ? *inventory_ : inventory_.emplace(next_.model);
}

std::vector<VariableId> Editor::variables() const {
  std::vector<VariableId> all;
  for (size_t i = 0; i < model().variables().size(); ++i) {
    const VariableId variable = view_->VariableAt(TensorAt(i));
    if (!model().meaning(variable).is_bookkeeping) all.push_back(variable);
  }
  return all;
}

double Editor::InitialValue(VariableId variable) {
  return unsure_.Take(inventory(), inventory().FindKey(model().SubjectOf(variable)).value());
}

TensorHandle Editor::InitialValues(VariableId variable, const TensorInfo& layout,
                                   const TensorHandle& weight) {
  const bool is_copy = weight && StartsAsItsWeight(model().meaning(variable)) &&
                       weight.info().shape == layout.shape &&
                       CanCast(weight.info().dtype, layout.dtype);
  return is_copy ? Cast(weight, layout.dtype) : Constant(layout, InitialValue(variable));
}

absl::StatusOr<std::vector<VariableId>> Editor::Select(const Subject& subject) const {
  const bool is_pattern = subject.by == Subject::By::kPattern;
  CKPT_ASSIGN_OR_RETURN(std::vector<VariableId> found,
                        is_pattern ? Matching(subject.text) : Named(subject));
  if (!found.empty()) return found;
  return absl::NotFoundError(fmt::format(
      "no variable {} {}", is_pattern ? "matches" : "or scope is called", Quoted(subject.text)));
}

absl::StatusOr<std::vector<VariableId>> Editor::SelectWithoutSlots(const Subject& subject) const {
  CKPT_ASSIGN_OR_RETURN(std::vector<VariableId> found, Select(subject));
  const std::set<VariableId> all(found.begin(), found.end());
  std::erase_if(found, [&](VariableId id) {
    const std::optional<VariableId> weight = model().variable(id).slot_of;
    return weight && all.contains(*weight);
  });
  return found;
}

absl::StatusOr<VariableId> Editor::SelectOne(const Subject& subject) const {
  CKPT_ASSIGN_OR_RETURN(const std::vector<VariableId> found, SelectWithoutSlots(subject));
  if (found.size() == 1) return found.front();
  return absl::InvalidArgumentError("the step takes one variable, not " + List(found));
}

std::vector<VariableId> Editor::WithSlots(std::vector<VariableId> variables) const {
  std::set<VariableId> seen(variables.begin(), variables.end());
  for (size_t i = 0, count = variables.size(); i < count; ++i) {
    for (const VariableId slot : model().variable(variables[i]).slots) {
      if (seen.insert(slot).second) variables.push_back(slot);
    }
  }
  return variables;
}

std::vector<VariableId> Editor::WithTwins(VariableId variable) {
  if (!ties_) {
    ties_.emplace();
    for (size_t i = 0; i < model().stored().tensors().size(); ++i) {
      if (const std::optional<TensorId> first = model().TiedTo(TensorAt(i)))
        ties_->emplace(*first, model().VariableOf(TensorAt(i)));
    }
  }
  const TensorId own = model().variable(variable).tensors.front();
  const TensorId first = model().TiedTo(own).value_or(own);
  std::vector<VariableId> twins = {model().VariableOf(first)};
  for (auto [tie, end] = ties_->equal_range(first); tie != end; ++tie) twins.push_back(tie->second);
  return twins;
}

absl::StatusOr<std::vector<VariableId>> Editor::Matching(const std::string& regex) const {
  CKPT_ASSIGN_OR_RETURN(const Pattern pattern, Pattern::Regex(regex));
  std::vector<VariableId> found;
  for (const VariableId variable : variables()) {
    CKPT_RETURN_IF_ERROR(work_.CheckNotCancelled());
    for (const TensorId tensor : model().variable(variable).tensors) {
      CKPT_ASSIGN_OR_RETURN(const bool matches, model().Matches(tensor, pattern));
      if (!matches) continue;
      found.push_back(variable);
      break;
    }
  }
  return found;
}

std::vector<VariableId> Editor::Named(const Subject& subject) const {
  // Recipes hold only UTF-8, so other bytes are written as escapes.
  const std::string name = ValidUtf8(subject.text);
  const std::string_view scope = std::string_view(name).substr(0, name.find_last_not_of('/') + 1);
  const std::string as_path = model().format().AsPath(name);
  const std::string_view path_scope =
      std::string_view(as_path).substr(0, as_path.find_last_not_of('/') + 1);
  // Matches, from best to worst: exact path, exact key, scope of the path, scope of the key.
  std::array<std::vector<VariableId>, 4> found;
  for (const VariableId variable : variables()) {
    const std::string path = ValidUtf8(PathOf(variable));
    const bool has_path = subject.by == Subject::By::kName;
    std::array<bool, 4> fits = {has_path && path == as_path, false,
                                has_path && IsInScope(path, path_scope), false};
    for (const TensorId tensor : model().variable(variable).tensors) {
      const std::string key = ValidUtf8(KeyOf(tensor));
      fits[1] = fits[1] || key == name || model().ShortKey(key) == name;
      fits[3] = fits[3] || IsInScope(key, scope);
    }
    for (size_t way = 0; way < fits.size(); ++way) {
      if (fits[way]) found[way].push_back(variable);
    }
  }
  const auto* best = std::ranges::find_if(found, [](const auto& each) { return !each.empty(); });
  return best != found.end() ? *best : std::vector<VariableId>();
}

TensorHandle Editor::ValuesOf(VariableId variable) const {
  Join join = model().ValuesOf(variable, PathOf(variable));
  if (join.parts.size() == 1) return before_.at(KeyOf(join.parts.front()));
  std::vector<TensorHandle> parts;
  parts.reserve(join.parts.size());
  for (const TensorId part : join.parts) parts.push_back(before_.at(KeyOf(part)));
  return JoinHandles(std::move(join.key), parts, join.is_stacked);
}

absl::Status Editor::Put(VariableId variable, const TensorHandle& values) {
  const TensorInfo& was = view_->checkpoint()->tensor(view_->TensorOf(variable));
  const Shape& shape = values.info().shape;
  std::vector<TensorId> parts = model().ValuesOf(variable, {}).parts;
  const auto refuse = [&](std::string_view why) {
    return absl::InvalidArgumentError(fmt::format("{} {}", Quoted(PathOf(variable)), why));
  };
  const auto in_slices = [&](std::span<const Box> slices) {
    return Resliced(values, {.slices = {slices.begin(), slices.end()}});
  };

  if (model().variable(variable).table != nullptr) {
    if (shape[0] != was.shape[0]) return refuse("is a keyed table, which has a row for each id");
    Extent rows;
    for (const TensorId part : parts) {
      rows = {rows.end(), model().stored().tensor(part).shape[0]};
      next_.tensors[KeyOf(part)] = RowsOf(values, rows);
    }
    return absl::OkStatus();
  }
  if (shape != was.shape && was.StoredElementCount() < ElementCount(was.shape))
    return refuse("is stored only in part, so its shape cannot change");
  const std::vector<Box> slices = SlicesLike(was, shape);
  if (parts.size() == 1) {
    const TensorHandle stored = in_slices(slices);
    for (const VariableId twin : WithTwins(variable)) {
      for (const TensorId copy : model().variable(twin).tensors)
        next_.tensors[KeyOf(copy)] = stored;
    }
    return absl::OkStatus();
  }

  // Each partition of this slot has a key of its own.
  if (shape != was.shape && slices.size() != parts.size())
    return refuse("has a key for each partition, and would have fewer; strip the optimizer first");
  std::ranges::sort(parts, NaturalLess,
                    [&](TensorId part) -> std::string_view { return KeyOf(part); });
  for (size_t i = 0; i < parts.size(); ++i) {
    next_.tensors[KeyOf(parts[i])] = shape == was.shape
                                         ? in_slices(model().stored().tensor(parts[i]).slices)
                                         : in_slices({&slices[i], 1});
  }
  return absl::OkStatus();
}

void Editor::Drop(VariableId variable) {
  for (const TensorId tensor : model().variable(variable).tensors)
    next_.tensors.erase(KeyOf(tensor));
}

absl::Status Editor::Add(const std::string& key, const TensorHandle& values) {
  if (!rules_->IsValidKey(key)) return absl::InvalidArgumentError(Quoted(key) + " cannot be a key");
  if (next_.tensors.try_emplace(key, values).second) return absl::OkStatus();
  return absl::AlreadyExistsError(Quoted(model().ShortKey(key)) + " exists already");
}

absl::Status Editor::Rekey(const NewNames& keys) {
  // Remove all the old keys before adding any new one, so that two keys can be swapped.
  std::vector<std::pair<std::string, TensorHandle>> moved;
  for (const auto& [from, to] : keys) moved.emplace_back(to, next_.tensors.extract(from).mapped());
  for (const auto& [key, tensor] : moved) CKPT_RETURN_IF_ERROR(Add(key, tensor));
  rules_->AfterRekey(keys);
  return absl::OkStatus();
}

void Editor::Note(std::string note) {
  if (std::ranges::count(next_.notes, note) == 0) next_.notes.push_back(std::move(note));
}

std::string Editor::List(std::span<const VariableId> variables) const {
  return ListNames(variables.size(), [&](size_t i) { return Printable(PathOf(variables[i])); });
}

absl::Status Editor::Rebuild() {
  for (std::string& note : std::exchange(unsure_, {}).Notes()) Note(std::move(note));
  const auto is_record = [&](const auto& each) { return model().IsBookkeeping(each.first); };
  if (std::ranges::all_of(next_.tensors, is_record) && !variables().empty())
    return absl::InvalidArgumentError("no variable would be left");
  CKPT_ASSIGN_OR_RETURN(std::shared_ptr<const Model> edited, rules_->Finish(*this));
  inventory_.reset();
  ties_.reset();
  next_.model = std::move(edited);
  return absl::OkStatus();
}

absl::Status Editor::Advance() {
  CKPT_RETURN_IF_ERROR(Rebuild());
  before_ = next_.tensors;
  view_.emplace(model());
  return absl::OkStatus();
}

absl::StatusOr<Revision> Editor::Finish() && {
  CKPT_RETURN_IF_ERROR(Rebuild());
  return std::move(next_);
}

}  // namespace ckptscope
