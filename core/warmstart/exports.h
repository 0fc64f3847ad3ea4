#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "core/warmstart/plan/mapping.h"

namespace ckptscope {

// What an export would write, before anything is written.
struct Draft {
  struct Companion {
    std::string name;
    VocabularyPtr vocabulary;
    bool is_old = false;
  };

  std::string code;                              // For every form but a checkpoint.
  std::vector<Companion> companions;             // Files that the code needs beside it.
  std::shared_ptr<const Checkpoint> checkpoint;  // Nothing of it is read until it is written.
  std::vector<std::string> notes;                // Sentences that the user should see.
};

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
std::vector<std::filesystem::path> InputFilesOf(const Mapping& mapping);

}  // namespace ckptscope
