#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "core/output/input_files.h"
#include "core/warmstart/plan/mapping.h"
#include "core/warmstart/plan/rules.h"

namespace ckptscope {

// In the plan's form. `stem` starts the names of companions. It refuses a plan that TensorFlow
// would, and one that the form cannot express, naming a form that can.
absl::StatusOr<Draft> DraftExport(const Mapping& mapping, const std::string& stem,
                                  const Work& work = {});

struct ExportTo {
  std::filesystem::path path;  // A file, or a checkpoint's prefix.
  bool may_replace_checkpoint = false;
  std::vector<std::filesystem::path> other_inputs;  // Beside those of the mapping.
};

// Returns the notes. No input is ever written.
absl::StatusOr<std::vector<std::string>> ExportWarmStart(const Mapping& mapping, const ExportTo& to,
                                                         const Work& work = {});

// The checkpoints' and vocabularies' files.
InputFiles InputFilesOf(const Mapping& mapping);

}  // namespace ckptscope
