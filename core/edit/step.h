#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "core/base/status.h"

namespace ckptscope {

// The variables that a step acts on. Empty text selects every variable that the step applies to.
struct Subject {
  enum class By : std::uint8_t {
    kName,  // A variable or scope, by whole components of its path in the tree, or else its key.
    kKey,
    kPattern  // A regular expression, searched for in keys and variable names.
  };

  std::string text;
  By by = By::kName;

  bool operator==(const Subject&) const = default;
};

// One edit, described so that it can also be applied to another checkpoint. Values are kept as text
// until their dtype is known.
struct Step {
  // The comments list the fields that each action reads in addition to `subject`.
  enum class Action : std::uint8_t {
    kStripOptimizer,
    kResetOptimizer,
    kUseAverages,
    kDrop,
    kKeep,
    kRename,            // value: the new name.
    kSet,               // value, cells.
    kSetStep,           // value. The tables' versions shift by the same amount.
    kInit,              // fill, seed.
    kReplaceNonFinite,  // value.
    kLoad,              // files: one array.
    kCast,              // value: the dtype; clamps.
    kResize,            // value: the new size; axis, fill, seed.
    kRemap,             // files: the old and the new vocabulary; axis, fill, seed.
    kJoin,              // interleaved. The subject is the pieces' name without its number.
    kSplit,             // value: how many pieces; interleaved.
    kPartition,         // value: how many slices; axis.
    kImport,            // files: the checkpoint that `subject` selects from; value: the prefix.
    kAverage,           // files: the other saves; weights: one per file, then this save's.
    kEvictSteps,        // value: steps to live.
    kEvictL2,           // value: the threshold.
    kEvictFrequency,    // value: the least frequency that is kept.
    kRepartition,       // value: how many partitions.
    kRepairTables,
    // The rest need version 2 of the recipe.
    kTranspose,
    kMergeLora,  // files: the adapter.
    kDropLost,
  };

  Action action = Action::kStripOptimizer;
  Subject subject;
  std::string value;
  std::string cells;  // "2:5, 0"; empty for all.
  int axis = 0;       // A negative axis counts from the end.
  std::string fill;   // In the syntax of ParseFiller.
  uint32_t seed = 0;
  bool interleaved = false;
  std::vector<std::filesystem::path> files;
  std::vector<double> weights;
  bool clamps = false;  // A value that is too large becomes the largest that fits.

  bool operator==(const Step&) const = default;
};

using Recipe = std::vector<Step>;

// The name used in recipes, such as "strip_optimizer".
std::string_view ActionName(Step::Action action);
absl::StatusOr<Step::Action> ActionNamed(std::string_view name);

// "1, 2, 0.5"; empty text gives none.
absl::StatusOr<std::vector<double>> ParseWeights(const std::string& text);

// Describes the step on one printable line, such as "Drop head".
std::string Describe(const Step& step);

}  // namespace ckptscope
