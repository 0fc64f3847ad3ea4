#include "core/labels/vocabulary.h"

#include <algorithm>
#include <array>
#include <bit>

#include <absl/hash/hash.h>
#include <absl/strings/ascii.h>
#include <fmt/format.h>
#include <hwy/contrib/sort/vqsort.h>

#include "core/base/large_arrays.h"
#include "core/base/scatter.h"
#include "core/base/text.h"
#include "core/labels/json_vocabulary.h"
#include "core/storage/storage.h"

namespace ckptscope {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kBlanks = " \t";

// Tokens sorted by hash, so that equal tokens are adjacent. Sorting takes less memory than a hash
// table, and stays fast when a hash table would outgrow the cache.
class HashOrder {
 public:
  // Lists that are to be merged need the same `most_lines`.
  HashOrder(const Tokens& tokens, size_t most_lines)
      : line_bits_(std::bit_width(most_lines)), entries_(LargeVector<uint64_t>(tokens.size())) {
    for (size_t line = 0; line < tokens.size(); ++line)
      entries_[line] = (absl::HashOf(tokens[line]) << line_bits_) | line;
    hwy::Sorter()(entries_.data(), entries_.size(), hwy::SortAscending());
  }

  size_t size() const { return entries_.size(); }
  uint64_t HashAt(size_t i) const { return entries_[i] >> line_bits_; }
  size_t LineAt(size_t i) const { return entries_[i] & ((uint64_t{1} << line_bits_) - 1); }

