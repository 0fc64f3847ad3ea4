// Code for programs that build a graph.

#include <algorithm>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/base/json_writer.h"
#include "core/base/numbers.h"
#include "core/base/text.h"
#include "core/formats/tensorflow/warmstart/forms.h"
#include "core/formats/tensorflow/warmstart/short_patterns.h"
#include "core/model/initial_values.h"
#include "core/model/names/rename_suggestions.h"
#include "core/warmstart/python_text.h"

namespace ckptscope {
namespace {

using Entries = std::vector<std::pair<std::string, std::string>>;

constexpr std::string_view kSelect = R"py(

def _select(patterns):
    """The matching variables by name. The partitions of one come as a list."""
    selected = {}
    for pattern in patterns:
        matches = tf.global_variables(pattern)
        if not matches:
            raise ValueError("no variable in the graph matches {!r}".format(pattern))
        for variable in matches:
            part = getattr(variable, "_save_slice_info", None)
            if part:
                selected.setdefault(part.full_name, []).append(variable)
            else:
                selected[variable.name.rsplit(":", 1)[0]] = variable
    return selected
)py";

constexpr std::string_view kSourceKey = R"py(

def _source_key(name, renames):
    """A variable's own entry counts first, then that of a scope."""
    if name in renames:
        return renames[name]
    for scope, source_scope in renames.items():
        if scope[-1:] in ("", "/") and name.startswith(scope):
            return source_scope + name[len(scope) :]
    return name
)py";

constexpr std::string_view kRestore = R"py(

def _restore(session, source, variables):
    # A Saver would silently give a resource variable the source's shape.
    {}
    for key, variable in variables.items():
        if isinstance(variable, list):
            shape = list(variable[0]._save_slice_info.full_shape)
        else:
            shape = variable.shape.as_list()
        saved = {}
        if saved != shape:
            raise ValueError("{{!r}} is {{}} in the source, not {{}}".format(key, saved, shape))
    # A Saver with keys of our choosing takes a mirrored variable only one replica at a time.
    replicas = {{key: getattr(v, "values", [v]) for key, v in variables.items()}}
    for i in range(max(map(len, replicas.values()))):
        saver = tf.train.Saver({{key: each[i] for key, each in replicas.items() if i < len(each)}})
        saver.restore(session, source)
)py";

constexpr std::string_view kRestoreTables = R"py(

def _restore_tables(session, source, patterns):
    tables = {}
    for pattern in patterns:
        matches = tf.get_collection(tf.GraphKeys.SAVEABLE_OBJECTS, pattern)
        matches = matches or tf.global_variables(pattern)
        if not matches:
            raise ValueError("no table in the graph matches {!r}".format(pattern))
        tables.update((table.name, table) for table in matches)
    tf.train.Saver(list(tables.values())).restore(session, source)
)py";

// What one call can load: keys from a single source, each at most once.
struct Round {
  size_t source = 0;
  std::vector<size_t> variables;
  std::vector<size_t> tables;
  std::set<size_t> origins;
};

std::vector<Round> RoundsOf(const Mapping& mapping) {
  std::vector<Round> rounds;
  for (const size_t item : mapping.LoadedItems()) {
    const Load& load = mapping.loads[item];
    auto round = std::ranges::find_if(rounds, [&](const Round& each) {
      return each.source == load.source && !each.origins.contains(load.origin.value());
    });
    if (round == rounds.end()) round = rounds.insert(round, {load.source});
    round->origins.insert(load.origin.value());
    (mapping.target()[item].table != nullptr ? round->tables : round->variables).push_back(item);
  }
  return rounds;
}

bool IsRenamed(const Mapping& mapping, size_t item) {
  return mapping.target().DefaultKeyOf(item) != mapping.OriginOf(item).key;
}

// Scopes that several variables share, the longest first.
Entries RenamedScopes(const Mapping& mapping, const Round& round) {
  constexpr int kFewest = 3;
  const auto with_slash = [](const std::string& scope) {
    return scope.empty() ? scope : scope + "/";
  };
  std::map<std::pair<std::string, std::string>, int> votes;
  for (const size_t item : round.variables) {
    if (!IsRenamed(mapping, item)) continue;
    const Rename scopes =
        DifferingScopes(mapping.OriginOf(item).key, mapping.target().DefaultKeyOf(item));
    ++votes[{with_slash(scopes.to), with_slash(scopes.from)}];
  }
  Entries scopes;
  for (const auto& [pair, count] : votes) {
    if (count >= kFewest && (scopes.empty() || scopes.back().first != pair.first))
      scopes.push_back(pair);
  }
  std::ranges::stable_sort(scopes, std::greater(),
                           [](const auto& pair) { return pair.first.size(); });
  return scopes;
}

