#pragma once

#include "core/warmstart/exports.h"

namespace ckptscope {

// The parts of DraftExport. Each form says why it cannot express a mapping, in words that follow
// its name, or nothing if it can.

std::string ObstacleForGraphForm(const Mapping& mapping, Form form);
Draft DraftGraphForm(const Mapping& mapping, const std::string& stem);

std::string ObstacleForKeras(const Mapping& mapping);
Draft DraftKeras(const Mapping& mapping, const std::string& stem);

std::string ObstacleForCheckpoint(const Mapping& mapping);
absl::StatusOr<Draft> DraftCheckpoint(const Mapping& mapping, const Work& work);

// The path by which TensorFlow opens a source.
std::string TensorFlowPathOf(const Side& source);

// The names of the old and the new vocabulary's copies, which this adds to `draft` once.
std::pair<std::string, std::string> AddCompanions(const VocabularyPtr& vocabulary,
                                                  const std::string& stem, Draft& draft);

// A module's docstring: what it loads, and then `usage`.
std::string ModuleHeading(const Mapping& mapping, std::string_view usage);

}  // namespace ckptscope
