#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/labels/vocabulary.h"
#include "core/warmstart/plan/settings.h"
#include "core/warmstart/plan/side.h"

namespace ckptscope {

// An error that TensorFlow would raise, or something that it would do silently.
struct Problem {
  // In the order in which TensorFlow reaches them.
  enum class Stage : std::uint8_t { kPattern, kGrouping, kVocabulary, kLookup, kUnused, kInit };

  std::string kind;  // For scripts, such as "missing".
  std::string message;
  Stage stage = Stage::kPattern;
  std::optional<size_t> item;      // An item of the target.
  std::optional<size_t> position;  // In the pasted text.
  // The variable does not match its source. A plan detects this itself, and may be able to fix it.
  bool is_mismatch = false;
};

struct Loading {
  std::string source_key;
  std::optional<size_t> origin;  // The item in the source, if there is one.
  std::vector<size_t> parts;     // Indexes into its graph names; empty if all load.
  VocabularyPtr vocabulary;
  size_t axis = 0;
  bool fails = false;
};

struct Prediction {
  Settings settings;
  std::map<size_t, Loading> selected;  // By item of the target.
  std::vector<Problem> errors;         // TensorFlow stops at the first.
  std::vector<Problem> warnings;

  void AddError(Problem problem) {
    if (problem.item) selected[*problem.item].fails = true;
    errors.push_back(std::move(problem));
  }
};

}  // namespace ckptscope
