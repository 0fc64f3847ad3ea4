#include <cmath>

#include <fmt/format.h>

#include "core/analysis/health/matrices.h"
#include "core/analysis/rows/rows.h"
#include "core/base/numbers.h"
#include "core/base/text.h"
#include "core/findings/checks.h"
#include "core/model/slot_names.h"
#include "core/tensor/region.h"

namespace ckptscope {
namespace {

constexpr double kHuge = 1e30;

using IsBad = bool (*)(double);

// Returns the first bad element in each row, for at most `most` rows.
std::vector<Index> FirstBadCells(const Checkpoint& checkpoint, TensorId tensor, IsBad is_bad,
                                 size_t most, const Work& work) {
  const Shape& shape = checkpoint.tensor(tensor).shape;
  std::vector<Index> cells;
  std::vector<double> values;
  ForEachRegion(checkpoint, tensor, WholeBox(shape), work,
                [&](const Region& region, int64_t first) {
                  values.resize(region.count);
                  ToDoubles(region.dtype, region.numbers, values);
                  for (int64_t i = 0; i < region.count && cells.size() < most; ++i) {
                    if (!is_bad(values[i])) continue;
                    Index cell = IndexAt(shape, first + i);
                    if (cells.empty() || cell[0] != cells.back()[0])
                      cells.push_back(std::move(cell));
                  }
                  return cells.size() < most;
                })
      .IgnoreError();
  return cells;
}

// A plain tensor, or all the partitions of a table's values.
struct Subject {
  VariableId variable;
  std::vector<TensorId> tensors;
  bool is_table = false;
  int64_t count = 0;
  int64_t nan = 0;
  int64_t inf = 0;
  double min = HUGE_VAL;
  double max = -HUGE_VAL;
};

void Report(Inspection& inspection, const Subject& subject, Finding finding, IsBad is_bad) {
  const Model& model = inspection.model;
  finding.tensor = subject.tensors.front();
  finding.subject = subject.is_table ? model.SubjectOf(subject.variable)
                                     : model.stored().tensor(*finding.tensor).key;
  if (is_bad != nullptr && subject.is_table) {
    const Rows rows(model, subject.variable);
    for (const Index& cell :
         FirstBadCells(*rows.columns(), rows.TensorOf(Rows::Column::kValues).value(), is_bad,
                       inspection.options.most_ids, inspection.work)) {
      if (auto id = rows.IdOf(cell[0]); id.ok()) finding.ids.push_back(*std::move(id));
    }
  } else if (is_bad != nullptr) {
    for (const Index& cell :
         FirstBadCells(model.stored(), *finding.tensor, is_bad, 1, inspection.work))
      finding.first_cell = cell;
    if (finding.first_cell && !finding.first_cell->empty())
      finding.message += ", first at " + FormatShape(*finding.first_cell);
  }
  inspection.findings.push_back(std::move(finding));
}

// Biases and scales are initialised to a constant, so check only other matrices.
void CheckConstantWeight(Inspection& inspection, const Subject& subject) {
  const std::string name(inspection.model.NameOf(subject.variable));
  if (IsBiasOrScale(name)) return;
  // One factor of an adapter starts at zero.
  if (IsAdapterName(name) && subject.min == 0 && !IsSettled(inspection.counters)) return;
  const Shape& shape = inspection.model.stored().tensor(subject.tensors.front()).shape;
  if (std::ranges::count_if(shape, [](int64_t size) { return size > 1; }) < 2 ||
      subject.nan + subject.inf > 0)
    return;
  Report(
      inspection, subject,
      {.kind = subject.min == 0 ? "zero_weight" : "constant_weight",
       .severity = Severity::kWarning,
       .message = fmt::format("all {} are {}", Counted(subject.count, "value"),
                              FormatRounded(subject.min)),
       .advice =
           "Unless it is initialised this way, the weight got no gradient or was never restored. "
           "Check that it is connected and trained."},
      nullptr);
}

void CheckSubject(Inspection& inspection, Subject subject) {
  for (const TensorId tensor : subject.tensors) {
    const Statistics* part = inspection.StatisticsOf(tensor);
    if (part == nullptr) continue;
    subject.count += part->count;
    subject.nan += part->nan;
    subject.inf += part->inf;
    if (!part->figures) continue;
    subject.min = std::min(subject.min, part->figures->min);
    subject.max = std::max(subject.max, part->figures->max);
  }
  const Meaning& meaning = inspection.model.meaning(subject.variable);
  const bool is_slot = meaning.role == Role::kSlot;
  if (meaning.may_be_infinite) return;
  if (subject.nan + subject.inf > 0) {
    Report(inspection, subject,
           {.kind = "non_finite",
            .message = fmt::format("{} NaN and {} infinite among {}", FormatCount(subject.nan),
                                   FormatCount(subject.inf), Counted(subject.count, "value")),
            .advice =
                is_slot
                    ? "The next update spreads these values to the weight. Go back to an earlier "
                      "save, or reset this slot."
                    : "These values spread to everything computed from them, and training does not "
                      "recover. Go back to the last finite save."},
           [](double value) { return !std::isfinite(value); });
  }
  if (const double largest = std::max(-subject.min, subject.max); largest > kHuge) {
    Report(inspection, subject,
           {.kind = "huge_value",
            .severity = Severity::kWarning,
            .message = fmt::format("values reach a magnitude of {}", FormatRounded(largest)),
            .advice = "Squaring such a value overflows float32. Unless this is a mask, the run is "
                      "diverging or the memory was never initialised."},
           [](double value) { return std::isfinite(value) && std::abs(value) > kHuge; });
  }
  if (is_slot && IsSecondMoment(meaning.slot) && subject.min < 0) {
    Report(inspection, subject,
           {.kind = "negative_second_moment",
            .message = fmt::format("a sum of squares goes down to {}", FormatRounded(subject.min)),
            .advice = "The next update takes its square root, which makes the weight NaN. Reset "
                      "this slot, or use another save."},
           [](double value) { return value < 0 && std::isfinite(value); });
  }
  if (meaning.role == Role::kWeight && subject.min == subject.max)
    CheckConstantWeight(inspection, subject);
}

}  // namespace

void CheckValues(Inspection& inspection) {
  const Model& model = inspection.model;
  for (size_t i = 0; i < model.variables().size(); ++i) {
    const auto id = static_cast<VariableId>(i);
    if (const KeyedTable* table = model.variable(id).table) {
      CheckSubject(inspection, {.variable = id, .tensors = table->values, .is_table = true});
      continue;
    }
    for (const TensorId tensor : model.variable(id).tensors)
      CheckSubject(inspection, {.variable = id, .tensors = {tensor}});
  }
}

}  // namespace ckptscope