// If `by_scope` is set, the entries are for _source_key, and a variable has its own entry only if
// the scope entries give the wrong key.
Entries RenamesOf(const Mapping& mapping, const Round& round, bool by_scope) {
  const Entries scopes = by_scope ? RenamedScopes(mapping, round) : Entries();
  Entries renames = scopes;
  const absl::flat_hash_map<std::string_view, std::string_view> source_scopes(scopes.begin(),
                                                                              scopes.end());
  // Renames a name by the longest scope that contains it.
  const auto implied_key = [&](std::string_view name) {
    for (size_t end = name.size() + 1; end-- > 0;) {
      if (end > 0 && name[end - 1] != '/') continue;
      if (const auto scope = source_scopes.find(name.substr(0, end)); scope != source_scopes.end())
        return fmt::format("{}{}", scope->second, name.substr(end));
    }
    return std::string(name);
  };
  for (const size_t item : round.variables) {
    const std::string& name = mapping.target().DefaultKeyOf(item);
    const std::string implied = implied_key(name);
    if (implied != mapping.OriginOf(item).key)
      renames.emplace_back(name, mapping.OriginOf(item).key);
  }
  for (auto& [name, key] : renames)
    std::tie(name, key) = std::pair(PythonString(name), PythonString(key));
  return renames;
}

std::string BackupInitializer(const Mapping& mapping, size_t item) {
  const Fill& fill = mapping.loads[item].fill;
  if (fill.kind == Fill::Kind::kRandom)
    return fmt::format("tf.truncated_normal_initializer(stddev={})", FormatExact(fill.deviation));
  const double value =
      mapping.target()[item].role == Role::kSlot ? InitialValueOf(mapping.target(), item).value : 0;
  // TensorFlow's constant_initializer fails here, on a shape that is not known yet.
  return value == 0 ? "tf.zeros_initializer()"
                    : fmt::format("lambda shape, **_: tf.fill(shape, {:#.7g})", value);
}

class ModuleWriter {
 public:
  ModuleWriter(const Mapping& mapping, Form form, const std::string& stem)
      : mapping_(mapping), form_(form), stem_(stem) {}

  Draft Write() && {
    const std::vector<Round> rounds = RoundsOf(mapping_);
    for (size_t i = 0; i < rounds.size(); ++i)
      AddRound(rounds[i], i == 0 ? "" : fmt::format("_{}", i + 1));
    const bool has_files = !draft_.companions.empty();
    draft_.code =
        fmt::format("{}\n{}import tensorflow.compat.v1 as tf\n{}{}{}",
                    ModuleHeading(mapping_, Usage()), has_files ? "import os\n\n" : "",
                    has_files ? "\nHERE = os.path.dirname(os.path.abspath(__file__))\n" : "",
                    constants_, form_ == Form::kEstimator ? "" : Functions());
    if (has_deeprec_)
      draft_.notes.emplace_back("The code for DeepRec's tables is untested in DeepRec.");
    return std::move(draft_);
  }

 private:
  void AddRound(const Round& round, const std::string& suffix) {
    const Side& source = *mapping_.inputs.sources[round.source];
    has_undecodable_key_ |= source.has_undecodable_key();
    constants_ += fmt::format("\nSOURCE{} = {}\n", suffix, PythonString(TensorFlowPathOf(source)));
    if (!round.variables.empty()) AddVariables(round, suffix);
    if (round.tables.empty()) return;
    std::vector<std::string> patterns;
    for (const size_t table : round.tables) {
      patterns.push_back(TablePattern(mapping_.target(), table));
      has_deeprec_ |= mapping_.target()[table].table->layout == KeyedTable::Layout::kDeepRec;
    }
    constants_ += fmt::format("\n{}TABLES{} = {}\n", has_deeprec_ ? "# Untested in DeepRec.\n" : "",
                              suffix, PythonStrings(patterns));
    body_ += fmt::format("    _restore_tables(session, SOURCE{0}, TABLES{0})\n", suffix);
    has_tables_ = true;
  }

