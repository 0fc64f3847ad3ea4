// Predicts what TensorFlow does with a VocabInfo. Like TensorFlow, it reads the files as raw bytes.

#include <algorithm>

#include <fmt/format.h>

#include "core/base/text.h"
#include "core/formats/tensorflow/warmstart/predictors.h"

namespace ckptscope {
namespace {

using Stage = Problem::Stage;

class VocabularyChecker {
 public:
  VocabularyChecker(Forecast& forecast, size_t item, const VocabInfo& info)
      : forecast_(forecast), item_(item), variable_(forecast.target[item]), info_(info) {}

  void Check() {
    if (!CheckArguments()) return;
    const Item* origin = forecast_.FindOrigin(item_, Stage::kInit);
    std::optional<Tokens> new_tokens = Read(info_.new_vocab, info_.new_vocab_size, true);
    std::optional<Tokens> old_tokens =
        Read(info_.old_vocab, info_.axis == 0 ? info_.old_vocab_size : -1, false);
    if (origin == nullptr || !new_tokens || !old_tokens) return;
    // TensorFlow silently drops the tokens that the variable has no room for.
    new_tokens->KeepFirst(variable_.shape[info_.axis]);
    const auto map =
        std::make_shared<const VocabularyMap>(*std::move(old_tokens), *std::move(new_tokens));
    CheckRepeats(*map);
    CheckOrigin(*origin, *map);
    if (map->kept == 0) {
      Warn("vocabulary_bytes",
           fmt::format("{} and {} share no token, so TensorFlow silently loads no row. Their first "
                       "lines are {} and {}.",
                       info_.old_vocab.string(), info_.new_vocab.string(),
                       Quoted(map->old_tokens[0]),
                       Quoted(map->new_tokens.empty() ? "" : map->new_tokens[0])));
    }
    Loading& loading = forecast_.result.selected[item_];
    loading.vocabulary = map;
    loading.axis = info_.axis;
    if (info_.has_backup_initializer)
      Warn("guess",
           "New rows are shown, and exported, as zeros: a backup_initializer is not run here.");
  }

 private:
  bool CheckArguments() {
    const auto require = [&](bool holds, const char* kind, std::string_view what) {
      if (!holds) Fail(kind, Stage::kVocabulary, what);
      return holds;
    };
    const auto names = forecast_.target.GraphNamesOf(item_);
    const int64_t entries = info_.new_vocab_size + info_.num_oov_buckets;
    return require(forecast_.settings.api == Api::kWarmStart, "vocab",
                   "a Saver takes no vocabulary") &&
           require(info_.axis == 0 || info_.axis == 1, "vocab", "its axis must be 0 or 1") &&
           require(info_.new_vocab_size > 0 && info_.num_oov_buckets >= 0, "vocab",
                   "new_vocab_size must be above 0, and num_oov_buckets must not be negative") &&
           require(variable_.shape.size() == 2, "shape", "TensorFlow remaps only matrices") &&
           require(variable_.dtype == DType::kFloat32, "dtype", "TensorFlow remaps only float32") &&
           require(!names.front().part || names.front().part->at(1).length == variable_.shape[1],
                   "shape", "TensorFlow cannot remap a variable that is partitioned by columns") &&
           require(info_.axis == 0 ? variable_.shape[0] <= entries : variable_.shape[1] == entries,
                   "shape",
                   fmt::format("it is {}, but new_vocab_size and num_oov_buckets add up to {}",
                               FormatShape(variable_.shape), entries));
  }

  // Reads the first `size` lines, or all lines if `size` is -1.
  std::optional<Tokens> Read(const std::filesystem::path& path, int64_t size, bool checks_all) {
    const auto fail = [&](const std::string& why) {
      Fail("vocab", Stage::kInit, why);
      return std::nullopt;
    };
    const absl::StatusOr<std::string> bytes = ReadVocabularyBytes(path);
    if (!bytes.ok()) return fail(MessageOf(bytes.status()));
    Tokens lines = SplitLines(*bytes);
    if (size == -1) size = std::ssize(lines);
    const auto empty = static_cast<int64_t>(lines.Find(""));
    if (empty < std::ssize(lines) && (checks_all || empty < size))
      return fail(fmt::format("line {} of {} is empty", empty + 1, path.string()));
    if (size <= 0 || size > std::ssize(lines))
      return fail(fmt::format("{} has {}, but its size is given as {}", path.string(),
                              Counted(std::ssize(lines), "line"), size));
    if (DecodeTextFile(*bytes) != *bytes) {
      Warn("vocabulary_bytes",
           fmt::format(
               "{} starts with a byte-order mark, which TensorFlow reads as part of the first "
               "token. That token's row is silently lost unless the other file has one too.",
               path.string()));
    }
    lines.KeepFirst(size);
    return lines;
  }

  void CheckRepeats(const VocabularyMap& map) {
    if (const auto repeat = FindRepeat(map.old_tokens)) {
      Fail("vocab", Stage::kInit,
           fmt::format("{} has {} twice", info_.old_vocab.string(),
                       Quoted(map.old_tokens[repeat->first])));
    }
    // Each partition is remapped by itself.
    for (const GraphName& name : forecast_.target.GraphNamesOf(item_)) {
      const Extent extent = name.part.value_or(WholeBox(variable_.shape))[info_.axis];
      std::vector<bool> is_taken(map.old_tokens.size());
      for (int64_t i = extent.start; i < std::min(extent.end(), std::ssize(map.origins)); ++i) {
        if (map.origins[i] == VocabularyMap::kNewToken) continue;
        if (is_taken[map.origins[i]]) {
          Fail("vocab", Stage::kInit,
               fmt::format("{} has {} twice", info_.new_vocab.string(), Quoted(map.new_tokens[i])));
          return;
        }
        is_taken[map.origins[i]] = true;
      }
    }
  }

  void CheckOrigin(const Item& origin, const VocabularyMap& map) {
    const std::string is = fmt::format("{} in the source is {} {}", Quoted(origin.key),
                                       DTypeName(origin.dtype), FormatShape(origin.shape));
    if (origin.dtype != DType::kFloat32) {
      Fail("dtype", Stage::kInit, is);
    } else if (origin.shape.size() != 2 || origin.table != nullptr ||
               (info_.axis == 0 ? origin.shape[1] != variable_.shape[1]
                                : origin.shape[0] < variable_.shape[0])) {
      Fail("shape", Stage::kInit, is);
    } else if (std::ranges::any_of(map.origins,
                                   [&](int64_t row) { return row >= origin.shape[info_.axis]; })) {
      // For columns, TensorFlow raises no error but loads arbitrary values, so report an error
      // anyway.
      Fail("vocab", Stage::kInit,
           fmt::format("{}, too small for {}", is, info_.old_vocab.string()));
    }
  }

  void Fail(const char* kind, Stage stage, std::string_view why) {
    forecast_.result.AddError(
        {kind, fmt::format("The vocabulary of {} fails: {}.", Quoted(variable_.key), why), stage,
         item_});
  }

  void Warn(std::string kind, std::string message) {
    forecast_.result.warnings.push_back({std::move(kind), std::move(message)});
  }

  Forecast& forecast_;
  size_t item_;
  const Item& variable_;
  const VocabInfo& info_;
};

}  // namespace

void PredictVocabulary(Forecast& forecast, size_t item, const VocabInfo& info) {
  VocabularyChecker(forecast, item, info).Check();
}

}  // namespace ckptscope
