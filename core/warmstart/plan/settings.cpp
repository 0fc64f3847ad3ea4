#include "core/warmstart/plan/settings.h"

#include <algorithm>
#include <numeric>
#include <span>
#include <utility>

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/base/patterns/pattern.h"
#include "core/base/text.h"
#include "core/warmstart/plan/python_literal.h"

namespace ckptscope {
namespace {

using Kind = Literal::Kind;
using Names = std::vector<std::string_view>;

const Names kFields = {"api",          "vars_to_warm_start",     "var_name_to_prev_var_name",
                       "vocab",        "var_name_to_vocab_info", "assignment_map",
                       "steps_to_live"};
// Fields that are accepted but ignored. The caller already knows which files to use.
const Names kOtherFields = {
    "name", "source", "target", "expect", "detail", "ckpt_to_initialize_from", "ckpt_dir_or_file"};

bool IsAmong(std::string_view name, const Names& names) {
  return std::ranges::count(names, name) > 0;
}

Names ParametersOf(const Literal& call) {
  if (call.kind != Kind::kCall) return {};
  if (call.text == "WarmStartSettings" || call.text == "warm_start") {
    return {"ckpt_to_initialize_from", "vars_to_warm_start", "var_name_to_vocab_info",
            "var_name_to_prev_var_name"};
  }
  if (call.text == "init_from_checkpoint") return {"ckpt_dir_or_file", "assignment_map"};
  if (call.text != "VocabInfo") return {};
  return {"new_vocab", "new_vocab_size", "num_oov_buckets",
          "old_vocab", "old_vocab_size", "backup_initializer",
          "axis"};
}

std::string_view LabelOf(const Literal& parent, size_t item) {
  const Names parameters = ParametersOf(parent);
  const std::string& label = parent.items[item].label;
  return label.empty() && item < parameters.size() ? parameters[item] : label;
}

// One line is treated as a string, and several lines as a list.
void ReadBarePatterns(std::string_view text, Settings& settings) {
  settings.patterns.clear();
  for (absl::string_view line : absl::StrSplit(absl::string_view(text.data(), text.size()), '\n')) {
    line = absl::StripAsciiWhitespace(line);
    if (line.empty() || line.substr(0, 3) == "```") continue;
    std::vector<size_t> origins(line.size());
    std::iota(origins.begin(), origins.end(), line.data() - text.data());
    settings.patterns.push_back({std::string(line), std::move(origins)});
  }
  if (settings.patterns.size() != 1) settings.spelling = Settings::Spelling::kList;
}

class Reader {
 public:
  Reader(std::span<const Literal> statements, std::filesystem::path folder, Settings& settings)
      : statements_(statements), folder_(std::move(folder)), settings_(settings) {}

  absl::Status Read() && {
    for (size_t i = 1; i < statements_.size(); ++i) {
      if (statements_[i].kind == Kind::kString && statements_[i].label.empty() &&
          statements_[i - 1].kind == Kind::kString)
        Fail(statements_[i],
             "strings without brackets are a tuple, which TensorFlow refuses; write a list");
    }
    bool has_fields = false;
    bool has_call = false;
    for (const Literal& statement : statements_) {
      if (NeedsRunning(statement))
        Fail(
            statement,
            fmt::format("nothing is evaluated here, so {} cannot be followed; write out the result",
                        Quoted(statement.text)));
      if (statement.kind == Kind::kCall && HoldsFields(statement) && std::exchange(has_call, true))
        Fail(statement, "this is a second call; paste one at a time");
      if (IsAmong(statement.label, kFields)) {
        ReadField(statement.label, statement);
      } else if (HoldsFields(statement)) {
        for (size_t i = 0; i < statement.items.size(); ++i)
          ReadField(LabelOf(statement, i), statement.items[i]);
      } else {
        continue;
      }
      has_fields = true;
    }
    if (!has_fields && !statements_.empty()) {
      const Literal& last = statements_.back();
      ReadField(last.kind == Kind::kDict ? "assignment_map" : "vars_to_warm_start", last);
    }
    return error_;
  }

 private:
  // Whether the statement could change the settings when run. Other unknown statements are ignored.
  static bool NeedsRunning(const Literal& statement) {
    if (statement.kind == Kind::kName)
      return IsAmong(statement.text, {"if", "else", "for", "while", "and", "or", "del"});
    return statement.kind == Kind::kCall &&
           IsAmong(statement.text,
                   {"append", "extend", "insert", "remove", "pop", "update", "if", "or", "and"});
  }

  static bool HoldsFields(const Literal& value) {
    if (value.kind == Kind::kCall) return value.text != "VocabInfo" && !ParametersOf(value).empty();
    return value.kind == Kind::kDict &&
           (value.items.empty() || std::ranges::any_of(value.items, [](const Literal& item) {
              return IsAmong(item.label, kFields) || item.kind == Kind::kList;
            }));
  }

  void ReadField(std::string_view name, const Literal& written) {
    const Literal& value = Resolved(written);
    if (name == "vars_to_warm_start") {
      ReadPatterns(value);
    } else if (value.IsNone() || IsAmong(name, kOtherFields)) {
      return;
    } else if (name == "api") {
      ReadApi(value);
    } else if (name == "steps_to_live") {
      settings_.steps_to_live = IntegerOf(value);
    } else if (name == "var_name_to_prev_var_name") {
      for (const Literal& item : ItemsOfDict(value))
        settings_.previous_names[item.label] = StringOf(item);
    } else if (name == "assignment_map") {
      settings_.api = Api::kInitFromCheckpoint;
      for (const Literal& item : ItemsOfDict(value))
        settings_.assignment_map[item.label] = StringOf(item);
    } else if (IsAmong(name, kFields)) {
      for (const Literal& item : ItemsOfDict(value)) ReadVocabulary(item.label, Resolved(item));
    } else {
      Fail(written, fmt::format("{} is not a setting; the settings are {}", Quoted(name),
                                fmt::join(kFields, ", ")));
    }
  }

