#include <algorithm>
#include <ranges>
#include <set>

#include <fmt/format.h>

#include "app/cli/command.h"
#include "app/cli/open_input.h"
#include "app/cli/text_table.h"
#include "core/base/json_writer.h"
#include "core/base/numbers.h"
#include "core/base/parallel.h"
#include "core/base/text.h"
#include "core/model/names/name_tree.h"
#include "core/model/plain_values.h"
#include "core/model/summary.h"

namespace ckptscope::cli {
namespace {

struct LsArguments {
  std::string path;
  std::optional<std::string> match;
  bool trainable = false;
  bool java = false;
  bool json = false;
};

void WriteMeaning(const Model& model, TensorId id, JsonWriter& json) {
  const Meaning& meaning = model.meaning(id);
  if (!meaning.name.empty()) json.Key("name").String(meaning.name);
  json.Key("role").String(RoleName(meaning.role));
  if (meaning.slot_of) json.Key("slot_of").String(model.stored().tensor(*meaning.slot_of).key);
  if (meaning.slot_of && meaning.is_tie_guessed) json.Key("guess").Bool(true);
  if (const std::optional<TensorId> first = model.TiedTo(id))
    json.Key("tied_to").String(model.stored().tensor(*first).key);
  if (!meaning.slot.empty()) json.Key("slot").String(meaning.slot);
  if (meaning.trainable) json.Key("trainable").Bool(*meaning.trainable);
  if (!meaning.fetch.empty()) json.Key("fetch").String(meaning.fetch.str());
}

// Returns the keyed tables that own any of `tensors`. Slots are not listed separately.
std::vector<const Variable*> TablesAmong(const Model& model, std::span<const TensorId> tensors) {
  std::vector<const Variable*> tables;
  if (model.description().tables.empty()) return tables;
  std::set<const Variable*> seen;
  for (const TensorId id : tensors) {
    const Variable& variable = model.variable(model.VariableOf(id));
    if (variable.table != nullptr && !variable.slot_of && seen.insert(&variable).second)
      tables.push_back(&variable);
  }
  return tables;
}

void WriteTable(const Model& model, const Variable& variable, JsonWriter& json) {
  const KeyedTable& table = *variable.table;
  json.BeginObject()
      .Key("name")
      .String(table.name)
      .Key("rows")
      .Integer(table.rows)
      .Key("dim")
      .Integer(table.dim);
  json.Key("partitions").Integer(std::ssize(table.keys)).Key("slots").BeginArray();
  for (const VariableId slot : variable.slots) json.String(model.meaning(slot).slot);
  json.EndArray().EndObject();
}

// Returns one JSON object per tensor, separated by commas.
std::string JsonOf(const Model& model, std::span<const TensorId> tensors) {
  std::string array;
  JsonWriter json([&array](std::string_view text) { array += text; });
  json.BeginArray();
  for (const TensorId id : tensors) {
    const TensorInfo& tensor = model.stored().tensor(id);
    json.BeginObject().Key("key").String(tensor.key);
    json.Key("dtype").String(tensor.TypeName());
    json.Key("shape").Integers(tensor.shape);
    json.Key("bytes").Integer(tensor.bytes);
    WriteMeaning(model, id, json);
    if (tensor.slices.size() > 1) json.Key("slices").Integer(std::ssize(tensor.slices));
    if (!tensor.problem.ok()) json.Key("error").String(MessageOf(tensor.problem));
    json.EndObject();
  }
  json.EndArray();
  return array.substr(1, array.rfind(']') - 1);
}

void WriteValue(const PlainValue& value, JsonWriter& json) {
  if (!value.is_literal) {
    json.String(value.text);
  } else {
    IsAnyOf(value.text, {"NaN", "Inf", "-Inf"}) ? json.Null() : json.Literal(value.text);
  }
}

void PrintLsJson(const Input& input, std::span<const TensorId> tensors, Console& console) {
  constexpr size_t kBatch = 400;
  JsonWriter json(console.sink());
  json.BeginObject().Key("prefix").String(input.prefix()).Key("tensors").BeginArray();
  ParallelReduce((tensors.size() + kBatch - 1) / kBatch,
                 [&](size_t batch) -> absl::StatusOr<MergeStep> {
                   const auto rest = tensors.subspan(batch * kBatch);
                   return [&json,
                           text = JsonOf(*input.model, rest.first(std::min(kBatch, rest.size())))] {
                     json.Literal(text);
                   };
                 })
      .IgnoreError();
  json.EndArray().Key("tables").BeginArray();
  for (const Variable* table : TablesAmong(*input.model, tensors))
    WriteTable(*input.model, *table, json);
  json.EndArray();
  if (!input.checkpoint->metadata().empty()) {
    json.Key("metadata").BeginObject();
    for (const PlainValue& item : input.checkpoint->metadata())
      WriteValue(item, json.Key(item.key));
    json.EndObject();
  }
  if (const std::vector<PlainValue>& values = input.checkpoint->listing().values; !values.empty()) {
    json.Key("values").BeginArray();
    for (const PlainValue& item : values) {
      WriteValue(item, json.BeginObject().Key("key").String(item.key).Key("value"));
      json.EndObject();
    }
    json.EndArray();
  }
  json.EndObject();
}

std::string NoteOnStorage(const TensorInfo& tensor) {
  if (!tensor.problem.ok()) return ShortCauseOf(tensor.problem);
  const int64_t stored = tensor.StoredElementCount();
  if (const int64_t all = ElementCount(tensor.shape); stored < all) {
    return stored == 0 ? "no values" : FormatShare(stored, all) + " stored";
  }
  return tensor.slices.size() > 1 ? Counted(std::ssize(tensor.slices), "slice") : "";
}

// The variable's name, if the key does not give it, and how the tensor is stored.
std::string NotesOn(const Model& model, TensorId id) {
  const TensorInfo& tensor = model.stored().tensor(id);
  const std::string& name = model.meaning(id).name;
  const bool has_other_name = !name.empty() && !tensor.key.starts_with(name) &&
                              model.variable(model.VariableOf(id)).table == nullptr;
  return (has_other_name ? name + "  " : "") + NoteOnStorage(tensor);
}

std::string RoleOf(const Meaning& meaning) {
  if (meaning.role == Role::kSlot)
    return "slot " + meaning.slot.str() + (meaning.is_tie_guessed ? " (guess)" : "");
  if (meaning.role == Role::kWeight && meaning.trainable)
    return *meaning.trainable ? "trainable" : "frozen";
  return RoleTitle(meaning.role);
}

void PrintTable(const Input& input, std::span<const TensorId> tensors, Console& console) {
  using enum TextTable::Align;
  const Model& model = *input.model;
  const bool has_notes =
      std::ranges::any_of(tensors, [&](TensorId id) { return !NotesOn(model, id).empty(); });
  TextTable table(
      {{"KEY"}, {"DTYPE"}, {"SHAPE"}, {"SIZE", kRight}, {"ROLE"}, {has_notes ? "NOTES" : ""}});
  Totals totals;
  for (const TensorId id : tensors) {
    const TensorInfo& tensor = model.stored().tensor(id);
    table.AddRow({tensor.key, tensor.TypeName(), tensor.is_lost() ? "" : FormatShape(tensor.shape),
                  tensor.is_lost() ? "" : FormatBytes(tensor.bytes), RoleOf(model.meaning(id)),
                  NotesOn(model, id)});
    totals.Add(Totals::Of(tensor));
  }
  table.Print(console);
  console.Print("\n");
  for (const PlainValue& item : model.stored().metadata())
    console.Print(fmt::format("metadata {}: {}\n", Quoted(item.key), ShortTextOf(item)));
  for (const PlainValue* item : NotableValues(model.stored()) | std::views::take(40))
    console.Print(fmt::format("value {}: {}\n", Quoted(item->key), ShortTextOf(*item)));
  for (const Variable* variable : TablesAmong(model, tensors)) {
    const KeyedTable& keyed = *variable->table;
    console.Print(fmt::format("{}: {}, {} of {}, {}, {}\n", Printable(keyed.name),
                              keyed.LayoutTitle(), Counted(keyed.rows, "row"), keyed.dim,
                              Counted(std::ssize(keyed.keys), "partition"),
                              Counted(std::ssize(variable->slots), "slot")));
  }
  console.Print(fmt::format("{}: {}, {}, {}\n{}\n", Printable(input.prefix()),
                            Counted(totals.tensors, "tensor"), Counted(totals.parameters, "number"),
                            FormatBytes(totals.bytes), Printable(Summary::Of(model).Sentence())));
}

absl::Status PrintJava(const Input& input, std::span<const TensorId> tensors, Console& console) {
  std::set<VariableId> printed;
  for (const TensorId id : tensors) {
    const std::string snippet = input.model->FetchCodeOf(input.model->VariableOf(id));
    if (!snippet.empty() && printed.insert(input.model->VariableOf(id)).second)
      console.Print(snippet);
  }
  if (!printed.empty()) return absl::OkStatus();
  return absl::NotFoundError(fmt::format(
      "no SavedModel's graph gives a node to fetch for those tensors of {}", input.prefix()));
}

Outcome RunLs(const LsArguments& options, Console& console) {
  if (options.java && options.json)
    return absl::InvalidArgumentError("give --java or --json, not both");
  CKPT_ASSIGN_OR_RETURN(const Input input, OpenInput(options.path, console));
  input.ReportProblems(console);
  CKPT_ASSIGN_OR_RETURN(std::vector<TensorId> tensors, input.Select(options.match));
  if (const std::string hint = options.match ? input.HintOnOtherPaths(*options.match) : "";
      !hint.empty())
    console.Report("note: " + hint);
  if (options.trainable) CKPT_RETURN_IF_ERROR(input.KeepTrainable(tensors));
  if (options.java) {
    CKPT_RETURN_IF_ERROR(PrintJava(input, tensors, console));
  } else {
    (options.json ? PrintLsJson : PrintTable)(input, tensors, console);
  }
  const bool is_index_intact =
      input.checkpoint->is_listing_complete() &&
      std::ranges::count(input.checkpoint->problems(), Fault::kDamagedIndex, FaultOf) == 0;
  return is_index_intact ? Exit::kDone : Exit::kDoneWithProblems;
}

}  // namespace

Command LsCommand() {
  const auto options = std::make_shared<LsArguments>();
  return {.name = "ls",
          .summary = "List the tensors with their types, shapes and roles",
          .details = R"(Reads no values, so it is quick and works without the data files.

Examples:
  ckpt ls runs/baseline
  ckpt ls runs/baseline/model.ckpt-200 --match 'kernel$' --json
  ckpt ls saved_model --trainable --java)",
          .options = {PathOption(options->path),
                      MatchOption(options->match),
                      TrainableOption(options->trainable),
                      {"--java", "", "Print Java that fetches each variable of a SavedModel",
                       &options->java},
                      JsonOption(options->json)},
          .run = [options](Console& console) { return RunLs(*options, console); }};
}

}  // namespace ckptscope::cli
