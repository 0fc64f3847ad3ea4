#include <algorithm>
#include <set>

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include "core/base/patterns/literal_starts.h"
#include "core/base/text.h"
#include "core/formats/tensorflow/warmstart/predictors.h"
#include "core/model/names/rename_suggestions.h"
#include "core/warmstart/plan/prediction.h"

namespace ckptscope {
namespace {

using Stage = Problem::Stage;
using Spelling = Settings::Spelling;

// For each item, the indexes of its graph names that the patterns matched, including repeats.
using Matches = std::map<size_t, std::vector<size_t>>;

class PatternMatcher {
 public:
  PatternMatcher(Forecast& forecast, const Work& work)
      : forecast_(forecast), settings_(forecast.settings), target_(forecast.target), work_(work) {}

  absl::StatusOr<Matches> Match() && {
    if (settings_.spelling == Spelling::kNone) CKPT_RETURN_IF_ERROR(Add({}));
    for (const Settings::PatternText& pattern : settings_.patterns)
      CKPT_RETURN_IF_ERROR(Add(pattern));
    if (!skipped_tables_.empty()) {
      Warn("tables_not_selected",
           fmt::format("warm_start never loads a table, so {} that the patterns match stay{} "
                       "empty. A Saver over the saveable objects does load them.",
                       Counted(std::ssize(skipped_tables_), "table"),
                       skipped_tables_.size() == 1 ? "s" : ""));
    }
    return std::move(matches_);
  }

 private:
  bool SearchesTrainableOnly() const {
    return settings_.api == Api::kWarmStart && settings_.spelling != Spelling::kList;
  }

  absl::Status Add(const Settings::PatternText& written) {
    const absl::StatusOr<Pattern> pattern = Pattern::PythonMatch(written.text);
    absl::Status status = pattern.status();
    if (pattern.ok()) status = AddMatchesOf(*pattern, written.text);
    if (status.ok() || absl::IsCancelled(status)) return status;
    Problem problem{.kind = "regex", .message = MessageOf(status)};
    if (!written.origins.empty()) {
      problem.position =
          written
              .origins[std::min(ErrorPositionOf(status).value_or(0), written.origins.size() - 1)];
    }
    forecast_.result.AddError(std::move(problem));
    return absl::OkStatus();
  }

  absl::Status AddMatchesOf(const Pattern& pattern, const std::string& text) {
    if (!pattern.caveat().empty())
      Warn("python_version", fmt::format("In {}, {}.", Quoted(text), pattern.caveat()));
    int64_t selected = 0;
    int64_t untrainable = 0;
    for (const size_t number :
         target_.graph_name_index().StartingWithAny(LiteralStartsOf(text, /*is_anchored=*/true))) {
      const GraphName& name = target_.graph_names()[number];
      CKPT_RETURN_IF_ERROR(work_.CheckNotCancelled());
      CKPT_ASSIGN_OR_RETURN(const bool matches, pattern.Search(name.name));
      if (!matches) continue;
      if (target_[name.item].table != nullptr && settings_.api != Api::kSaver) {
        skipped_tables_.insert(name.item);
      } else if (SearchesTrainableOnly() && !name.is_trainable) {
        ++untrainable;
      } else {
        matches_[name.item].push_back(&name - target_.GraphNamesOf(name.item).data());
        ++selected;
      }
    }
    if (selected == 0 && settings_.spelling != Spelling::kNone)
      Warn("matches_nothing",
           fmt::format("{} selects no variable. {}", Quoted(text), Hint(text, untrainable)));
    if (!SearchesTrainableOnly()) WarnOfUnsaved(pattern, text);
    return absl::OkStatus();
  }