  void AddVariables(const Round& round, const std::string& suffix) {
    has_variables_ = true;
    constants_ += fmt::format(
        "\n# Matched against the start of each global variable's name.\nPATTERNS{} = {}\n", suffix,
        PythonStrings(ShortPatterns(mapping_, round.variables)));
    const Entries renames = RenamesOf(mapping_, round, form_ != Form::kEstimator);
    if (!renames.empty()) {
      has_renames_ = true;
      constants_ += fmt::format("\n# From this model's names to the source's.\nRENAMES{} = {}\n",
                                suffix, PythonDict(renames));
    }
    const Entries vocabularies = VocabulariesOf(round);
    if (!vocabularies.empty())
      constants_ += fmt::format("\nVOCABULARIES{} = {}\n", suffix, PythonDict(vocabularies));

    if (form_ == Form::kEstimator) {
      constants_ += fmt::format(
          "\nSETTINGS = tf.estimator.WarmStartSettings(\n    SOURCE,\n    "
          "vars_to_warm_start=PATTERNS,\n{}{})\n",
          vocabularies.empty() ? "" : "    var_name_to_vocab_info=VOCABULARIES,\n",
          renames.empty() ? "" : "    var_name_to_prev_var_name=RENAMES,\n");
    } else if (form_ == Form::kWarmStart) {
      AddWarmStartCall(suffix, !renames.empty(), !vocabularies.empty());
    } else {
      body_ += fmt::format("    variables = _select(PATTERNS{})\n", suffix);
      if (!renames.empty())
        body_ += fmt::format(
            "    variables = {{_source_key(name, RENAMES{}): v for name, v in "
            "variables.items()}}\n",
            suffix);
      body_ += fmt::format(
          "    {}SOURCE{}, variables)\n",
          form_ == Form::kSaver ? "_restore(session, " : "tf.train.init_from_checkpoint(", suffix);
    }
  }

  void AddWarmStartCall(const std::string& suffix, bool has_renames, bool has_vocabularies) {
    body_ += has_renames ? fmt::format(
                               "    keys = {{name: _source_key(name, RENAMES{0}) for name in "
                               "_select(PATTERNS{0})}}\n",
                               suffix)
                         : fmt::format(
                               "    _select(PATTERNS{})  # TensorFlow would pass over one that "
                               "matches nothing.\n",
                               suffix);
    body_ += fmt::format("    tf.train.warm_start(SOURCE{0}, PATTERNS{0}{1}{2})\n", suffix,
                         has_vocabularies ? ", VOCABULARIES" + suffix : "",
                         has_renames ? ", var_name_to_prev_var_name=keys" : "");
  }

  Entries VocabulariesOf(const Round& round) {
    Entries entries;
    for (const size_t item : round.variables) {
      const Load& load = mapping_.loads[item];
      if (!load.vocabulary) continue;
      const auto [old_file, new_file] = AddCompanions(load.vocabulary, stem_, draft_);
      const int64_t size = std::ssize(load.vocabulary->new_tokens);
      entries.emplace_back(
          PythonString(mapping_.target().DefaultKeyOf(item)),
          fmt::format(R"(tf.train.VocabInfo(
        new_vocab=os.path.join(HERE, {}),
        new_vocab_size={},
        num_oov_buckets={},
        old_vocab=os.path.join(HERE, {}),
        backup_initializer={},
        axis={},
    ))",
                      PythonString(new_file), size, mapping_.target()[item].shape[load.axis] - size,
                      PythonString(old_file), BackupInitializer(mapping_, item), load.axis));
    }
    return entries;
  }

  std::string_view Usage() const {
    if (form_ == Form::kEstimator)
      return "Pass SETTINGS to an Estimator as warm_start_from. They count only while "
             "its\nmodel_dir holds no checkpoint.";
    if (form_ == Form::kSaver) return "Call warm_start(session) after the initializer has run.";
    return "Call warm_start() once the graph and its optimizer are built, and "
           "before\nglobal_variables_initializer() is created.";
  }

  std::string Functions() const {
    std::string text =
        fmt::format("\n\ndef warm_start({}):\n{}", form_ == Form::kSaver ? "session" : "", body_);
    if (has_variables_) text += kSelect;
    if (has_renames_) text += kSourceKey;
    if (has_variables_ && form_ == Form::kSaver) {
      text += has_undecodable_key_
                  ? fmt::format(kRestore, "reader = tf.train.load_checkpoint(source)",
                                "list(reader.get_tensor(key).shape)")
                  : fmt::format(kRestore, "shapes = dict(tf.train.list_variables(source))",
                                "shapes.get(key)");
    }
    if (has_tables_) text += kRestoreTables;
    return text;
  }

  const Mapping& mapping_;
  Form form_;
  const std::string& stem_;
  Draft draft_;
  std::string constants_;
  std::string body_;
  bool has_variables_ = false;
  bool has_renames_ = false;
  bool has_tables_ = false;
  bool has_deeprec_ = false;
  bool has_undecodable_key_ = false;
};

