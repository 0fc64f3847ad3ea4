#include "core/edit/fixes.h"

#include "core/base/text.h"
#include "core/edit/revision.h"

namespace ckptscope {

std::optional<Step> FixFor(const Model& model, const Finding& finding) {
  using enum Step::Action;
  if (!CheckEditable(model.save()).ok()) return std::nullopt;
  const std::string& kind = finding.kind;
  if (kind == FaultName(Fault::kTruncated) || kind == FaultName(Fault::kMissingShard) ||
      (kind == FaultName(Fault::kDamagedIndex) && !model.stored().is_listing_complete()))
    return Step{.action = kDropLost};
  if (!finding.tensor) return std::nullopt;
  const Subject subject{ValidUtf8(model.ShortKey(model.stored().tensor(*finding.tensor).key)),
                        Subject::By::kKey};
  const Variable& variable = model.variable(model.VariableOf(*finding.tensor));
  const Subject whole =
      variable.table != nullptr ? Subject{ValidUtf8(variable.table->name)} : subject;

  if (kind == "non_finite")
    return Step{
        .action = kReplaceNonFinite, .subject = variable.slot_of ? subject : whole, .value = "0"};
  if (kind == "negative_second_moment" || kind == "counters_disagree_with_slots")
    return Step{.action = kResetOptimizer};
  if (kind == "counters_without_slots") return Step{.action = kStripOptimizer};
  if (kind == "duplicate_key" || kind == "slot_row_without_weights" ||
      kind == "weights_without_slot_row" || kind == "unsavable_negative_key")
    return Step{.action = kRepairTables, .subject = variable.slot_of ? subject : whole};
  // Dropping the damaged variable lets the rest be saved.
  if (kind == FaultName(Fault::kChecksum) && !model.meaning(*finding.tensor).is_bookkeeping)
    return Step{.action = kDrop, .subject = subject};
  return std::nullopt;
}

}  // namespace ckptscope
