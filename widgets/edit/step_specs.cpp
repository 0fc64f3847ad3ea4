#include "widgets/edit/step_form.h"
#include "widgets/jobs/string_literals.h"

namespace ckptscope::ui {

StepSpec StepForm::specOf(Step::Action action) {
  using enum Step::Action;
  const QString variables = tr("Variables");
  const QString tables = tr("Tables");
  switch (action) {
    case kStripOptimizer:
      return {tr("Strip the Optimizer"), tr("Drops the slots and the optimizer's counters. "
                                            "Weights, moving averages and the global step stay.")};
    case kResetOptimizer:
      return {tr("Reset the Optimizer"),
              tr("Resets the slots and the optimizer's counters to their initial values.")};
    case kUseAverages:
      return {tr("Use the Moving Averages"), tr("Replaces each weight with its moving average."),
              variables};
    case kDrop:
      return {tr("Drop"), tr("Drops variables, with their slots."), variables};
    case kKeep:
      return {tr("Keep Only"), tr("Keeps these variables, with their slots, and drops all others."),
              variables};
    case kRename:
      return {tr("Rename"),
              tr("Renames a variable or scope, with its slots and partitions. With a pattern, the "
                 "match is replaced, and \\1 is its first group."),
              tr("Old name"), tr("New name")};
    case kSet:
      return {.title = tr("Set Values"),
              .explanation = tr("Sets every element, or only some cells."),
              .subject = variables,
              .value = tr("Value"),
              .hasCells = true};
    case kSetStep:
      return {.title = tr("Set the Global Step"),
              .explanation = tr(
                  "Also shifts the versions of keyed tables, so that their rows keep their age."),
              .value = tr("Step")};
    case kInit:
      return {.title = tr("Initialise"),
              .explanation = tr("Reinitialises weights and their slots. “auto” gives "
                                "Glorot for kernels, ones for scales, and zeros for biases."),
              .subject = variables,
              .fill = tr("Fill with")};
    case kReplaceNonFinite:
      return {tr("Replace NaN and Infinity"),
              tr("Replaces non-finite values, and leaves all others unchanged."), variables,
              tr("Replace with")};
    case kLoad:
      return {.title = tr("Load from NumPy"),
              .explanation = tr("Takes the values from an array of the same shape."),
              .subject = tr("Variable"),
              .files = {tr("Array")},
              .fileFilter = tr("NumPy arrays (*.npy);;All files (*)")};
    case kCast:
      return {tr("Cast"),
              tr("Converts floating-point variables and their slots, rounding to the nearest."),
              variables,
              tr("New dtype"),
              {u"bfloat16"_s, u"float16"_s, u"float32"_s, u"float64"_s, u"float8_e4m3fn"_s,
               u"float8_e5m2"_s}};
    case kTranspose:
      return {tr("Transpose"), tr("Swaps the two axes of a matrix, and of its slots."),
              tr("Matrices")};
    case kMergeLora:
      return {.title = tr("Merge a LoRA Adapter"),
              .explanation = tr("Adds an adapter that peft has saved to the weights. Choose its "
                                "folder, or any file in it."),
              .files = {tr("Adapter")}};
    case kDropLost:
      return {tr("Drop Lost Tensors"), tr("Drops what a cut-off file, a missing shard or a damaged "
                                          "index has lost, so that the rest can be saved.")};
    case kResize:
      return {.title = tr("Resize an Axis"),
              .explanation =
                  tr("Keeps the leading items. In slots, new items get the slot's initial value."),
              .subject = variables,
              .value = tr("New size"),
              .fill = tr("Fill new items with"),
              .hasAxis = true};
    case kRemap:
      return {
          .title = tr("Remap by Vocabulary"),
          .explanation = tr("Each token keeps its values. A vocabulary has one token per line."),
          .subject = variables,
          .fill = tr("Fill new rows with"),
          .files = {tr("Old vocabulary"), tr("New vocabulary")},
          .hasAxis = true};
    case kJoin:
      return {
          .title = tr("Join Numbered Pieces"),
          .explanation = tr("Joins name_0, name_1 and so on, with their slots, into one variable."),
          .subject = tr("Name without number"),
          .hasInterleaving = true};
    case kSplit:
      return {
          .title = tr("Split into Pieces"),
          .explanation = tr("Splits the rows, with their slots, into name_0, name_1 and so on."),
          .subject = tr("Variable"),
          .value = tr("Pieces"),
          .hasInterleaving = true};
    case kPartition:
      return {.title = tr("Change Partitioning"),
              .explanation =
                  tr("Stores variables and their slots in even slices, as a partitioner does."),
              .subject = variables,
              .value = tr("Slices"),
              .hasAxis = true};
    case kImport:
      return {.title = tr("Import Variables"),
              .explanation = tr("Adds variables from another checkpoint, with their slots. The "
                                "step fails if a name already exists."),
              .subject = tr("Variables to import"),
              .value = tr("Prefix"),
              .files = {tr("Checkpoint")}};
    case kAverage:
      return {.title = tr("Average Saves"),
              .explanation = tr("Averages the floating-point arrays. Counters, integers and "
                                "strings keep their values from the open save."),
              .hasWeights = true};
    case kEvictSteps:
      return {tr("Evict by Age"),
              tr("Drops rows that have not been updated for more than this many steps, from the "
                 "weights and all slots."),
              tables, tr("Steps to live")};
    case kEvictL2:
      return {tr("Evict by L2"),
              tr("Drops rows for which half the sum of squares is below the threshold, like "
                 "DeepRec's l2_weight_threshold."),
              tables, tr("Threshold")};
    case kEvictFrequency:
      return {tr("Evict by Frequency"),
              tr("Drops the rows that were looked up less often than this, from the weights and "
                 "all slots."),
              tables, tr("Minimum frequency")};
    case kRepartition:
      return {tr("Repartition"),
              tr("Moves each id to the partition where the table's library will look for it."),
              tables, tr("Partitions")};
    case kRepairTables:
      return {tr("Repair Tables"),
              tr("Gives weights and slots the same ids, without duplicates. If two rows have the "
                 "same id, the last row is kept."),
              tables};
  }
  return {};
}

}  // namespace ckptscope::ui
