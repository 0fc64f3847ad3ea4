#include "core/warmstart/plan/conflicts.h"

#include <array>

#include <fmt/format.h>

#include "core/base/numbers.h"
#include "core/base/text.h"
#include "core/edit/computed/computed.h"
#include "core/edit/computed/repartition.h"
#include "core/model/names/dotted_names.h"

namespace ckptscope {
namespace {

using ConflictReason = std::optional<std::pair<Conflict, std::string>>;

// A dotted name is spelled as the user's own code spells it.
std::string QuotedNameOf(const Item& item) {
  return Quoted(PathOfDottedName(item.key) == item.path ? item.key : item.path);
}

std::string ShapeWords(const Item& item) {
  if (item.table == nullptr) return FormatShape(item.shape);
  return fmt::format("a {} {} wide in {}", item.table->LayoutTitle(), item.table->dim,
                     Counted(std::ssize(item.table->keys), "partition"));
}

ConflictReason Differ(Conflict conflict, const Item& origin, const Item& item,
                      const std::string& there, const std::string& here) {
  return std::pair(conflict,
                   fmt::format("{} is {}, but {} in the source is {}", QuotedNameOf(item), here,
                               origin.path == item.path ? "the one" : QuotedNameOf(origin), there));
}

ConflictReason CheckStored(const Side& source, size_t origin, const TensorInfo& layout) {
  const Checkpoint& stored = source.model().stored();
  for (const TensorId tensor : source.model().variable(source[origin].variable).tensors) {
    if (const absl::Status& problem = stored.tensor(tensor).problem; !problem.ok())
      return std::pair(Conflict::kUnreadable, MessageOf(problem));
  }
  const TensorInfo& info = stored.tensor(source[origin].tensor);
  if (info.StoredElementCount() == ElementCount(info.shape) || info.slices == layout.slices)
    return std::nullopt;
  return std::pair(Conflict::kMissing,
                   fmt::format("the source stores only a part of {}", Quoted(info.key)));
}

ConflictReason CheckVocabulary(const Item& origin, const Item& item, const Load& load) {
  const auto refuse = [&](const std::string& why) {
    return std::pair(Conflict::kVocabulary,
                     fmt::format("the vocabularies do not fit {}: {}", QuotedNameOf(item), why));
  };
  if (!CanOverlap(origin, item) || load.axis >= item.shape.size())
    return refuse(fmt::format("the variable has no numeric axis {}", load.axis));
  for (size_t axis = 0; axis < item.shape.size(); ++axis) {
    // TensorFlow cuts rows off when it remaps columns.
    const bool may_cut = axis == 0 && origin.shape[0] > item.shape[0] && load.is_as_pasted;
    if (axis != load.axis && origin.shape[axis] != item.shape[axis] && !may_cut)
      return Differ(Conflict::kShape, origin, item, ShapeWords(origin), ShapeWords(item));
  }
  const int64_t new_size = std::ssize(load.vocabulary->new_tokens);
  const int64_t old_size = std::ssize(load.vocabulary->old_tokens);
  if (new_size > item.shape[load.axis])
    return refuse(fmt::format("the new vocabulary has {}, but the variable is {}",
                              Counted(new_size, "token"), ShapeWords(item)));
  if (old_size > origin.shape[load.axis] && !load.is_as_pasted)
    return refuse(fmt::format("the old vocabulary has {}, but the source variable is {}",
                              Counted(old_size, "token"), ShapeWords(origin)));
  return std::nullopt;
}

ConflictReason CheckShape(const Side& source, const Item& origin, const Item& item,
                          const Load& load) {
  if (load.vocabulary) return CheckVocabulary(origin, item, load);
  const bool has_other_partitions = item.table != nullptr && origin.table != nullptr &&
                                    item.table->keys.size() != origin.table->keys.size();
  if (load.overlaps ||
      (item.HasShapeOf(origin) &&
       (!has_other_partitions || CanRepartition(source.model().stored(), *origin.table))))
    return std::nullopt;
  return Differ(Conflict::kShape, origin, item, ShapeWords(origin), ShapeWords(item));
}

ConflictReason Check(const Side& source, const Side& target, size_t number, Load& load) {
  const Item& item = target[number];
  if (!load.origin)
    return std::pair(Conflict::kMissing,
                     fmt::format("the source has nothing for {}", QuotedNameOf(item)));
  if (load.derived) return std::nullopt;
  Item origin = source[*load.origin];
  if (load.conversion) origin.shape = load.conversion->shape;
  load.overlaps =
      load.overlaps && !load.vocabulary && origin.shape != item.shape && CanOverlap(origin, item);
  load.casts = load.casts && origin.dtype != item.dtype && CanCast(origin.dtype, item.dtype) &&
               item.table == nullptr;
  if (ConflictReason reason = CheckShape(source, origin, item, load)) return reason;
  if (origin.dtype != item.dtype && !load.casts)
    return Differ(Conflict::kDType, origin, item, DTypeName(origin.dtype), DTypeName(item.dtype));
  for (const size_t each : load.Origins()) {
    if (ConflictReason reason = CheckStored(source, each, target.ValuesOf(number).info()))
      return reason;
  }
  return std::nullopt;
}

}  // namespace

void DetectConflict(const Side& source, const Side& target, size_t item, Load& load) {
  if (load.conflict != Conflict::kNone) return;
  if (ConflictReason reason = Check(source, target, item, load))
    std::tie(load.conflict, load.why) = *std::move(reason);
}

absl::Status CheckVocabularyFits(const Item& origin, const Item& item,
                                 const VocabularyPtr& vocabulary, size_t axis) {
  const ConflictReason reason =
      CheckVocabulary(origin, item, {.vocabulary = vocabulary, .axis = axis});
  return reason ? absl::FailedPreconditionError(reason->second) : absl::OkStatus();
}

std::string_view ConflictName(Conflict conflict) {
  constexpr auto kNames =
      std::to_array<std::string_view>({"", "missing", "shape", "dtype", "vocab", "unreadable"});
  return kNames.at(static_cast<size_t>(conflict));
}

bool CanOverlap(const Item& origin, const Item& item) {
  return origin.table == nullptr && item.table == nullptr && IsNumeric(origin.dtype) &&
         IsNumeric(item.dtype) && origin.shape.size() == item.shape.size() && !item.shape.empty();
}

}  // namespace ckptscope