 private:
  uint64_t line_bits_;
  std::vector<uint64_t> entries_;
};

void PairByHash(const Tokens& old_tokens, const Tokens& new_tokens, std::span<int64_t> origins) {
  const size_t most = std::max(old_tokens.size(), new_tokens.size());
  const HashOrder old_order(old_tokens, most);
  const HashOrder new_order(new_tokens, most);
  ScatterWriter writer;
  size_t first = 0;
  for (size_t i = 0; i < new_order.size(); ++i) {
    const uint64_t hash = new_order.HashAt(i);
    const size_t line = new_order.LineAt(i);
    const auto has_hash = [&](size_t at) {
      return at < old_order.size() && old_order.HashAt(at) == hash;
    };
    while (first < old_order.size() && old_order.HashAt(first) < hash) ++first;
    size_t found = first;
    while (has_hash(found + 1) && old_tokens[old_order.LineAt(found)] != new_tokens[line]) ++found;
    if (has_hash(found)) writer.Store(origins[line], static_cast<int64_t>(old_order.LineAt(found)));
  }
}

std::vector<int64_t> FindOrigins(const Tokens& old_tokens, const Tokens& new_tokens) {
  std::vector<int64_t> origins = LargeVector(new_tokens.size(), VocabularyMap::kNewToken);
  PairByHash(old_tokens, new_tokens, origins);
  // Most tokens were paired by hash alone, so compare their text. The old tokens are scattered in
  // memory, so prefetch them in batches.
  std::array<std::string_view, 64> partners;
  for (size_t first = 0; first < origins.size(); first += partners.size()) {
    const size_t count = std::min(partners.size(), origins.size() - first);
    for (size_t i = 0; i < count; ++i) {
      partners[i] =
          origins[first + i] != VocabularyMap::kNewToken ? old_tokens[origins[first + i]] : "";
      __builtin_prefetch(partners[i].data());
    }
    for (size_t i = 0; i < count; ++i) {
      if (partners[i] != new_tokens[first + i]) origins[first + i] = VocabularyMap::kNewToken;
    }
  }
  return origins;
}

bool IsAscii(std::string_view token) {
  return std::ranges::all_of(token, [](char byte) { return absl::ascii_isascii(byte); });
}

std::optional<size_t> FirstLineThatIsNotUtf8(const Tokens& tokens) {
  for (size_t line = 0; line < tokens.size(); ++line) {
    if (!IsAscii(tokens[line]) && ValidUtf8(tokens[line]) != tokens[line]) return line;
  }
  return std::nullopt;
}

bool DropsMoreThanAscii(const VocabularyMap& map) {
  return std::ranges::any_of(map.dropped,
                             [&](int64_t row) { return !IsAscii(map.old_tokens[row]); });
}

// Whether most lines look like "word<TAB>count". A few special tokens may have no count.
bool HasCounts(const Tokens& tokens) {
  const auto counted = std::ranges::count_if(tokens.All(), [](std::string_view line) {
    const size_t gap = line.find_last_not_of("0123456789.-");
    return gap != std::string_view::npos && gap + 1 < line.size() && absl::ascii_isblank(line[gap]);
  });
  return 2 * counted > static_cast<int64_t>(tokens.size());
}

// Rejects mixed encodings and stray counts, which would make existing tokens look new.
absl::Status CheckComparable(const VocabularyMap& map, const fs::path& old_file,
                             const fs::path& new_file) {
  const std::optional<size_t> in_old = FirstLineThatIsNotUtf8(map.old_tokens);
  const std::optional<size_t> in_new = FirstLineThatIsNotUtf8(map.new_tokens);
  if (in_old.has_value() != in_new.has_value() && (map.kept == 0 || DropsMoreThanAscii(map))) {
    const size_t line = in_old ? *in_old : *in_new;
    return absl::InvalidArgumentError(fmt::format(
        "line {} of {} is not UTF-8, unlike {}: it is {}; save both in one encoding", line + 1,
        (in_old ? old_file : new_file).string(), (in_old ? new_file : old_file).string(),
        Quoted((in_old ? map.old_tokens : map.new_tokens)[line])));
  }
  const bool keeps_few =
      2 * map.kept < static_cast<int64_t>(std::min(map.old_tokens.size(), map.new_tokens.size()));
  if (map.kept > 0 && keeps_few && HasCounts(map.old_tokens) != HasCounts(map.new_tokens)) {
    const bool is_old = HasCounts(map.old_tokens);
    const Tokens& tokens = is_old ? map.old_tokens : map.new_tokens;
    return absl::InvalidArgumentError(
        fmt::format("most lines of {} end in a number, such as {}, so most rows would be lost. "
                    "Each line must hold one token and nothing else",
                    (is_old ? old_file : new_file).string(), Quoted(tokens[tokens.size() - 1])));
  }
  if (map.kept > 0) return absl::OkStatus();
  return absl::InvalidArgumentError(fmt::format(
      "{} and {} share no token, so every row would be lost: their first lines are {} and {}. Each "
      "line must hold one token and nothing else",
      old_file.string(), new_file.string(), Quoted(map.old_tokens[0]), Quoted(map.new_tokens[0])));
}

absl::StatusOr<Tokens> ReadTokenLines(const fs::path& path) {
  CKPT_ASSIGN_OR_RETURN(std::string text, ReadVocabularyBytes(path));
  text = DecodeTextFile(std::move(text));
  // Treat \r as a line end only if there is no \n. Otherwise a lone \r is part of a token.
  if (text.find('\n') == std::string::npos) std::ranges::replace(text, '\r', '\n');
  return SplitLines(std::move(text));
}

}  // namespace

VocabularyMap::VocabularyMap(Tokens old_vocabulary, Tokens new_vocabulary)
    : old_tokens(std::move(old_vocabulary)),
      new_tokens(std::move(new_vocabulary)),
      origins(FindOrigins(old_tokens, new_tokens)) {
  std::vector<bool> is_kept(old_tokens.size());
  size_t run_count = 0;
  for (size_t row = 0; row < origins.size(); ++row)
    run_count += row == 0 || origins[row] != origins[row - 1] + 1 ? 1 : 0;
  Moves runs;
  ReserveLarge(runs, run_count);
  for (int64_t row = 0; row < std::ssize(origins); ++row) {
    if (origins[row] == kNewToken) continue;
    AddMove(runs, {row, origins[row], 1});
    is_kept[origins[row]] = true;
    ++kept;
  }
  for (int64_t row = 0; row < std::ssize(old_tokens); ++row) {
    if (!is_kept[row]) dropped.push_back(row);
  }
  moves = std::make_shared<const Moves>(std::move(runs));
}

