#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/model/names/name_matcher.h"
#include "core/warmstart/plan/settings.h"

namespace ckptscope {

// The form that writes a ready checkpoint. Each format adds forms that write code.
constexpr std::string_view kCheckpointForm = "checkpoint";

// For the part of a variable that the source does not give.
struct Fill {
  enum class Kind : std::uint8_t { kZeros, kInitializer, kRandom };

  Kind kind = Kind::kZeros;
  double deviation = 0;

  bool operator==(const Fill&) const = default;
};

// One step of a plan. Names are the paths that the window shows, of a variable or a scope.
struct Rule {
  // The numbers are those of plan.proto.
  enum class Action : std::uint8_t {
    kAllWeights = 1,  // With the moving statistics, and nothing else.
    kEverything,      // All that does not follow the plan's `optimizer` or `global_step`.
    kOnlyFitting,     // Leaves fresh what would be in conflict.
    kTick,
    kUntick,
    kInclude,  // Weights and moving statistics that match a pattern.
    kExclude,
    kSettings,  // Exactly what TensorFlow would load.
    kRename,
    kRenamePattern,
    kVocabulary,
    kOverlap,
    kCast,
  };

  Action action = Action::kAllWeights;
  std::string subject;        // A name, a pattern or pasted text.
  size_t source = 0;          // Which of the plan's sources it takes from.
  bool names_source = false;  // A tick's name is the source's, not the target's.
  std::string new_name;       // A rename's: the target's name for `subject`.
  Fill fill;
  std::filesystem::path old_vocabulary;
  std::filesystem::path new_vocabulary;
  size_t axis = 0;
  // For pasted text: how to read it, and whether to go on where TensorFlow would refuse.
  Api api = Api::kWarmStart;
  std::filesystem::path folder;
  bool forgives_errors = false;

  // Whether it says what loads, rather than how.
  bool Selects() const { return action <= Action::kSettings; }
  // Whether it would mean something else with another source.
  bool NeedsSource() const;

  bool operator==(const Rule&) const = default;
};

struct Plan {
  enum class Carry : std::uint8_t { kFresh, kCarried, kAsPasted };

  std::vector<std::filesystem::path> sources;
  std::filesystem::path target;  // May be empty.
  std::vector<Rule> rules;       // A later one overrides an earlier.
  Carry optimizer = Carry::kFresh;
  Carry global_step = Carry::kFresh;
  int64_t steps_to_live = 0;        // If the new run evicts rows by age.
  std::string form = "warm-start";  // As --as and plan files spell it.
  PairBy pair_by = PairBy::kAuto;

  // Makes `settings` the last rule, and lets it decide about the optimizer and the step.
  void Paste(Rule settings);
  // A tick takes the place of the last rule if that ticked the same name.
  void AddRule(Rule rule);
  void RemoveRule(size_t number);
  // With the rules that take from it.
  void RemoveSource(size_t number);
  // The last rule that holds pasted text.
  std::optional<size_t> FindPasted() const;

  bool operator==(const Plan&) const = default;
};

// In a few words, for a list of rules.
std::string Describe(const Rule& rule);

}  // namespace ckptscope
