#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "core/output/input_files.h"
#include "core/output/writer.h"
#include "core/warmstart/plan/mapping.h"
#include "core/warmstart/plan/rules.h"

namespace ckptscope {

// Drafts the export in the plan's form. `stem` is the prefix for the names of companion files.
// Fails if TensorFlow would reject the plan, or if the form cannot express it; the error then names
// the forms that can.
absl::StatusOr<Draft> DraftExport(const Mapping& mapping, const std::string& stem,
                                  const Work& work = {});

// Why the form cannot express the mapping, in words that follow its name. Empty if it can.
std::string ObstacleFor(const Mapping& mapping, const WarmStartForm& form);
std::vector<const WarmStartForm*> FormsThatExpress(const Mapping& mapping);

// Code is written at `to.path`, and only a checkpoint heeds the rest of `to`.
// Never overwrites an input.
absl::StatusOr<Saved> ExportWarmStart(const Mapping& mapping, const Destination& to,
                                      const Work& work = {});

// The checkpoints' and vocabularies' files.
InputFiles InputFilesOf(const Mapping& mapping);

}  // namespace ckptscope
