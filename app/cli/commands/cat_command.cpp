#include <algorithm>
#include <cmath>

#include <absl/functional/function_ref.h>
#include <fmt/format.h>

#include "app/cli/command.h"
#include "app/cli/open_input.h"
#include "app/cli/progress_line.h"
#include "core/analysis/scan.h"
#include "core/base/json_writer.h"
#include "core/base/text.h"
#include "core/tensor/region.h"
#include "core/tensor/slice_notation.h"

namespace ckptscope::cli {
namespace {

struct CatArguments {
  std::string path;
  std::string key;
  std::optional<std::string> slice;
  bool json = false;
};

// Visits the selected elements in order, holding only a few at a time.
absl::Status ForEachElement(const Checkpoint& checkpoint, TensorId tensor, const Box& box,
                            absl::FunctionRef<void(const Region&, int64_t)> visit) {
  return ForEachRegion(checkpoint, tensor, box, {}, [&](const Region& region, int64_t) {
    for (int64_t i = 0; i < region.count; ++i) visit(region, i);
    return true;
  });
}

// Prints one line per row, and a blank line between matrices. A vector gets one line per element.
absl::Status PrintCatText(const Checkpoint& checkpoint, TensorId tensor, const Selection& selection,
                          Console& console) {
  const Shape& shape = selection.shape;
  const size_t rank = shape.size();
  const int64_t per_line = rank < 2 ? 1 : shape.back();
  const int64_t per_matrix = rank < 3 ? 0 : shape[rank - 2] * shape.back();
  int64_t printed = 0;
  return ForEachElement(checkpoint, tensor, selection.box, [&](const Region& region, int64_t i) {
    if (printed > 0 && per_matrix > 0 && printed % per_matrix == 0) console.Print("\n");
    console.Print(region.IsStored(i) ? region.Format(i, Precision::kExact) : "-");
    console.Print(++printed % per_line == 0 ? "\n" : "\t");
  });
}

void WriteElement(const Region& region, int64_t i, JsonWriter& json) {
  // JSON has no NaN or infinity, and null would not tell them apart, so write them as strings.
  const auto write_real = [&](DType dtype, const std::byte* element) {
    const std::string text = FormatElement(dtype, element, Precision::kExact);
    std::isfinite(ToDouble(dtype, element)) ? json.Literal(text) : json.String(text);
  };
  if (!region.IsStored(i)) {
    json.Null();
  } else if (region.dtype == DType::kString) {
    json.String(region.strings[i].head);
  } else if (KindOf(region.dtype) == DTypeKind::kComplex) {
    const DType part = PartOfComplex(region.dtype);
    json.BeginArray();
    write_real(part, region.NumberAt(i));
    write_real(part, region.NumberAt(i) + WidthOf(part));
    json.EndArray();
  } else {
    write_real(region.dtype, region.NumberAt(i));
  }
}

absl::Status PrintCatJson(const Checkpoint& checkpoint, TensorId tensor, const Selection& selection,
                          Console& console) {
  const TensorInfo& info = checkpoint.tensor(tensor);
  JsonWriter json(console.sink());
  json.BeginObject().Key("key").String(info.key).Key("dtype").String(DTypeName(info.dtype));
  json.Key("shape").Integers(selection.shape).Key("values").BeginArray();
  absl::Status read =
      ForEachElement(checkpoint, tensor, selection.box,
                     [&](const Region& region, int64_t i) { WriteElement(region, i, json); });
  json.EndArray();
  if (!read.ok()) json.Key("error").String(MessageOf(read));
  json.EndObject();
  return read;
}

Outcome RunCat(const CatArguments& options, Console& console) {
  CKPT_ASSIGN_OR_RETURN(const Input input, OpenInput(options.path, console));
  const Checkpoint& checkpoint = *input.checkpoint;
  if (!checkpoint.is_listing_complete()) input.ReportProblems(console);
  CKPT_ASSIGN_OR_RETURN(const TensorId tensor, input.Find(options.key));
  const TensorInfo& info = checkpoint.tensor(tensor);
  if (const KeyedTable* table = input.model->variable(input.model->VariableOf(tensor)).table;
      table != nullptr && table->name == options.key) {
    return absl::InvalidArgumentError(fmt::format(
        R"({} is a keyed table; use "ckpt rows" or "ckpt export", or name one of its keys)",
        Quoted(options.key)));
  }
  if (KindOf(info.dtype) == DTypeKind::kOpaque && info.problem.ok())
    return ReadRegion(checkpoint, tensor, {}).status();
  CKPT_ASSIGN_OR_RETURN(const Selection selection,
                        ParseSelection(options.slice.value_or("..."), info.shape));

  absl::Status damage =
      (options.json ? PrintCatJson : PrintCatText)(checkpoint, tensor, selection, console);
  if (!damage.ok() && !FaultOf(damage)) return damage;
  if (ElementCount(selection.box) == 0)
    console.Report(FormatBox(selection.box) + " holds no values");

  if (damage.ok() &&
      (info.bytes <= AlwaysVerifiedIn(*input.model) || selection.box == WholeBox(info.shape))) {
    ProgressLine progress(console, "Verifying");
    progress.work().Expect(info.bytes);
    damage = VerifyTensor(checkpoint, tensor, progress.work());
  }
  if (damage.ok()) return Exit::kDone;
  console.Flush();
  console.Report(MessageOf(damage));
  return Exit::kDoneWithProblems;
}

}  // namespace

Command CatCommand() {
  const auto options = std::make_shared<CatArguments>();
  return {
      .name = "cat",
      .summary = "Print a tensor's values, exactly and in full",
      .details = R"(Prints a line for each row, with tabs between the values and "-" where nothing
is stored. JSON has the values in one flat list, in row-major order. The
checksum is verified, except for a part of a tensor above 256 MiB.

Examples:
  ckpt cat runs/baseline global_step
  ckpt cat runs/baseline dense/kernel --slice 2:5,:
  ckpt cat runs/baseline embedding --slice=-1 --json)",
      .options = {PathOption(options->path),
                  {"KEY", "", "The tensor, as \"ckpt ls\" lists it", &options->key},
                  {"--slice", "PART", "A part as in NumPy, without steps: 2:5,: or ...,0",
                   &options->slice},
                  JsonOption(options->json)},
      .run = [options](Console& console) { return RunCat(*options, console); }};
}

}  // namespace ckptscope::cli