  std::string Hint(const std::string& text, int64_t untrainable) const {
    if (untrainable > 0) return "A string searches only trainable variables; a list searches all.";
    constexpr size_t kMostHints = 3;  // Each hint scans all the names.
    std::vector<std::string_view> names;
    if (forecast_.result.warnings.size() < kMostHints) {
      for (const GraphName& name : target_.graph_names()) names.push_back(name.name);
    }
    const std::string_view nearest = NearestScope(text, names);
    return fmt::format("A pattern must match from the start of a name{}{}.",
                       text.ends_with('$') && text.find(":0") == std::string::npos
                           ? ", and names end in \":0\""
                           : "",
                       nearest.empty() ? "" : "; the nearest is " + Quoted(nearest));
  }

  void WarnOfUnsaved(const Pattern& pattern, const std::string& text) {
    const auto unsaved = target_.unsaved_names();
    const auto found = std::ranges::find_if(
        unsaved, [&](const std::string& name) { return pattern.Search(name).value_or(false); });
    if (found == unsaved.end()) return;
    Warn("guess", fmt::format("{} also selects variables that the target does not save, such as "
                              "{}. They are not shown, and the source must have them too.",
                              Quoted(text), Quoted(*found)));
  }

  void Warn(std::string kind, std::string message) {
    forecast_.result.warnings.push_back({std::move(kind), std::move(message)});
  }

