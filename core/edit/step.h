#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "core/base/status.h"

namespace ckptscope {

// The variables that a step acts on. With no text, all that it can.
struct Subject {
  enum class By : std::uint8_t {
    kName,  // A variable or a scope, by whole parts: as the tree of variables has it, or else by
            // key.
    kKey,
    kPattern  // Found anywhere in a key or a variable's name.
  };

  std::string text;
  By by = By::kName;

  bool operator==(const Subject&) const = default;
};

// One edit, in terms that another checkpoint can be given too. Values stay text until the dtype
// that they are for is known.
struct Step {
  // Each with the fields that it reads beside `subject`.
  enum class Action : std::uint8_t {
    kStripOptimizer,
    kResetOptimizer,
    kUseAverages,
    kDrop,
    kKeep,
    kRename,            // value: the new name.
    kSet,               // value, cells.
    kSetStep,           // value. The tables' versions move with it.
    kInit,              // fill, seed.
    kReplaceNonFinite,  // value.
    kLoad,              // files: one array.
    kCast,              // value: the dtype.
    kResize,            // value: the new size; axis, fill, seed.
    kRemap,             // files: the old and the new vocabulary; axis, fill, seed.
    kJoin,              // interleaved. The subject is the pieces' name without its number.
    kSplit,             // value: how many pieces; interleaved.
    kPartition,         // value: how many slices; axis.
    kImport,            // files: one checkpoint, of which the subject is; value: the prefix.
    kAverage,           // files: the other saves; weights: theirs, and then this one's.
    kEvictSteps,        // value: steps to live.
    kEvictL2,           // value: the threshold.
    kEvictFrequency,    // value: the least frequency that is kept.
    kRepartition,       // value: how many partitions.
    kRepairTables,
  };

  Action action = Action::kStripOptimizer;
  Subject subject;
  std::string value;
  std::string cells;  // "2:5, 0"; empty for all.
  int axis = 0;       // Negative ones count from the last.
  std::string fill;   // As ParseFiller reads it.
  uint32_t seed = 0;
  bool interleaved = false;
  std::vector<std::filesystem::path> files;
  std::vector<double> weights;

  bool operator==(const Step&) const = default;
};

using Recipe = std::vector<Step>;

// As recipes have it: "strip_optimizer".
std::string_view ActionName(Step::Action action);
absl::StatusOr<Step::Action> ActionNamed(std::string_view name);

// "1, 2, 0.5"; empty text gives none.
absl::StatusOr<std::vector<double>> ParseWeights(const std::string& text);

// For people, on one printable line: "Drop head".
std::string Describe(const Step& step);

}  // namespace ckptscope