absl::StatusOr<std::string> ReadVocabularyBytes(const fs::path& path) {
  return ReadWholeFile(path, int64_t{2} << 30);
}

std::optional<std::pair<size_t, size_t>> FindRepeat(const Tokens& tokens) {
  const HashOrder order(tokens, tokens.size());
  std::optional<std::pair<size_t, size_t>> first;
  for (size_t i = 1, group = 0; i < order.size(); ++i) {
    if (order.HashAt(i) != order.HashAt(group)) group = i;
    for (size_t earlier = group; earlier < i; ++earlier) {
      const std::pair lines(order.LineAt(i), order.LineAt(earlier));
      if (tokens[lines.first] != tokens[lines.second]) continue;
      first = std::min(first.value_or(lines), lines);
      break;
    }
  }
  return first;
}

absl::StatusOr<Tokens> ReadCleanVocabulary(const fs::path& path) {
  if (path.extension() == ".json") {
    CKPT_ASSIGN_OR_RETURN(const Labels labels, ReadJsonVocabulary(path, INT64_MAX));
    Tokens tokens = labels.Tokens();
    if (!tokens.empty() && tokens.Find("") == tokens.size() && !FindRepeat(tokens)) return tokens;
    return absl::InvalidArgumentError(path.string() + " does not give each row a token of its own");
  }
  CKPT_ASSIGN_OR_RETURN(Tokens tokens, ReadTokenLines(path));
  while (!tokens.empty() && tokens.back().find_first_not_of(kBlanks) == std::string::npos)
    tokens.KeepFirst(tokens.size() - 1);
  // A token may end in a space, but if every token does, the spaces are padding.
  if (std::ranges::all_of(tokens.All(), [](std::string_view token) {
        return !token.empty() && kBlanks.find(token.back()) != std::string_view::npos;
      })) {
    Tokens bare;
    for (const std::string_view token : tokens.All())
      bare.Add(token.substr(0, token.find_last_not_of(kBlanks) + 1));
    tokens = std::move(bare);
  }

  const auto refuse = [&](const std::string& why) {
    return absl::InvalidArgumentError(fmt::format("{} {}", path.string(), why));
  };
  if (tokens.empty()) return refuse("holds no tokens");
  if (const size_t empty = tokens.Find(""); empty < tokens.size())
    return refuse(fmt::format("has no token on line {}", empty + 1));
  if (const auto repeat = FindRepeat(tokens)) {
    return refuse(fmt::format("has {} on lines {} and {}", Quoted(tokens[repeat->first]),
                              repeat->second + 1, repeat->first + 1));
  }
  return tokens;
}

std::string VocabularyText(const Tokens& tokens) {
  std::string text;
  for (const std::string_view token : tokens.All())
    text.append(token).append(token.ends_with('\r') ? "\r\n" : "\n");
  return text;
}

absl::StatusOr<VocabularyPtr> VocabularyCache::Map(const fs::path& old_file,
                                                   const fs::path& new_file) {
  const std::scoped_lock lock(mutex_);
  Entry& entry = entries_[{old_file, new_file}];
  if (std::string stamp = VersionOf(old_file) + ';' + VersionOf(new_file); stamp != entry.stamp) {
    CKPT_ASSIGN_OR_RETURN(Tokens old_tokens, ReadCleanVocabulary(old_file));
    CKPT_ASSIGN_OR_RETURN(Tokens new_tokens, ReadCleanVocabulary(new_file));
    auto map = std::make_shared<const VocabularyMap>(std::move(old_tokens), std::move(new_tokens));
    CKPT_RETURN_IF_ERROR(CheckComparable(*map, old_file, new_file));
    entry = {std::move(stamp), std::move(map)};
  }
  return entry.map;
}

}  // namespace ckptscope
