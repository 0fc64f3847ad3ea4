#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/model/names/name_matcher.h"
#include "core/warmstart/plan/plan.h"
#include "core/warmstart/plan/prediction.h"

namespace ckptscope {

enum class Conflict : std::uint8_t { kNone, kMissing, kShape, kDType, kVocabulary, kUnreadable };

// What becomes of one item of the target.
struct Load {
  bool is_selected = false;
  size_t source = 0;
  std::optional<size_t> origin;  // Its partner in that source, also if it stays fresh.
  PairedBy evidence = PairedBy::kNameAndKey;
  Doubt doubt = Doubt::kNone;
  std::optional<double> derived;  // A counter's value, if it is worked out from its origin.
  std::vector<size_t> parts;      // Among its graph names; empty if all load.

  VocabularyPtr vocabulary;
  size_t axis = 0;
  bool is_as_pasted = false;  // The vocabulary follows TensorFlow's rules, not ours.
  bool overlaps = false;
  bool casts = false;
  Fill fill;

  Conflict conflict = Conflict::kNone;  // Only if it is selected.
  std::string why;

  bool IsLoaded() const { return is_selected && conflict == Conflict::kNone; }
  bool IsAdapted() const { return vocabulary || overlaps || casts || derived; }
};

struct RuleOutcome {
  int64_t reached = 0;  // Items of the target.
  absl::Status status;
};

// A plan, resolved against its files. The preview and every export read this, so they agree.
struct Mapping {
  Plan plan;
  Inputs inputs;
  std::vector<Load> loads;            // For each item of the target.
  std::vector<RuleOutcome> outcomes;  // For each rule.
  std::optional<Prediction> pasted;   // Of the last pasted settings, if they could be read.

  const Side& target() const { return inputs.target(); }
  const Side& SourceOf(size_t item) const { return *inputs.sources[loads[item].source]; }
  // The item must have an origin.
  const Item& OriginOf(size_t item) const { return SourceOf(item)[loads[item].origin.value()]; }
  std::vector<size_t> LoadedItems() const;
  // How many of a loaded item's elements come from the source.
  int64_t LoadedElements(size_t item) const;
  // Those that a rule to exclude `pattern` would reach.
  absl::StatusOr<std::vector<size_t>> ItemsMatching(std::string_view pattern,
                                                    const Work& work) const;

  // The first thing that stands in the way of any export.
  absl::Status CheckSound() const;

  // These read the files. Where the new run will count on from, and where the others had come to.
  int64_t NewStep() const;
  int64_t StepOfTarget() const;
  std::optional<int64_t> StepOfSource(size_t source) const;
};

// `inputs` has a source for each of the plan's. Fails only when cancelled.
absl::StatusOr<Mapping> Resolve(Plan plan, Inputs inputs, VocabularyCache& vocabularies,
                                const Work& work = {});

// Whether it follows the plan's choice for the optimizer or the step, rather than ticks.
inline bool IsFollower(const Item& item) { return item.IsOptimizerState() || item.IsGlobalStep(); }

}  // namespace ckptscope