  void ReadApi(const Literal& value) {
    const Names apis = {"warm_start", "saver", "init_from_checkpoint"};
    const auto found = std::ranges::find(apis, StringOf(value));
    if (found == apis.end()) {
      Fail(value, fmt::format("\"api\" is one of {}", fmt::join(apis, ", ")));
    } else {
      settings_.api = static_cast<Api>(found - apis.begin());
    }
  }

  void ReadPatterns(const Literal& value) {
    settings_.patterns.clear();
    if (value.kind == Kind::kTuple) Fail(value, "TensorFlow refuses a tuple; write a list");
    if (value.IsNone()) {
      settings_.spelling = Settings::Spelling::kNone;
      return;
    }
    const bool is_list = value.kind == Kind::kList;
    settings_.spelling = is_list ? Settings::Spelling::kList : Settings::Spelling::kString;
    for (const Literal& item : is_list ? std::span(value.items) : std::span(&value, 1))
      settings_.patterns.push_back({StringOf(item), Resolved(item).origins});
  }

  void ReadVocabulary(const std::string& key, const Literal& value) {
    VocabInfo& info = settings_.vocabularies[key];
    for (size_t i = 0; i < value.items.size(); ++i) {
      const std::string_view name = LabelOf(value, i);
      const Literal& item = value.items[i];
      if (name == "new_vocab" || name == "old_vocab") {
        (name == "new_vocab" ? info.new_vocab : info.old_vocab) = folder_ / StringOf(item);
      } else if (name == "new_vocab_size" || name == "old_vocab_size") {
        (name == "new_vocab_size" ? info.new_vocab_size : info.old_vocab_size) = IntegerOf(item);
      } else if (name == "num_oov_buckets" || name == "axis") {
        (name == "axis" ? info.axis : info.num_oov_buckets) = IntegerOf(item);
      } else if (name == "backup_initializer") {
        info.has_backup_initializer = !item.IsNone();
      } else {
        Fail(item, fmt::format("VocabInfo has no argument {}", Quoted(name)));
      }
    }
    if (info.new_vocab.empty() || info.old_vocab.empty())
      Fail(value, fmt::format("the vocabulary of {} needs new_vocab and old_vocab", Quoted(key)));
  }

  // Resolves a name to the value that was last assigned to it.
  const Literal& Resolved(const Literal& value) const {
    const Literal* found = &value;
    for (const Literal& statement : statements_) {
      if (value.kind == Kind::kName && statement.label == value.text &&
          statement.position < value.position)
        found = &statement;
    }
    return *found;
  }

  std::span<const Literal> ItemsOfDict(const Literal& value) {
    if (value.kind != Kind::kDict) Fail(value, "this must be written out as a map, in braces");
    return value.items;
  }

  std::string StringOf(const Literal& written) {
    const Literal& value = Resolved(written);
    if (value.kind != Kind::kString)
      Fail(value,
           "nothing is evaluated here, so this must be written out as a string, or a list of them");
    return value.text;
  }

  int64_t IntegerOf(const Literal& written) {
    const Literal& value = Resolved(written);
    int64_t number = 0;
    constexpr int64_t kLargest = int64_t{1} << 60;
    if (value.kind != Kind::kNumber || !absl::SimpleAtoi(value.text, &number) ||
        number > kLargest || number < -kLargest)
      Fail(value, "this must be written out as a whole number");
    return number;
  }

  void Fail(const Literal& where, const std::string& why) {
    error_.Update(ErrorAt(where.position, why));
  }

  std::span<const Literal> statements_;
  std::filesystem::path folder_;
  Settings& settings_;
  absl::Status error_;
};

}  // namespace

// A bare pattern may also start with a bracket or a word, so look for specific Python or JSON
// syntax.
bool IsCode(std::string_view text) {
  static const Pattern kStart =
      Pattern::Regex(R"(^\s*(```.*\s*)?([{#]|//|None\s*$|\[\s*(\]|#)|[\w.]+\s*=|(import|from) \w|)"
                     R"([\w.]*(WarmStartSettings|warm_start|init_from_checkpoint)\())")
          .value();
  if (text.starts_with("```")) text.remove_prefix(std::min(text.find('\n'), text.size()));
  return kStart.Search(text).value_or(false) ||
         StartsWithString(text.substr(std::min(text.find_first_not_of("[( \t\n"), text.size())));
}

absl::StatusOr<Settings> ParseSettings(std::string_view text, Api api,
                                       const std::filesystem::path& folder) {
  Settings settings{.api = api};
  if (!IsCode(text)) {
    ReadBarePatterns(text, settings);
    return settings;
  }
  CKPT_ASSIGN_OR_RETURN(const std::vector<Literal> statements, ParseLiterals(text));
  if (statements.empty()) return ErrorAt(0, "the text has no settings");
  const absl::Status read = Reader(statements, folder, settings).Read();
  if (read.ok()) return settings;
  const size_t position = ErrorPositionOf(read).value_or(0);
  return ErrorAt(position,
                 fmt::format("line {}: {}", 1 + std::ranges::count(text.substr(0, position), '\n'),
                             MessageOf(read)));
}

}  // namespace ckptscope
