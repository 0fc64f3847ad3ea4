#pragma once

#include "core/warmstart/plan/rules.h"

namespace ckptscope {

// The forms that write TensorFlow code. Each Obstacle function returns why its form cannot express
// a mapping, or "" if it can.

// These forms work on a TF1 graph.
enum class Form : std::uint8_t { kWarmStart, kAssignmentMap, kSaver, kEstimator, kPatterns };

std::string ObstacleForGraphForm(const Mapping& mapping, Form form);
Draft DraftGraphForm(const Mapping& mapping, Form form, const std::string& stem);

std::string ObstacleForKeras(const Mapping& mapping);
absl::StatusOr<Draft> DraftKeras(const Mapping& mapping, const std::string& stem, const Work& work);

// The path by which TensorFlow opens a source.
std::string TensorFlowPathOf(const Side& source);

// Adds copies of the old and the new vocabulary to `draft`, unless it has them, and returns their
// file names.
std::pair<std::string, std::string> AddCompanions(const VocabularyPtr& vocabulary,
                                                  const std::string& stem, Draft& draft);

// Why code cannot read the values straight from the sources. Empty if it can.
std::string ObstacleInSource(const Mapping& mapping);

}  // namespace ckptscope
