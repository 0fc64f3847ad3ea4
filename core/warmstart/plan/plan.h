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

// How to fill the part of a variable that the source does not provide.
struct Fill {
  enum class Kind : std::uint8_t { kZeros, kInitializer, kRandom, kMean };

  Kind kind = Kind::kZeros;
  double deviation = 0;

  bool operator==(const Fill&) const = default;
};

// One step of a plan. Names are the paths that the window shows, of a variable or a scope.
struct Rule {
  // The numbers are those of plan.proto.
  enum class Action : std::uint8_t {
    kAllWeights = 1,  // Weights and moving statistics only.
    kEverything,      // All but what the plan's `optimizer` and `global_step` control.
    kOnlyFitting,     // Leaves conflicting variables fresh.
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
    // The rest need version 2 of the plan.
    kLink,  // Pairs a scope or a variable of the source with `new_name`, in any layout, and loads
            // it.
    kAutoMatch,     // Pairs what the other rules leave. What still has no partner stays fresh.
    kAccept,        // Takes the guessed pairs in a scope as checked.
    kAfterFlatten,  // The dense layer follows a flatten of `axis` channels.
  };

  Action action = Action::kAllWeights;
  std::string subject;        // A name, a pattern or pasted text.
  size_t source = 0;          // The index of its source in the plan.
  bool names_source = false;  // For a tick: `subject` is a name in the source.
  std::string new_name;       // For a rename or a link: the target's name for `subject`.
  Fill fill;
  std::filesystem::path old_vocabulary;
  std::filesystem::path new_vocabulary;
  size_t axis = 0;
  // For pasted text: how to read it, and whether to continue where TensorFlow would fail.
  Api api = Api::kWarmStart;
  std::filesystem::path folder;
  bool forgives_errors = false;
  // For a tick in the target: further names besides `subject`.
  std::vector<std::string> more_subjects;

  // Whether the rule chooses what to load, rather than how to load it.
  bool Selects() const { return action <= Action::kSettings || action == Action::kLink; }
  // Whether the rule's meaning depends on its source.
  bool NeedsSource() const;

  bool operator==(const Rule&) const = default;
};

struct Plan {
  enum class Carry : std::uint8_t { kFresh, kCarried, kAsPasted };

  std::vector<std::filesystem::path> sources;
  std::filesystem::path target;  // May be empty.
  std::vector<Rule> rules;       // A later rule overrides an earlier rule.
  Carry optimizer = Carry::kFresh;
  Carry global_step = Carry::kFresh;
  int64_t steps_to_live = 0;        // Set if the new run evicts rows by age.
  std::string form = "warm-start";  // As --as and plan files spell it.
  PairBy pair_by = PairBy::kAuto;

  // Makes `settings` the last rule, and lets it decide whether the optimizer and the global step
  // are loaded.
  void Paste(Rule settings);
  // A tick or untick replaces the last rule if that rule ticks or unticks the same name. A link, a
  // vocabulary or an overlap replaces an earlier one for the same place.
  void AddRule(Rule rule);
  void RemoveRule(size_t number);
  // Also removes the rules that depend on the source.
  void RemoveSource(size_t number);
  // The checkpoints and the files that it reads. Some may be empty.
  std::vector<std::filesystem::path> Paths() const;
  bool Has(Rule::Action action) const;
  // Whether a rule may pair layers by their order.
  bool Guesses() const { return Has(Rule::Action::kAutoMatch) || Has(Rule::Action::kLink); }
  // The last rule that holds pasted text.
  std::optional<size_t> FindPasted() const;

  bool operator==(const Plan&) const = default;
};

// Describes the rule in a few words, for a list of rules.
std::string Describe(const Rule& rule);

}  // namespace ckptscope
