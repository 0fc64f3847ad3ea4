#pragma once

#include "core/edit/steps/editor.h"

namespace ckptscope {

// One function for each Step::Action, grouped by source file.

// optimizer_steps.cpp
absl::Status StripOptimizer(Editor& editor, const Step& step);
absl::Status ResetOptimizer(Editor& editor, const Step& step);
absl::Status UseAverages(Editor& editor, const Step& step);

// drop_steps.cpp
absl::Status DropVariables(Editor& editor, const Step& step);
absl::Status KeepVariables(Editor& editor, const Step& step);
absl::Status DropLostTensors(Editor& editor, const Step& step);

// rename_steps.cpp
absl::Status RenameVariables(Editor& editor, const Step& step);

// value_steps.cpp
absl::Status SetValues(Editor& editor, const Step& step);
absl::Status SetGlobalStep(Editor& editor, const Step& step);
absl::Status InitializeValues(Editor& editor, const Step& step);
absl::Status ReplaceNonFinite(Editor& editor, const Step& step);
absl::Status LoadArray(Editor& editor, const Step& step);
absl::Status CastVariables(Editor& editor, const Step& step);

// shape_steps.cpp
absl::Status ResizeAxis(Editor& editor, const Step& step);
absl::Status RemapAxis(Editor& editor, const Step& step);
absl::Status PartitionVariables(Editor& editor, const Step& step);
absl::Status TransposeMatrices(Editor& editor, const Step& step);

// piece_steps.cpp
absl::Status JoinPieces(Editor& editor, const Step& step);
absl::Status SplitIntoPieces(Editor& editor, const Step& step);

// merge_steps.cpp
absl::Status ImportVariables(Editor& editor, const Step& step);
absl::Status AverageSaves(Editor& editor, const Step& step);

// lora_step.cpp
absl::Status MergeLora(Editor& editor, const Step& step);

// table_steps.cpp
absl::Status EvictRows(Editor& editor, const Step& step);
absl::Status RepartitionTables(Editor& editor, const Step& step);
absl::Status RepairTables(Editor& editor, const Step& step);
// Returns the weight tables that the step selects and can act on, and fails if there are none. Adds
// a note for each table that is skipped.
absl::StatusOr<std::vector<VariableId>> SelectTables(Editor& editor, const Step& step);

// Helpers that several steps share, in arguments.cpp.

// `step.value` as a whole number from `least` to `most`.
absl::StatusOr<int64_t> CountOf(const Step& step, int64_t least, int64_t most);
absl::Status CheckFileCount(const Step& step, size_t count, std::string_view what);
// Fails unless the variable holds numbers.
absl::StatusOr<TensorHandle> NumbersOf(const Editor& editor, VariableId variable);
// If a slot's key or name contains `weight`, returns it with `renamed` in that place.
std::optional<std::string> SlotNameAfterRename(std::string_view slot, std::string_view weight,
                                               std::string_view renamed);

}  // namespace ckptscope
