#include "core/edit/cast_report.h"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "core/analysis/scan.h"
#include "core/base/numbers.h"
#include "core/base/text.h"
#include "core/edit/steps/editor.h"
#include "core/tensor/elements.h"

namespace ckptscope {
namespace {

void AddLosses(std::span<const double> values, DType dtype, CastLoss& loss) {
  std::vector<std::byte> narrow(values.size() * WidthOf(dtype));
  std::vector<double> after(values.size());
  FromDoubles(dtype, values, narrow);
  ToDoubles(dtype, narrow, after);
  for (size_t i = 0; i < values.size(); ++i) {
    if (!std::isfinite(values[i])) continue;
    if (!std::isfinite(after[i])) {
      ++loss.overflows;
      continue;
    }
    loss.underflows += after[i] == 0 && values[i] != 0 ? 1 : 0;
    loss.largest_error = std::max(loss.largest_error, std::abs(after[i] - values[i]));
  }
}

absl::Status Measure(const TensorHandle& values, DType dtype, const Work& work, CastLoss& loss) {
  return ScanTensor(
      *values.checkpoint, values.id, work, [&](Segment& segment) -> absl::StatusOr<MergeStep> {
        CastLoss part;
        CKPT_RETURN_IF_ERROR(
            segment.ForEachDoubles([&](std::span<double> run) { AddLosses(run, dtype, part); }));
        return [&loss, part] {
          loss.overflows += part.overflows;
          loss.underflows += part.underflows;
          loss.largest_error = std::max(loss.largest_error, part.largest_error);
        };
      });
}

}  // namespace

absl::StatusOr<std::vector<CastLoss>> ReportCast(const Revision& base, const Step& step,
                                                 const Work& work) {
  const std::optional<DType> dtype = DTypeNamed(step.value);
  if (!dtype || KindOf(*dtype) != DTypeKind::kFloat) return std::vector<CastLoss>();
  Editor editor(base, work);
  CKPT_ASSIGN_OR_RETURN(std::vector<VariableId> variables, editor.Select(step.subject));
  variables = editor.WithSlots(std::move(variables));
  std::erase_if(variables, [&](VariableId variable) {
    const DType own = editor.ValuesOf(variable).info().dtype;
    return KindOf(own) != DTypeKind::kFloat || own == *dtype ||
           !editor.rules().IsCast(editor.model().meaning(variable));
  });
  for (const VariableId variable : variables) work.Expect(editor.ValuesOf(variable).info().bytes);
  std::vector<CastLoss> losses;
  for (const VariableId variable : variables) {
    CKPT_RETURN_IF_ERROR(Measure(editor.ValuesOf(variable), *dtype, work,
                                 losses.emplace_back(CastLoss{editor.PathOf(variable)})));
  }
  std::ranges::stable_sort(losses, std::greater<>(), [](const CastLoss& loss) {
    return std::tuple(loss.overflows, loss.underflows, loss.largest_error);
  });
  return losses;
}

absl::Status CheckNoOverflow(std::span<const CastLoss> losses, const Step& step) {
  int64_t values = 0;
  size_t variables = 0;
  for (; variables < losses.size() && losses[variables].overflows > 0; ++variables)
    values += losses[variables].overflows;
  if (values == 0 || step.clamps) return absl::OkStatus();
  return absl::OutOfRangeError(
      fmt::format("{} would overflow {}, in {}", Counted(values, "value"), step.value,
                  ListNames(variables, [&](size_t i) { return Printable(losses[i].name); })));
}

std::string SummaryOf(std::span<const CastLoss> losses) {
  const auto worst = std::ranges::max_element(losses, {}, &CastLoss::largest_error);
  int64_t underflows = 0;
  int64_t overflows = 0;
  for (const CastLoss& loss : losses) {
    underflows += loss.underflows;
    overflows += loss.overflows;
  }
  const std::string clamped =
      overflows > 0 ? fmt::format("Too large: {}. ", Counted(overflows, "value")) : "";
  if (worst == losses.end() || worst->largest_error == 0) return clamped + "No value is rounded.";
  return clamped + fmt::format("The largest error is {}, in {}.{}",
                               FormatRounded(worst->largest_error), Printable(worst->name),
                               underflows > 0 ? fmt::format(" Rounded to zero: {}.",
                                                            Counted(underflows, "value"))
                                              : "");
}

}  // namespace ckptscope
