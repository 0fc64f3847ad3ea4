#pragma once

#include "core/edit/revision.h"
#include "tests/support/files.h"

namespace ckptscope::test {

inline Subject Matching(std::string pattern) { return {std::move(pattern), Subject::By::kPattern}; }

absl::StatusOr<Revision> TryEditing(const fs::path& path, const Recipe& recipe);
inline Revision Edited(const fs::path& path, const Recipe& recipe) {
  return Must(TryEditing(path, recipe));
}

// Without the suffix that object-based checkpoints have.
std::vector<std::string> KeysOf(const Revision& revision);
// "1 2 3".
std::string TextOf(const Revision& revision, const std::string& key);
// Of its findings.
std::vector<std::string> KindsFoundIn(const Model& model);

// A .npy file. `header` is the inside of its dict.
std::string NpyBytes(const std::string& header, const std::string& values);

}  // namespace ckptscope::test
