#include "core/edit/vocabulary.h"

#include <algorithm>

#include <absl/container/flat_hash_map.h>
#include <fmt/format.h>

#include "core/base/file.h"
#include "core/base/text.h"

namespace ckptscope {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kBlanks = " \t";

std::string StampOf(const fs::path& path) {
  std::error_code ignored;
  return fmt::format("{} {};", fs::last_write_time(path, ignored).time_since_epoch().count(),
                     fs::file_size(path, ignored));
}

}  // namespace

VocabularyMap::VocabularyMap(Tokens old_vocabulary, Tokens new_vocabulary)
    : old_tokens(std::move(old_vocabulary)), new_tokens(std::move(new_vocabulary)) {
  absl::flat_hash_map<std::string_view, int64_t> old_rows;
  for (int64_t row = 0; row < std::ssize(old_tokens); ++row) old_rows.emplace(old_tokens[row], row);
  std::vector<bool> is_kept(old_tokens.size());
  Moves runs;
  for (const std::string& token : new_tokens) {
    const auto found = old_rows.find(token);
    if (found != old_rows.end()) {
      AddMove(runs, {std::ssize(origins), found->second, 1});
      is_kept[found->second] = true;
      ++kept;
    }
    origins.push_back(found != old_rows.end() ? found->second : kNewToken);
  }
  for (int64_t row = 0; row < std::ssize(old_tokens); ++row) {
    if (!is_kept[row]) dropped.push_back(row);
  }
  moves = std::make_shared<const Moves>(std::move(runs));
}

absl::StatusOr<std::string> ReadVocabularyBytes(const fs::path& path) {
  return ReadWholeFile(path, int64_t{2} << 30);
}

Tokens SplitLines(std::string_view bytes) {
  Tokens lines;
  while (!bytes.empty()) {
    const std::string_view line = bytes.substr(0, bytes.find('\n'));
    lines.emplace_back(line.substr(0, line.size() - (line.ends_with('\r') ? 1 : 0)));
    bytes.remove_prefix(std::min(bytes.size(), line.size() + 1));
  }
  return lines;
}

std::optional<std::pair<size_t, size_t>> FindRepeat(const Tokens& tokens) {
  absl::flat_hash_map<std::string_view, size_t> lines;
  for (size_t i = 0; i < tokens.size(); ++i) {
    if (const auto [first, is_new] = lines.emplace(tokens[i], i); !is_new)
      return std::pair(i, first->second);
  }
  return std::nullopt;
}

absl::StatusOr<Tokens> ReadCleanVocabulary(const fs::path& path) {
  CKPT_ASSIGN_OR_RETURN(const std::string bytes, ReadVocabularyBytes(path));
  std::string text = DecodeTextFile(bytes);
  // In a file with other line ends, a lone \r is part of a token.
  if (text.find('\n') == std::string::npos) std::ranges::replace(text, '\r', '\n');
  Tokens tokens = SplitLines(text);
  while (!tokens.empty() && tokens.back().find_first_not_of(kBlanks) == std::string::npos)
    tokens.pop_back();
  // A token may end in a space, but when all do, it is padding.
  if (std::ranges::all_of(tokens, [](const std::string& token) {
        return !token.empty() && kBlanks.find(token.back()) != std::string_view::npos;
      })) {
    for (std::string& token : tokens) token.resize(token.find_last_not_of(kBlanks) + 1);
  }

  const auto refuse = [&](const std::string& why) {
    return absl::InvalidArgumentError(fmt::format("{} {}", path.string(), why));
  };
  if (tokens.empty()) return refuse("holds no tokens");
  if (const auto empty = std::ranges::find(tokens, ""); empty != tokens.end())
    return refuse(fmt::format("has no token on line {}", empty - tokens.begin() + 1));
  if (const auto repeat = FindRepeat(tokens)) {
    return refuse(fmt::format("has {} on lines {} and {}", Quoted(tokens[repeat->first]),
                              repeat->second + 1, repeat->first + 1));
  }
  return tokens;
}

std::string VocabularyText(const Tokens& tokens) {
  std::string text;
  for (const std::string& token : tokens)
    text.append(token).append(token.ends_with('\r') ? "\r\n" : "\n");
  return text;
}

absl::StatusOr<VocabularyPtr> VocabularyCache::Map(const fs::path& old_file,
                                                   const fs::path& new_file) {
  const std::scoped_lock lock(mutex_);
  Entry& entry = entries_[{old_file, new_file}];
  if (std::string stamp = StampOf(old_file) + StampOf(new_file); stamp != entry.stamp) {
    CKPT_ASSIGN_OR_RETURN(Tokens old_tokens, ReadCleanVocabulary(old_file));
    CKPT_ASSIGN_OR_RETURN(Tokens new_tokens, ReadCleanVocabulary(new_file));
    entry = {std::move(stamp),
             std::make_shared<const VocabularyMap>(std::move(old_tokens), std::move(new_tokens))};
  }
  return entry.map;
}

}  // namespace ckptscope
