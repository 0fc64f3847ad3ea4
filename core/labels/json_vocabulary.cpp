#include "core/labels/json_vocabulary.h"

#include <map>

#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include "core/base/status.h"
#include "core/base/text.h"
#include "core/storage/json_reader.h"

namespace ckptscope {
namespace {

class TokenCollector {
 public:
  void Visit(std::span<const std::string> path, const JsonValue& value) {
    if (path.empty()) is_list_ = std::holds_alternative<JsonArrayStart>(value);
    if (is_list_) return;
    const auto* number = std::get_if<int64_t>(&value);
    const auto* text = std::get_if<std::string_view>(&value);
    const bool is_in_vocab = path.size() > 2 && path[0] == "model" && path[1] == "vocab";
    if (number != nullptr && (path.size() == 1 || (is_in_vocab && path.size() == 3)))
      tokens_[*number] = path.back();
    // A Unigram model lists pairs of a token and its score, in order.
    if (text != nullptr && is_in_vocab && path.size() == 4) tokens_[listed_++] = *text;
    if (path.size() < 2 || path[0] != "added_tokens") return;
    if (path.size() == 2) added_ = {};
    if (number != nullptr && path.back() == "id") added_.first = *number;
    if (text != nullptr && path.back() == "content") added_.second = *text;
    if (added_.first && added_.second) tokens_[*added_.first] = *added_.second;
  }

  const std::map<int64_t, std::string>& tokens() const { return tokens_; }

 private:
  std::map<int64_t, std::string> tokens_;
  bool is_list_ = false;
  int64_t listed_ = 0;
  std::pair<std::optional<int64_t>, std::optional<std::string>> added_;
};

}  // namespace

absl::StatusOr<Labels> ReadJsonVocabulary(const std::filesystem::path& path, int64_t rows) {
  constexpr int64_t kLargestVocabulary = 256 << 20;
  constexpr int64_t kLargestId = 1 << 26;
  TokenCollector collector;
  CKPT_RETURN_IF_ERROR(ReadJsonFile(path, kLargestVocabulary,
                                    [&](std::span<const std::string> keys, const JsonValue& value) {
                                      collector.Visit(keys, value);
                                      return absl::OkStatus();
                                    }));
  Labels labels{.path = path, .titles = {"token"}};
  for (const auto& [row, token] : collector.tokens()) {
    if (row < 0 || row >= std::min(rows, kLargestId)) continue;
    while (std::ssize(labels.records) < row) labels.records.Add("");
    labels.records.Add(absl::StrReplaceAll(token, {{{"\0", 1}, "\\0"}}));
  }
  labels.count = std::ssize(labels.records);
  if (labels.count == 0) {
    return absl::InvalidArgumentError(fmt::format(
        "{} is neither a tokenizer nor a map from tokens to row numbers", path.string()));
  }
  if (const auto count = std::ssize(collector.tokens()); count != rows)
    labels.note = fmt::format("{} has {} for {}", path.filename().string(), Counted(count, "token"),
                              Counted(rows, "row"));
  return labels;
}

}  // namespace ckptscope
