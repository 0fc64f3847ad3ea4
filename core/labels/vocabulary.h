#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/text_list.h"
#include "core/tensor/moves.h"

namespace ckptscope {

using Tokens = TextList;

// Maps each token of a new vocabulary to its row in the old vocabulary.
struct VocabularyMap {
  static constexpr int64_t kNewToken = -1;

  VocabularyMap(Tokens old_vocabulary, Tokens new_vocabulary);

  Tokens old_tokens;
  Tokens new_tokens;
  std::vector<int64_t> origins;  // The old row of each new token, or kNewToken.
  std::vector<int64_t> dropped;  // The old rows whose tokens were removed.
  int64_t kept = 0;
  std::shared_ptr<const Moves> moves;
};

using VocabularyPtr = std::shared_ptr<const VocabularyMap>;

absl::StatusOr<std::string> ReadVocabularyBytes(const std::filesystem::path& path);

// Returns the first line that repeats an earlier line, followed by that earlier line.
std::optional<std::pair<size_t, size_t>> FindRepeat(const Tokens& tokens);

// Reads one token from each line, or a vocab.json or a tokenizer.json. Accepts a byte-order mark,
// UTF-16 and any line ends. An empty line between tokens or a repeated token is an error, because
// either makes row numbers ambiguous.
absl::StatusOr<Tokens> ReadCleanVocabulary(const std::filesystem::path& path);

// Returns file contents from which TensorFlow reads exactly these tokens.
std::string VocabularyText(const Tokens& tokens);

// Builds a VocabularyMap from two files, and fails if they share no token. Each result is cached
// until one of its files changes. Thread-safe.
class VocabularyCache {
 public:
  absl::StatusOr<VocabularyPtr> Map(const std::filesystem::path& old_file,
                                    const std::filesystem::path& new_file);

 private:
  struct Entry {
    std::string stamp;
    VocabularyPtr map;
  };

  std::mutex mutex_;
  std::map<std::pair<std::string, std::string>, Entry> entries_;
};

}  // namespace ckptscope