const char* VocabularyObstacle(const Mapping& mapping, size_t item, Form form) {
  const Item& variable = mapping.target()[item];
  const Load& load = mapping.loads[item];
  if (form != Form::kWarmStart && form != Form::kEstimator) return "cannot remap the vocabulary of";
  const std::optional<Box> part = mapping.target().GraphNamesOf(item).front().part;
  if (variable.dtype != DType::kFloat32 || variable.shape.size() != 2 ||
      (part && (*part)[1].length != variable.shape[1]))
    return "remaps only float32 matrices with whole rows, so it cannot remap";
  return load.fill.kind == Fill::Kind::kInitializer
             ? "can fill with zeros or random values, but cannot keep initial values for the new "
               "rows of"
             : nullptr;
}

// The caller appends the variable's name to the returned text.
const char* ObstacleForItem(const Mapping& mapping, size_t item, Form form) {
  const Load& load = mapping.loads[item];
  const Item& origin = mapping.OriginOf(item);
  if (origin.table != nullptr) {
    if (form != Form::kSaver) return "cannot load the table";
    const bool keeps_names =
        origin.key == mapping.target()[item].key && !mapping.SourceOf(item).has_positional_keys();
    // DeepRec repartitions rows itself, but misses the slots when a partitioned table is restored
    // into an unpartitioned one.
    const size_t here = mapping.target()[item].table->keys.size();
    const bool finds_rows =
        here == origin.table->keys.size() ||
        (origin.table->layout == KeyedTable::Layout::kDeepRec && (here > 1 || !origin.weight));
    return keeps_names && finds_rows ? nullptr : "cannot rename or repartition the table";
  }
  if (mapping.target().GraphNamesOf(item).empty()) return "finds no global variable for";
  if (load.derived) return "cannot compute the step count for";
  if (load.casts) return "cannot cast";
  if (load.overlaps) return "cannot copy the overlap of";
  if (ValidUtf8(origin.key) != origin.key ||
      (form != Form::kSaver && mapping.SourceOf(item).has_undecodable_key()))
    return "fails on a key that is not UTF-8, in the source of";
  if (form == Form::kPatterns && IsRenamed(mapping, item)) return "cannot rename";
  if (load.vocabulary) return VocabularyObstacle(mapping, item, form);
  const bool takes_one_part = form == Form::kSaver || form == Form::kAssignmentMap;
  return load.parts.size() == 1 && !takes_one_part ? "cannot load a single partition of" : nullptr;
}

}  // namespace

std::string ObstacleForGraphForm(const Mapping& mapping, Form form) {
  const Side& target = mapping.target();
  if (!target.is_of_tensorflow())
    return fmt::format("fills a TensorFlow graph, and the target is a {} checkpoint",
                       target.model().format().title);
  if (std::string obstacle = ObstacleInSource(mapping); !obstacle.empty()) return obstacle;
  absl::flat_hash_map<std::string_view, int> name_counts;
  for (size_t i = 0; i < target.size(); ++i) ++name_counts[target.DefaultKeyOf(i)];
  for (const size_t item : mapping.LoadedItems()) {
    if (name_counts[target.DefaultKeyOf(item)] > 1)
      return "matches by name, and several variables are called " +
             Quoted(target.DefaultKeyOf(item));
    const char* obstacle = ObstacleForItem(mapping, item, form);
    if (obstacle != nullptr) return fmt::format("{} {}", obstacle, Quoted(target[item].path));
  }
  if ((form == Form::kPatterns || form == Form::kEstimator) && RoundsOf(mapping).size() > 1)
    return "cannot load from two sources, or load one value twice";
  return {};
}

Draft DraftGraphForm(const Mapping& mapping, Form form, const std::string& stem) {
  if (form != Form::kPatterns) return ModuleWriter(mapping, form, stem).Write();
  std::vector<std::string> patterns = ShortPatterns(mapping, mapping.LoadedItems());
  for (std::string& pattern : patterns) pattern = JsonQuoted(pattern);
  return {.code = fmt::format("[\n  {}\n]\n", fmt::join(patterns, ",\n  "))};
}

}  // namespace ckptscope
