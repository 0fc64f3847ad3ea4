#include <algorithm>

#include <fmt/format.h>

#include "app/cli/command.h"
#include "app/cli/json_writer.h"
#include "app/cli/open_input.h"
#include "app/cli/text_table.h"
#include "core/base/numbers.h"
#include "core/base/text.h"
#include "core/variables/name_tree.h"

namespace ckptscope::cli {
namespace {

struct Options {
  std::string path;
  std::optional<std::string> match;
  bool json = false;
};

void PrintJson(const Input& input, std::span<const TensorId> tensors, Console& console) {
  JsonWriter json(console);
  json.BeginObject().Key("prefix").String(input.prefix()).Key("tensors").BeginArray();
  for (const TensorId id : tensors) {
    const TensorInfo& tensor = input.checkpoint->tensor(id);
    json.BeginObject().Key("key").String(tensor.key);
    json.Key("dtype").String(DTypeName(tensor.dtype));
    json.Key("shape").Integers(tensor.shape);
    json.Key("bytes").Integer(tensor.bytes);
    if (tensor.slices.size() > 1) json.Key("slices").Integer(std::ssize(tensor.slices));
    if (!tensor.problem.ok()) json.Key("error").String(MessageOf(tensor.problem));
    json.EndObject();
  }
  json.EndArray().EndObject();
}

std::string NoteOn(const TensorInfo& tensor) {
  if (!tensor.problem.ok()) return ShortCauseOf(tensor.problem);
  const int64_t stored = tensor.StoredElementCount();
  if (const int64_t all = ElementCount(tensor.shape); stored < all) {
    return FormatShare(stored, all) + " stored";
  }
  return tensor.slices.size() > 1 ? Counted(std::ssize(tensor.slices), "slice") : "";
}

void PrintTable(const Input& input, std::span<const TensorId> tensors, Console& console) {
  using enum TextTable::Align;
  TextTable table({{"KEY"}, {"DTYPE"}, {"SHAPE"}, {"SIZE", kRight}, {""}});
  Totals totals;
  for (const TensorId id : tensors) {
    const TensorInfo& tensor = input.checkpoint->tensor(id);
    table.AddRow({tensor.key, DTypeName(tensor.dtype), FormatShape(tensor.shape),
                  FormatBytes(tensor.bytes), NoteOn(tensor)});
    totals.Add(Totals::Of(tensor));
  }
  table.Print(console);
  console.Print(fmt::format("\n{}: {}, {}, {}\n", Printable(input.prefix()),
                            Counted(totals.tensors, "tensor"), Counted(totals.parameters, "number"),
                            FormatBytes(totals.bytes)));
}

Outcome Run(const Options& options, Console& console) {
  CKPT_ASSIGN_OR_RETURN(const Input input, OpenInput(options.path, console));
  input.ReportProblems(console);
  CKPT_ASSIGN_OR_RETURN(const std::vector<TensorId> tensors, input.Select(options.match));
  (options.json ? PrintJson : PrintTable)(input, tensors, console);
  const bool is_index_sound =
      input.checkpoint->is_listing_complete() &&
      std::ranges::count(input.checkpoint->problems(), Fault::kDamagedIndex, FaultOf) == 0;
  return is_index_sound ? Exit::kDone : Exit::kDoneWithProblems;
}

}  // namespace

Command LsCommand() {
  const auto options = std::make_shared<Options>();
  return {.name = "ls",
          .summary = "List the tensors with their types and shapes",
          .details = R"(Reads no values, so it is quick and works without the data files.

Examples:
  ckpt ls runs/baseline
  ckpt ls runs/baseline/model.ckpt-200 --match 'kernel$' --json)",
          .options = {PathOption(options->path), MatchOption(options->match),
                      JsonOption(options->json)},
          .run = [options](Console& console) { return Run(*options, console); }};
}

}  // namespace ckptscope::cli
