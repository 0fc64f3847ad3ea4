#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/model/names/name_matcher.h"
#include "core/model/names/other_formats.h"
#include "core/warmstart/plan/plan.h"
#include "core/warmstart/plan/prediction.h"

namespace ckptscope {

enum class Conflict : std::uint8_t { kNone, kMissing, kShape, kDType, kVocabulary, kUnreadable };

// How one item of the target is loaded.
struct Load {
  bool is_selected = false;
  size_t source = 0;
  std::optional<size_t> origin;  // The partner in that source, even if the item stays fresh.
  PairedBy evidence = PairedBy::kNameAndKey;
  Doubt doubt = Doubt::kNone;
  ConversionPtr conversion;       // Set if the source stores it in another layout.
  std::optional<double> derived;  // A counter's value, if it is computed from the origin.
  std::vector<size_t> parts;      // Indices into the item's graph names; empty if all load.

  VocabularyPtr vocabulary;
  size_t axis = 0;
  bool is_as_pasted = false;  // The vocabulary follows TensorFlow's rules, not ours.
  bool overlaps = false;
  bool casts = false;
  Fill fill;

  Conflict conflict = Conflict::kNone;  // Only if it is selected.
  std::string why;

  bool IsLoaded() const { return is_selected && conflict == Conflict::kNone; }
  bool IsAdapted() const { return vocabulary || overlaps || casts || derived || conversion; }
  bool FillsWithMean() const { return (vocabulary || overlaps) && fill.kind == Fill::Kind::kMean; }
  bool IsGuessed() const { return doubt == Doubt::kOnlyOrder; }
  // The items of the source that it draws on.
  std::vector<size_t> Origins() const;
};

struct RuleOutcome {
  int64_t reached = 0;  // How many target items the rule matches.
  absl::Status status;
};

// A plan resolved against its files. The preview and every export use the mapping, so they agree.
struct Mapping {
  Plan plan;
  Inputs inputs;
  std::vector<Load> loads;                          // For each item of the target.
  std::vector<RuleOutcome> outcomes;                // For each rule.
  std::vector<std::vector<Ambiguity>> ambiguities;  // For each source, what Auto-match has left.
  std::optional<Prediction> pasted;  // The prediction for the last pasted settings, if they parsed.

  const Side& target() const { return inputs.target(); }
  const Side& SourceOf(size_t item) const { return *inputs.sources[loads[item].source]; }
  // The item must have an origin.
  const Item& OriginOf(size_t item) const { return SourceOf(item)[loads[item].origin.value()]; }
  // The origin with the shape that it has in the target's layout.
  Item ConvertedOriginOf(size_t item) const;
  std::vector<size_t> LoadedItems() const;
  // How many of a loaded item's elements come from the source.
  int64_t LoadedElements(size_t item) const;
  // Returns the items that a rule to exclude `pattern` would match.
  absl::StatusOr<std::vector<size_t>> ItemsMatching(std::string_view pattern,
                                                    const Work& work) const;

  // Returns the first error that prevents every kind of export.
  absl::Status CheckExportable() const;

  // These read the files, and return the global step of the new run, the target and a source.
  int64_t NewStep() const;
  int64_t StepOfTarget() const;
  std::optional<int64_t> StepOfSource(size_t source) const;
};

// `inputs` has a source for each of the plan's. Fails only when cancelled.
absl::StatusOr<Mapping> Resolve(Plan plan, Inputs inputs, VocabularyCache& vocabularies,
                                const Work& work = {});

// Whether the item follows the plan's optimizer or global step setting, instead of selection rules.
inline bool IsOptimizerOrStep(const Item& item) {
  return item.IsOptimizerState() || item.IsGlobalStep();
}

}  // namespace ckptscope
