#pragma once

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
  std::string values_name;  // If there is code too, the file beside it that gets `checkpoint`.
  std::vector<std::string> notes;  // Sentences that the user should see.
};

// One way to export a warm start.
struct WarmStartForm {
  std::string_view name;  // As --as spells it.
  std::string_view summary;
  std::string_view file_title;
  std::string_view suffix;  // Without the dot. Empty if the target's format decides.
  // Why it cannot express the mapping, in words that follow its name. Empty if it can.
  std::string (*obstacle)(const Mapping&) = nullptr;
  // `stem` starts the names of the files that the code needs beside it.
  absl::StatusOr<Draft> (*draft)(const Mapping&, const std::string& stem, const Work&) = nullptr;
};

// How the programs of one framework load a checkpoint.
struct WarmStartRules {
  // Only TensorFlow has the first two, and `usual_form`.
  ProgramNames (*name_variables)(const Inventory&) = nullptr;
  // What the framework would do with a user's own settings. Fails only when cancelled.
  absl::StatusOr<Prediction> (*predict)(const Settings&, const Side& source, const Side& target,
                                        const Work&) = nullptr;
  std::span<const WarmStartForm> forms;
  // The form that such a target usually needs. Empty if any will do.
  std::string_view (*usual_form)(const Side& target) = nullptr;
};

// Those of every format, and then the checkpoint form.
std::vector<const WarmStartForm*> AllForms();
absl::StatusOr<const WarmStartForm*> FormNamed(std::string_view name);

}  // namespace ckptscope