  Forecast& forecast_;
  const Settings& settings_;
  const Side& target_;
  const Work& work_;
  Matches matches_;
  std::set<size_t> skipped_tables_;
};

// TensorFlow 2 reads the object graph's names, but only if it is given no map at all.
absl::flat_hash_map<std::string_view, std::string_view> ObjectKeysByName(const Forecast& forecast) {
  absl::flat_hash_map<std::string_view, std::string_view> keys;
  if (!forecast.source.has_positional_keys() || !forecast.settings.previous_names.empty())
    return keys;
  for (const Item& item : forecast.source.items()) keys[item.name] = item.key;
  return keys;
}

void CheckParts(Forecast& forecast, size_t item, const std::vector<size_t>& matched) {
  const bool is_saver = forecast.settings.api == Api::kSaver;
  const auto names = forecast.target.GraphNamesOf(item);
  const std::set<size_t> parts(matched.begin(), matched.end());
  if (parts.size() < matched.size() && (is_saver || !names.front().part)) {
    forecast.result.AddError(
        {.kind = "duplicate",
         .message = fmt::format("Two patterns match {}, and TensorFlow refuses a variable twice.",
                                Quoted(names[matched.back()].name)),
         .stage = Stage::kGrouping});
  }
  if (parts.size() < names.size())
    forecast.result.selected[item].parts = {parts.begin(), parts.end()};
}

void CheckPlainLoading(Forecast& forecast, size_t item, const std::vector<size_t>& matched) {
  const bool is_saver = forecast.settings.api == Api::kSaver;
  const Item* origin = forecast.FindOrigin(item, is_saver ? Stage::kInit : Stage::kLookup);
  if (origin == nullptr) return;
  const GraphName& first = forecast.target.GraphNamesOf(item)[matched.front()];
  const bool is_one_part =
      matched.size() == 1 && first.part && ShapeOf(*first.part) != forecast.target[item].shape;
  if (is_saver) {
    const bool is_unchecked = first.is_resource && !first.part;
    forecast.CompareWithOrigin(item, is_unchecked ? std::nullopt : std::optional(Stage::kInit));
  } else if (is_one_part && ShapeOf(*first.part) == origin->shape) {
    forecast.result.warnings.push_back(
        {"partition_takes_all",
         fmt::format("Only the partition {} is selected, and it has the shape of {}, so TensorFlow "
                     "silently loads that whole tensor into the partition.",
                     Quoted(first.name), Quoted(origin->key))});
  } else if (is_one_part) {
    forecast.result.AddError(
        {.kind = "shape",
         .message = fmt::format(
             "Only the partition {} is selected, so TensorFlow compares its shape {} with all of "
             "{}, which is {}. Select every partition.",
             Quoted(first.name), FormatShape(ShapeOf(*first.part)), Quoted(origin->key),
             FormatShape(origin->shape)),
         .stage = Stage::kLookup,
         .item = item});
  } else {
    forecast.CompareWithOrigin(item, matched.size() == 1 ? Stage::kLookup : Stage::kInit);
  }
}

void CheckEntriesAreUsed(Forecast& forecast, const Matches& matches) {
  std::set<std::string_view> keys;
  for (const auto& [item, matched] : matches) keys.insert(forecast.target.DefaultKeyOf(item));
  const auto refuse = [&](std::string_view map, const std::string& key) {
    const bool is_graph_name = key.ends_with(":0") || key.find("/part_") != std::string::npos;
    forecast.result.AddError(
        {.kind = "unused",
         .message = fmt::format(
             "{} has an entry for {}, which is not among the selected variables.{}", map,
             Quoted(key), is_graph_name ? R"( Its keys have no ":0" and no "/part_N".)" : ""),
         .stage = Stage::kUnused});
  };
  for (const auto& [key, previous] : forecast.settings.previous_names) {
    if (!keys.contains(key) || previous.empty()) refuse("The rename map", key);
  }
  for (const auto& [key, info] : forecast.settings.vocabularies) {
    if (!keys.contains(key)) refuse("The vocabulary map", key);
  }
}

void WarnOfVersions(Forecast& forecast, bool uses_object_names) {
  Prediction& result = forecast.result;
  if (forecast.settings.api != Api::kWarmStart) return;
  if (uses_object_names && !result.selected.empty()) {
    result.warnings.push_back({"tensorflow_version",
                               "The source is object-based. TensorFlow 2 finds its variables by "
                               "their names, but 1.14 does not."});
  }
  std::set<std::string_view> keys;
  for (const auto& [item, loading] : result.selected) {
    if (loading.vocabulary || keys.insert(loading.source_key).second) continue;
    result.warnings.push_back(
        {"tensorflow_version", fmt::format("Two variables load from {}. TensorFlow 2 loads both, "
                                           "but 1.14 silently loads only the later one.",
                                           Quoted(loading.source_key))});
    return;
  }
}

absl::Status PredictPatterns(Forecast& forecast, const Work& work) {
  const Settings& settings = forecast.settings;
  CKPT_ASSIGN_OR_RETURN(const Matches matches, PatternMatcher(forecast, work).Match());
  // None and "" select every trainable variable, but load only those with a vocabulary.
  const bool needs_vocabulary =
      settings.api == Api::kWarmStart && settings.spelling != Spelling::kList &&
      (settings.patterns.empty() || settings.patterns.front().text.empty());
  const auto object_keys = ObjectKeysByName(forecast);
  for (const auto& [item, matched] : matches) {
    const std::string& key = forecast.target.DefaultKeyOf(item);
    const auto vocabulary = settings.vocabularies.find(key);
    if (needs_vocabulary && vocabulary == settings.vocabularies.end()) continue;
    std::string& source_key = forecast.result.selected[item].source_key = key;
    if (object_keys.contains(key)) source_key = object_keys.at(key);
    if (const auto previous = settings.previous_names.find(key);
        previous != settings.previous_names.end() && !previous->second.empty())
      source_key = previous->second;
    CheckParts(forecast, item, matched);
    if (vocabulary != settings.vocabularies.end()) {
      PredictVocabulary(forecast, item, vocabulary->second);
    } else {
      CheckPlainLoading(forecast, item, matched);
    }
  }
  CheckEntriesAreUsed(forecast, matches);
  WarnOfVersions(forecast, !object_keys.empty());
  if (forecast.result.selected.empty() && (needs_vocabulary || settings.patterns.empty())) {
    forecast.result.warnings.push_back(
        {"matches_nothing", "An empty string, an empty list and None load nothing by themselves."});
  }
  if (settings.api == Api::kSaver && matches.empty() && forecast.result.errors.empty())
    forecast.result.AddError({"empty", "A Saver refuses an empty list of variables."});
  return absl::OkStatus();
}

void WarnOfGuesses(Forecast& forecast) {
  const Settings& settings = forecast.settings;
  const Side& target = forecast.target;
  std::string unknown;
  if (settings.api == Api::kWarmStart && settings.spelling != Spelling::kList &&
      !target.knows_trainable()) {
    unknown = "which variables are trainable, so every weight is assumed to be trainable";
  } else if (settings.api == Api::kInitFromCheckpoint) {
    unknown = target.knows_graph_names() ? "which variables came from get_variable; the variables "
                                           "of Keras layers did not, and would not load"
                                         : "which variables came from get_variable, so all except "
                                           "the beta powers are assumed to come from it";
  } else if (!target.knows_graph_names()) {
    unknown = "the names in the graph, so they are made from the keys and slices";
  }
  if (unknown.empty()) return;
  forecast.result.warnings.push_back(
      {"guess", fmt::format("This is a guess: the target's files do not say {}.", unknown)});
}

}  // namespace

const Item* Forecast::FindOrigin(size_t item, Stage stage) {
  Loading& loading = result.selected[item];
  loading.origin = source.FindKey(loading.source_key);
  if (loading.origin) return &source[*loading.origin];
  const std::string& own = target.DefaultKeyOf(item);
  result.AddError(
      {.kind = "missing",
       .message = fmt::format("The source has no {}{}{}.", Quoted(loading.source_key),
                              own == loading.source_key ? "" : " for " + Quoted(own),
                              settings.api == Api::kInitFromCheckpoint && source.FindKey(own) &&
                                      loading.source_key.size() > own.size()
                                  ? "; a scope in the map must end in a slash"
                                  : ""),
       .stage = stage,
       .item = item,
       .is_mismatch = true});
  return nullptr;
}

void Forecast::CompareWithOrigin(size_t item, std::optional<Stage> shape_stage) {
  const Item& wanted = target[item];
  const Item& found = source[result.selected[item].origin.value()];
  const auto differ = [&](const char* kind, const std::string& here, const std::string& there) {
    return Problem{.kind = kind,
                   .message = fmt::format("{} is {}, but {} in the source is {}.",
                                          Quoted(wanted.key), here, Quoted(found.key), there),
                   .stage = Stage::kInit,
                   .item = item,
                   .is_mismatch = true};
  };
  if (!wanted.HasShapeOf(found)) {
    Problem problem = differ("shape", FormatShape(wanted.shape), FormatShape(found.shape));
    if (shape_stage) {
      problem.stage = *shape_stage;
      result.AddError(std::move(problem));
    } else {
      problem.kind = "takes_source_shape";
      problem.message += " TensorFlow raises no error: the variable silently takes that shape.";
      result.warnings.push_back(std::move(problem));
    }
  }
  if (wanted.dtype != found.dtype)
    result.AddError(differ("dtype", DTypeName(wanted.dtype), DTypeName(found.dtype)));
}

absl::StatusOr<Prediction> Predict(const Settings& settings, const Side& source, const Side& target,
                                   const Work& work) {
  Forecast forecast{settings, source, target, {settings}};
  Prediction& result = forecast.result;
  if (settings.api == Api::kInitFromCheckpoint) {
    PredictAssignmentMap(forecast);
  } else {
    CKPT_RETURN_IF_ERROR(PredictPatterns(forecast, work));
    // TensorFlow looks keys up in sorted order.
    std::ranges::stable_sort(result.errors, {}, [&](const Problem& error) {
      return std::pair(error.stage,
                       error.item ? std::string_view(result.selected[*error.item].source_key) : "");
    });
  }
  if (source.has_undecodable_key() && settings.api != Api::kSaver && !result.selected.empty()) {
    const auto later = std::ranges::find_if(
        result.errors, [](const Problem& error) { return error.stage >= Stage::kLookup; });
    result.errors.insert(later, {"encoding",
                                 "A key in the source is not UTF-8, so TensorFlow cannot "
                                 "list it. A Saver still restores the others."});
  }
  WarnOfGuesses(forecast);
  return std::move(result);
}

}  // namespace ckptscope
