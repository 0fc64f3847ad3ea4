#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/text_list.h"
#include "core/edit/computed/rearranged.h"
#include "core/tensor/moves.h"

namespace ckptscope {

using Tokens = TextList;

// Where each token of a new vocabulary stood in the old one.
struct VocabularyMap {
  static constexpr int64_t kNewToken = -1;

  VocabularyMap(Tokens old_vocabulary, Tokens new_vocabulary);

  Tokens old_tokens;
  Tokens new_tokens;
  std::vector<int64_t> origins;  // For each new token.
  std::vector<int64_t> dropped;  // Old tokens that are gone.
  int64_t kept = 0;
  std::shared_ptr<const Moves> moves;
};

using VocabularyPtr = std::shared_ptr<const VocabularyMap>;

absl::StatusOr<std::string> ReadVocabularyBytes(const std::filesystem::path& path);

// The first line that repeats an earlier one, and that one.
std::optional<std::pair<size_t, size_t>> FindRepeat(const Tokens& tokens);

// However the file was saved. An empty line within it, or a repeated token, is an error: either
// would leave a row's number in doubt.
absl::StatusOr<Tokens> ReadCleanVocabulary(const std::filesystem::path& path);

// A file from which TensorFlow reads exactly these.
std::string VocabularyText(const Tokens& tokens);

// Maps pairs of files, and refuses two that share no token. It remembers each result until one of
// its files changes. Safe to share between threads.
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
