#include <fmt/format.h>

#include "app/cli/command.h"
#include "app/cli/compare_inputs.h"
#include "app/cli/open_input.h"
#include "app/cli/progress_line.h"
#include "core/analysis/plots/spectrum.h"
#include "core/base/json_writer.h"
#include "core/base/numbers.h"
#include "core/base/text.h"
#include "core/edit/computed/computed.h"

namespace ckptscope::cli {
namespace {

struct SpectrumArguments {
  std::string path;
  std::string variable;
  std::optional<std::string> against;
  bool json = false;
};

struct SpectrumSubject {
  TensorHandle values;
  bool has_units_first = false;
};

absl::StatusOr<SpectrumSubject> OpenWeight(const SpectrumArguments& options, Console& console) {
  CKPT_ASSIGN_OR_RETURN(const Input input, OpenInput(options.path, console));
  const Inventory items(input.model, Inventory::Coverage::kEveryKey);
  CKPT_RETURN_IF_ERROR(items.CheckHasValues());
  CKPT_ASSIGN_OR_RETURN(const size_t item, FindItem(items, options.variable));
  return SpectrumSubject{items.JoinedValuesOf(item), items.MeaningOf(item).has_units_first};
}

absl::StatusOr<SpectrumSubject> OpenChange(const SpectrumArguments& options,
                                           const std::string& other, Console& console) {
  CKPT_ASSIGN_OR_RETURN(const Comparison comparison,
                        OpenComparison({.a = options.path, .b = other}, console));
  CKPT_ASSIGN_OR_RETURN(const size_t item, FindItem(comparison.a(), options.variable));
  const std::optional<size_t> partner = comparison.pairs()[item].b;
  const Item& of_a = comparison.a()[item];
  if (!partner) return absl::NotFoundError(fmt::format("{} has no {}", other, Quoted(of_a.key)));
  const Item& of_b = comparison.b()[*partner];
  if (of_a.table != nullptr || of_b.table != nullptr || of_a.shape != of_b.shape ||
      !IsNumeric(of_a.dtype) || !IsNumeric(of_b.dtype)) {
    return absl::InvalidArgumentError(fmt::format(
        "{} must be a plain numeric tensor of one shape in both checkpoints; it is {} and {}",
        Quoted(of_a.key), FormatShape(of_a.shape), FormatShape(of_b.shape)));
  }
  const TensorHandle change =
      Subtracted(comparison.b().ValuesOf(*partner), comparison.a().ValuesOf(item));
  return SpectrumSubject{{Assemble({{of_a.key, change}}), TensorAt(0)},
                         comparison.a().MeaningOf(item).has_units_first};
}

Outcome RunSpectrum(const SpectrumArguments& options, Console& console) {
  CKPT_ASSIGN_OR_RETURN(const SpectrumSubject subject,
                        options.against ? OpenChange(options, *options.against, console)
                                        : OpenWeight(options, console));
  CKPT_ASSIGN_OR_RETURN(const Spectrum spectrum,
                        ComputeSpectrum(subject.values, subject.has_units_first,
                                        ProgressLine(console, "Computing").work()));
  if (!options.json) {
    for (const double value : spectrum.values) console.Print(FormatRounded(value) + '\n');
    console.Print('\n' + spectrum.Describe() + '\n');
    return Exit::kDone;
  }
  JsonWriter json(console.sink());
  json.BeginObject().Key("singular_values").BeginArray();
  for (const double value : spectrum.values) json.Number(value);
  json.EndArray()
      .Key("count")
      .Integer(spectrum.count)
      .Key("stable_rank")
      .Number(spectrum.stable_rank)
      .EndObject();
  return Exit::kDone;
}

}  // namespace

Command SpectrumCommand() {
  const auto options = std::make_shared<SpectrumArguments>();
  return {
      .name = "spectrum",
      .summary = "Compute the singular values of a matrix, or of its change",
      .details = R"(Gives all values if the matrix has at most 1,024 rows or columns, and otherwise
estimates the largest 64.

Examples:
  ckpt spectrum runs/base encoder/dense_0/kernel
  ckpt spectrum runs/base encoder/dense_0/kernel --against runs/tuned)",
      .options = {PathOption(options->path),
                  {"VARIABLE", "", "The matrix's key or name", &options->variable},
                  {"--against", "B", "Take B minus PATH, such as what fine-tuning added",
                   &options->against},
                  JsonOption(options->json)},
      .run = [options](Console& console) { return RunSpectrum(*options, console); }};
}

}  // namespace ckptscope::cli
