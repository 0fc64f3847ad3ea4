#include <fmt/format.h>
#include <fmt/ranges.h>

#include "app/cli/text_table.h"
#include "app/cli/warm_start_inputs.h"
#include "core/base/json_writer.h"
#include "core/base/text.h"
#include "core/edit/computed/repartition.h"
#include "core/warmstart/plan/conflicts.h"

namespace ckptscope::cli {
namespace {

struct Explanation {
  std::map<size_t, std::string> loaded;  // Maps a target item to its key in the source.
  std::vector<Problem> errors;
  std::vector<Notice> warnings;
};

// Settings are checked by TensorFlow's own rules, some of which are less strict than a plan's.
void ExplainSettings(const Prediction& prediction, Explanation& explanation) {
  for (const auto& [item, loading] : prediction.selected) {
    if (!loading.fails) explanation.loaded[item] = loading.source_key;
  }
  explanation.errors = prediction.errors;
}

void ExplainPlan(const Mapping& mapping, Explanation& explanation) {
  for (const RuleOutcome& outcome : mapping.outcomes) {
    if (!outcome.status.ok()) explanation.errors.push_back({"rule", MessageOf(outcome.status)});
  }
  for (size_t i = 0; i < mapping.loads.size(); ++i) {
    const Load& load = mapping.loads[i];
    if (load.IsLoaded()) explanation.loaded[i] = mapping.OriginOf(i).key;
    if (load.conflict != Conflict::kNone)
      explanation.errors.push_back({std::string(ConflictName(load.conflict)), load.why});
  }
}

// If the two tables have different partition counts, the source's keys use the table's name.
void PrintKeysOfTable(const Mapping& mapping, size_t item, JsonWriter& json) {
  const TableTensors here =
      TensorsOf(mapping.target().model().shared_stored(), *mapping.target()[item].table);
  const Item& origin = mapping.OriginOf(item);
  const std::vector<std::string> stems =
      StemsOf(mapping.SourceOf(item).model().stored(), *origin.table);
  for (size_t i = 0; i < here.size(); ++i) {
    for (const auto& [suffix, tensor] : here[i])
      json.Key(tensor.info().key)
          .String((stems.size() == here.size() ? stems[i] : origin.key) + suffix);
  }
}

void PrintMatchJson(const Mapping& mapping, const Explanation& explanation, JsonWriter& json) {
  json.Key("axes").BeginObject();
  for (const auto& [item, source_key] : explanation.loaded) {
    if (const ConversionPtr& conversion = mapping.loads[item].conversion;
        conversion && !conversion->Axes().empty())
      json.Key(mapping.target()[item].key).Integers(conversion->Axes());
  }
  json.EndObject().Key("converted").BeginObject();
  for (const auto& [item, source_key] : explanation.loaded) {
    if (!mapping.loads[item].conversion) continue;
    json.Key(mapping.target()[item].key)
        .BeginObject()
        .Key("how")
        .String(mapping.loads[item].conversion->Summary())
        .Key("from")
        .BeginArray();
    for (const size_t origin : mapping.loads[item].Origins())
      json.String(mapping.SourceOf(item)[origin].key);
    json.EndArray().EndObject();
  }
  json.EndObject().Key("guessed").BeginArray();
  for (const auto& [item, source_key] : explanation.loaded) {
    if (mapping.loads[item].IsGuessed()) json.String(mapping.target()[item].key);
  }
  json.EndArray().Key("suggestions").BeginArray();
  for (size_t source = 0; source < mapping.ambiguities.size(); ++source) {
    for (const Ambiguity& ambiguity : mapping.ambiguities[source]) {
      json.BeginObject()
          .Key("key")
          .String(mapping.target()[ambiguity.item].key)
          .Key("candidates")
          .BeginArray();
      for (const size_t candidate : ambiguity.candidates)
        json.String((*mapping.inputs.sources[source])[candidate].key);
      json.EndArray().EndObject();
    }
  }
  json.EndArray();
}

void PrintExplainJson(const Mapping& mapping, const Explanation& explanation, Console& console) {
  JsonWriter json(console.sink());
  json.BeginObject().Key("loaded").BeginObject();
  for (const auto& [item, source_key] : explanation.loaded) {
    if (mapping.target()[item].table != nullptr) {
      PrintKeysOfTable(mapping, item, json);
    } else {
      json.Key(mapping.target()[item].key).String(source_key);
    }
  }
  json.EndObject().Key("paired_by").BeginObject();
  for (const auto& [item, source_key] : explanation.loaded)
    json.Key(mapping.target()[item].key).String(PairedByName(mapping.loads[item].evidence));
  json.EndObject();
  PrintMatchJson(mapping, explanation, json);
  json.Key("fresh").BeginArray();
  for (size_t i = 0; i < mapping.loads.size(); ++i) {
    if (!mapping.loads[i].is_selected) json.String(mapping.target()[i].key);
  }
  json.EndArray().Key("errors").BeginArray();
  for (const Problem& error : explanation.errors)
    json.BeginObject()
        .Key("kind")
        .String(error.kind)
        .Key("message")
        .String(error.message)
        .EndObject();
  json.EndArray().Key("warnings").BeginArray();
  for (const Notice& warning : explanation.warnings)
    json.BeginObject()
        .Key("kind")
        .String(warning.kind)
        .Key("message")
        .String(warning.message)
        .EndObject();
  json.EndArray().EndObject();
}

void PrintExplainText(const Mapping& mapping, const Explanation& explanation, Console& console) {
  TextTable table({{"VARIABLE"}, {"ROLE"}, {"STATE"}, {"FROM"}, {"PAIRED BY"}});
  for (size_t i = 0; i < mapping.loads.size(); ++i) {
    const Item& item = mapping.target()[i];
    const Load& load = mapping.loads[i];
    const auto loaded = explanation.loaded.find(i);
    std::string state = load.is_selected ? "conflict" : "fresh";
    if (loaded != explanation.loaded.end())
      state = load.parts.empty() ? "loaded"
                                 : fmt::format("parts {} loaded", fmt::join(load.parts, ", "));
    if (load.IsLoaded() && load.conversion) state += ", " + load.conversion->Summary();
    table.AddRow(
        {item.key, RoleTitle(item.role), state,

         loaded != explanation.loaded.end() && loaded->second != item.key ? loaded->second : "",
         load.is_selected && load.origin ? PairedByTitle(load.evidence) : ""});
  }
  table.Print(console);
  console.Print("\n");
  for (const Problem& error : explanation.errors)
    console.Print(Printable(fmt::format("error: {} [{}]", error.message, error.kind)) + '\n');
  for (const Notice& warning : explanation.warnings)
    console.Print(Printable(fmt::format("{}: {} [{}]", SeverityName(warning.severity),
                                        warning.message, warning.kind)) +
                  '\n');
  console.Print(explanation.errors.empty()
                    ? fmt::format("{} of {} would load.\n", explanation.loaded.size(),
                                  Counted(std::ssize(mapping.loads), "variable"))
                    : fmt::format("The warm start would fail, with {}.\n",
                                  Counted(std::ssize(explanation.errors), "error")));
}

Outcome RunExplain(const WarmStartOptions& options, Console& console) {
  CKPT_ASSIGN_OR_RETURN(const Mapping mapping, ResolveOptions(options, std::nullopt, console));
  Explanation explanation;
  CKPT_ASSIGN_OR_RETURN(explanation.warnings, WarningsOf(mapping));
  if (options.settings && mapping.pasted) {
    ExplainSettings(*mapping.pasted, explanation);
  } else {
    ExplainPlan(mapping, explanation);
  }
  (options.json ? PrintExplainJson : PrintExplainText)(mapping, explanation, console);
  return explanation.errors.empty() ? Exit::kDone : Exit::kDoneWithProblems;
}

}  // namespace

Command WarmStartExplainCommand() {
  const auto options = std::make_shared<WarmStartOptions>();
  return {.name = "warm-start explain",
          .summary = "Show what a plan or TensorFlow's warm-start settings would load",
          .details = R"(The settings are JSON, with the fields api (warm_start, saver or
init_from_checkpoint), vars_to_warm_start, var_name_to_prev_var_name, vocab and
assignment_map, or Python code that sets these fields. TensorFlow's first error
comes first. Any error makes the exit status 1.

Examples:
  ckpt warm-start explain --source runs/base --target new.meta --settings settings.json
  ckpt warm-start explain --plan stage2.json --json)",
          .options = options->Declare(),
          .run = [options](Console& console) { return RunExplain(*options, console); }};
}

}  // namespace ckptscope::cli
