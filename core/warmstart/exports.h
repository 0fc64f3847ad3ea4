#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "core/output/input_files.h"
#include "core/warmstart/plan/mapping.h"
#include "core/warmstart/plan/rules.h"

namespace ckptscope {

// Drafts the export in the plan's form. `stem` is the prefix for the names of companion files.
// Fails if TensorFlow would reject the plan, or if the form cannot express it; the error then names
// the forms that can.
absl::StatusOr<Draft> DraftExport(const Mapping& mapping, const std::string& stem,
                                  const Work& work = {});

struct ExportTo {
  std::filesystem::path path;  // A file, or a checkpoint's prefix.
  bool may_replace_checkpoint = false;
  std::vector<std::filesystem::path> other_inputs;  // In addition to the mapping's inputs.
};

// Returns the notes. Never overwrites an input.
absl::StatusOr<std::vector<std::string>> ExportWarmStart(const Mapping& mapping, const ExportTo& to,
                                                         const Work& work = {});

// The checkpoints' and vocabularies' files.
InputFiles InputFilesOf(const Mapping& mapping);

}  // namespace ckptscope
