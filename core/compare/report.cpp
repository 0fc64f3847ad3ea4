#include "core/compare/report.h"

#include <cmath>

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include "core/base/numbers.h"
#include "core/base/text.h"
#include "core/output/output.h"

namespace ckptscope {
namespace {

bool HasFigures(const PairOutcome& outcome) {
  return outcome.difference && outcome.status != PairStatus::kIdentical;
}

void WriteFigures(const PairOutcome& outcome, JsonWriter& json) {
  if (outcome.rows) {
    json.Key("common")
        .Integer(outcome.rows->common)
        .Key("only_a")
        .Integer(outcome.rows->only_a)
        .Key("only_b")
        .Integer(outcome.rows->only_b);
  }
  if (!outcome.error.ok()) json.Key("error").String(MessageOf(outcome.error));
  if (!HasFigures(outcome)) return;
  const Difference& difference = *outcome.difference;
  const bool has_any = difference.compared > 0;
  json.Key("max_abs").Number(has_any ? difference.max_abs : NAN);
  json.Key("relative_l2").Number(difference.squares_of_a > 0 ? difference.RelativeL2() : NAN);
  json.Key("cosine").Number(difference.Cosine().value_or(NAN));
  if (difference.non_finite_changes > 0)
    json.Key("non_finite_changes").Integer(difference.non_finite_changes);
}

void WriteTensor(const Comparison& comparison, size_t pair, const PairOutcome& outcome,
                 JsonWriter& json) {
  const Item& item = comparison.ItemOf(pair);
  json.BeginObject().Key("key").String(item.key).Key("status").String(
      PairStatusName(outcome.status));
  if (const auto& [a, b] = comparison.pairs()[pair]; a && b) {
    const Item& other = comparison.b()[*b];
    if (other.key != item.key) json.Key("key_b").String(other.key);
    json.Key("paired_by").String(PairedByName(comparison.EvidenceOf(pair).value()));
    if (other.shape != item.shape)
      json.Key("shape_a").Integers(item.shape).Key("shape_b").Integers(other.shape);
    if (other.dtype != item.dtype)
      json.Key("dtype_a").String(item.TypeName()).Key("dtype_b").String(other.TypeName());
  }
  WriteFigures(outcome, json);
  json.EndObject();
}

// A table's status also reflects changes to its slots.
PairStatus StatusWithSlots(const Comparison& comparison, size_t pair,
                           std::span<const PairOutcome> outcomes) {
  PairStatus status = outcomes[pair].status;
  if (status > PairStatus::kChanged) return status;
  for (const size_t slot : comparison.SlotsOf(pair)) {
    const PairStatus own = outcomes[slot].status;
    status = std::max(status,
                      own == PairStatus::kUnreadable ? own : std::min(own, PairStatus::kChanged));
  }
  return status;
}

void WriteTable(const Comparison& comparison, size_t pair, std::span<const PairOutcome> outcomes,
                JsonWriter& json) {
  json.BeginObject().Key("name").String(comparison.ItemOf(pair).key);
  json.Key("status").String(PairStatusName(StatusWithSlots(comparison, pair, outcomes)));
  WriteFigures(outcomes[pair], json);
  json.Key("slots").BeginObject();
  for (const size_t slot : comparison.SlotsOf(pair)) {
    json.Key(LastPart(comparison.ItemOf(slot).path))
        .BeginObject()
        .Key("status")
        .String(PairStatusName(outcomes[slot].status));
    WriteFigures(outcomes[slot], json);
    json.EndObject();
  }
  json.EndObject().EndObject();
}

void WriteChangedValues(std::span<const ChangedValue> values, JsonWriter& json) {
  const auto literal = [](const PlainValue& value) {
    return value.is_literal ? value.text : JsonQuoted(value.text);
  };
  json.Key("values").BeginArray();
  for (const auto& [a, b] : values)
    json.BeginObject()
        .Key("key")
        .String(a.key)
        .Key("a")
        .Literal(literal(a))
        .Key("b")
        .Literal(literal(b))
        .EndObject();
  json.EndArray();
}

std::string CsvNumber(double value) { return std::isfinite(value) ? FormatExact(value) : ""; }

}  // namespace

void WriteJsonReport(const Comparison& comparison, std::span<const size_t> pairs,
                     std::span<const PairOutcome> outcomes, const TextSink& sink) {
  JsonWriter json(sink);
  json.BeginObject().Key("a").String(comparison.a().model().save().address.text());
  json.Key("b").String(comparison.b().model().save().address.text()).Key("tensors").BeginArray();
  for (const size_t pair : pairs) {
    if (comparison.ItemOf(pair).table == nullptr)
      WriteTensor(comparison, pair, outcomes[pair], json);
  }
  json.EndArray().Key("tables").BeginArray();
  for (const size_t pair : pairs) {
    if (comparison.ItemOf(pair).table != nullptr && !comparison.WeightOf(pair))
      WriteTable(comparison, pair, outcomes, json);
  }
  json.EndArray().Key("notes").BeginArray();
  for (const std::string& caveat : comparison.caveats()) json.String(caveat);
  json.EndArray();
  if (!comparison.changed_values().empty()) WriteChangedValues(comparison.changed_values(), json);
  json.EndObject();
}

void WriteCsvReport(const Comparison& comparison, std::span<const size_t> pairs,
                    std::span<const PairOutcome> outcomes, const TextSink& sink) {
  sink(
      "key_a,key_b,role,status,max_abs,relative_l2,cosine,common_rows,rows_only_a,rows_only_b,non_"
      "finite_changes\n");
  for (const size_t pair : pairs) {
    const auto& [a, b] = comparison.pairs()[pair];
    const PairOutcome& outcome = outcomes[pair];
    std::string line =
        fmt::format("{},{},{},{},", a ? CsvText(comparison.a()[*a].key) : "",
                    b ? CsvText(comparison.b()[*b].key) : "",
                    RoleName(comparison.ItemOf(pair).role), PairStatusName(outcome.status));
    line += HasFigures(outcome) && outcome.difference->compared > 0
                ? fmt::format("{},{},{},", CsvNumber(outcome.difference->max_abs),
                              CsvNumber(outcome.difference->RelativeL2()),
                              CsvNumber(outcome.difference->Cosine().value_or(NAN)))
                : ",,,";
    line += outcome.rows ? fmt::format("{},{},{},", outcome.rows->common, outcome.rows->only_a,
                                       outcome.rows->only_b)
                         : ",,,";
    if (outcome.difference) line += std::to_string(outcome.difference->non_finite_changes);
    sink(line + '\n');
  }
}

absl::Status SaveReportAs(const Comparison& comparison, std::span<const size_t> pairs,
                          std::span<const PairOutcome> outcomes,
                          const std::filesystem::path& path) {
  const std::string suffix = absl::AsciiStrToLower(path.extension().native());
  if (suffix != ".json" && suffix != ".csv")
    return absl::InvalidArgumentError(path.string() + " ends in neither .json nor .csv");
  InputFiles inputs(comparison.a().model().save());
  inputs.Add(comparison.b().model().save());
  const auto write = [&](OutputFiles& files) {
    CKPT_ASSIGN_OR_RETURN(NewFile * file, files.Create(path));
    absl::Status written;
    (suffix == ".json" ? WriteJsonReport : WriteCsvReport)(
        comparison, pairs, outcomes,
        [&](std::string_view text) { written.Update(file->Append(text)); });
    return written;
  };
  return WriteOutput({path, inputs, write});
}

}  // namespace ckptscope
