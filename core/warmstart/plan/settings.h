#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/status.h"

namespace ckptscope {

enum class Api : std::uint8_t { kWarmStart, kSaver, kInitFromCheckpoint };

// Mirrors TensorFlow's VocabInfo.
struct VocabInfo {
  std::filesystem::path new_vocab;
  int64_t new_vocab_size = 0;
  int64_t num_oov_buckets = 0;
  std::filesystem::path old_vocab;
  int64_t old_vocab_size = -1;
  int64_t axis = 0;
  bool has_backup_initializer = false;
};

// The arguments that a program passes to TensorFlow for a warm start.
struct Settings {
  // The type of `vars_to_warm_start`, which decides which variables TensorFlow searches.
  enum class Spelling : std::uint8_t { kString, kList, kNone };

  struct PatternText {
    std::string text;
    std::vector<size_t> origins;  // The position of each byte in the parsed input.
  };

  Api api = Api::kWarmStart;
  Spelling spelling = Spelling::kString;
  std::vector<PatternText> patterns = {{".*"}};
  std::map<std::string, std::string> previous_names;  // From target key to source key.
  std::map<std::string, VocabInfo> vocabularies;
  std::map<std::string, std::string> assignment_map;  // From source to target.
  int64_t steps_to_live = 0;  // DeepRec evicts rows older than this; 0 evicts none.
};

// Whether `text` is Python or JSON, rather than bare patterns.
bool IsCode(std::string_view text);

// Parses pasted text: bare patterns; a string, list or map in Python or JSON; assignments; or a
// whole call. `api` applies if the text names no API, and relative paths start from `folder`.
// Errors carry a position.
absl::StatusOr<Settings> ParseSettings(std::string_view text, Api api,
                                       const std::filesystem::path& folder);

}  // namespace ckptscope
