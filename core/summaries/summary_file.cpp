#include "core/summaries/summary_file.h"

#include <cstring>

#include <absl/strings/numbers.h>

#include "core/base/numbers.h"
#include "core/storage/storage.h"

namespace ckptscope {
namespace {

using stored::Summary;

constexpr uint32_t kSummaryVersion = 1;
constexpr auto kStoredFigures =
    std::to_array({&Figures::min, &Figures::max, &Figures::mean, &Figures::std, &Figures::l2,
                   &Figures::p1, &Figures::p25, &Figures::p50, &Figures::p75, &Figures::p99});
constexpr auto kStoredCounts =
    std::to_array({&Statistics::count, &Statistics::nan, &Statistics::inf, &Statistics::zeros});

std::string TrailerOf(std::string_view message) {
  Checksum crc;
  crc.Add(ChecksumKind::kCrc32c, std::as_bytes(std::span(message)));
  const auto bytes = std::bit_cast<std::array<char, 4>>(crc.value());
  return {bytes.begin(), bytes.end()};
}

void StoreProblem(const absl::Status& status, Summary::Problem& problem) {
  problem.set_message(MessageOf(status));
  if (const std::optional<Fault> fault = FaultOf(status))
    problem.set_fault(static_cast<uint32_t>(*fault));
}

absl::Status StatusIn(const Summary::Problem& problem) {
  return problem.has_fault() && problem.fault() <= static_cast<uint32_t>(Fault::kDamagedIndex)
             ? FaultError(static_cast<Fault>(problem.fault()), problem.message())
             : absl::InvalidArgumentError(problem.message());
}

Summary::Sketch MessageOfSketch(const Sketch& sketch) {
  Summary::Sketch out;
  out.set_low(sketch.low);
  out.set_high(sketch.high);
  out.mutable_counts()->Add(sketch.counts.begin(), sketch.counts.end());
  return out;
}

Sketch SketchIn(const Summary& summary, uint32_t number) {
  if (std::cmp_greater_equal(number, summary.sketches_size())) return {};
  const Summary::Sketch& kept = summary.sketches(static_cast<int>(number));
  Sketch sketch{kept.low(), kept.high()};
  std::copy_n(kept.counts().begin(), std::min(kept.counts_size(), Sketch::kBins),
              sketch.counts.begin());
  return sketch;
}

// A tensor and its trace share their sketch.
class SketchPool {
 public:
  explicit SketchPool(Summary& summary) : summary_(summary) {
    for (uint32_t number = 0; const Summary::Sketch& sketch : summary.sketches())
      numbers_[sketch.SerializeAsString()] = number++;
  }

  uint32_t NumberOf(const Sketch& sketch) {
    Summary::Sketch message = MessageOfSketch(sketch);
    const auto [entry, is_new] =
        numbers_.try_emplace(message.SerializeAsString(), summary_.sketches_size());
    if (is_new) *summary_.add_sketches() = std::move(message);
    return entry->second;
  }

 private:
  Summary& summary_;
  absl::flat_hash_map<std::string, uint32_t> numbers_;
};

void StoreTrace(const Trace& trace, SketchPool& sketches, Summary::Trace& out) {
  out.set_path(trace.path);
  out.set_key(trace.key);
  out.set_role(static_cast<uint32_t>(trace.role));
  out.set_identity(trace.identity);
  out.set_count(trace.count);
  out.set_non_finite(trace.non_finite);
  out.set_l2(trace.l2);
  out.set_is_constant(trace.is_constant);
  if (trace.sketch) out.set_sketch(sketches.NumberOf(*trace.sketch));
  if (trace.update) out.set_update(*trace.update);
  out.set_norm_before(trace.norm_before);
  out.set_is_matrix(trace.is_matrix);
  out.set_has_rows(trace.has_rows);
  out.set_family(static_cast<uint64_t>(trace.family));
  if (trace.sibling_ratio) out.set_sibling_ratio(*trace.sibling_ratio);
}

Trace TraceIn(const Summary& summary, const Summary::Trace& kept) {
  return {
      .path = kept.path(),
      .role = static_cast<Role>(kept.role()),
      .identity = kept.identity(),
      .count = kept.count(),
      .non_finite = kept.non_finite(),
      .l2 = kept.l2(),
      .is_constant = kept.is_constant(),
      .sketch = kept.has_sketch() ? std::optional(SketchIn(summary, kept.sketch())) : std::nullopt,
      .update = kept.has_update() ? std::optional(kept.update()) : std::nullopt,
      .norm_before = kept.norm_before(),
      .key = kept.key(),
      .is_matrix = kept.is_matrix(),
      .has_rows = kept.has_rows(),
      .family = Family{kept.family()},
      .sibling_ratio =
          kept.has_sibling_ratio() ? std::optional(kept.sibling_ratio()) : std::nullopt};
}

void StoreStatistics(const Statistics& statistics, SketchPool& sketches, Summary::Tensor& out) {
  for (const auto member : kStoredCounts) out.add_counts(statistics.*member);
  if (const std::optional<Figures>& figures = statistics.figures) {
    for (const auto member : kStoredFigures) out.add_figures(*figures.*member);
    out.set_has_exact_quantiles(figures->has_exact_quantiles);
    out.set_sketch(sketches.NumberOf(figures->sketch));
  }
  if (const std::optional<IntegerRange>& range = statistics.integers) {
    for (const absl::int128 bound : {range->min, range->max})
      out.add_integer_range(FormatInteger(bound));
  }
}

// A right checksum does not show that we wrote the file.
bool IsInOrder(const Summary& summary) {
  const auto is_valid_tensor = [&](const Summary::Tensor& tensor) {
    return tensor.role() < kRoleCount && tensor.bytes() >= 0 &&
           IsValidShape(Shape(tensor.shape().begin(), tensor.shape().end())) &&
           std::cmp_less(tensor.slot_of(), summary.tensors_size());
  };
  const auto is_valid_trace = [](const Summary::Trace& trace) {
    return trace.role() < kRoleCount && trace.count() >= 0 && trace.non_finite() >= 0;
  };
  const auto is_valid_sketch = [](const Summary::Sketch& sketch) {
    return std::ranges::all_of(sketch.counts(),
                               [](float count) { return std::isfinite(count) && count >= 0; });
  };
  return std::ranges::all_of(summary.tensors(), is_valid_tensor) &&
         std::ranges::all_of(summary.traces(), is_valid_trace) &&
         std::ranges::all_of(summary.sketches(), is_valid_sketch) &&
         std::ranges::adjacent_find(summary.tensors(), std::greater_equal<>(),
                                    &Summary::Tensor::key) == summary.tensors().end();
}

}  // namespace

absl::StatusOr<Summary> ParseSummary(const std::string& bytes) {
  const std::string_view message =
      std::string_view(bytes).substr(0, bytes.size() - std::min<size_t>(4, bytes.size()));
  Summary summary;
  if (!bytes.ends_with(TrailerOf(message)) ||
      !summary.ParseFromArray(message.data(), static_cast<int>(message.size())))
    return FaultError(Fault::kChecksum, "the summary is damaged; scan its save again");
  if (summary.summary_version() != kSummaryVersion)
    return absl::UnimplementedError(
        fmt::format("it is a summary of version {}, and this ckptscope reads version {}",
                    summary.summary_version(), kSummaryVersion));
  if (!IsInOrder(summary))
    return FaultError(Fault::kDamagedIndex, "the summary contradicts itself");
  return summary;
}

absl::StatusOr<Summary> ReadSummary(const Address& file) {
  constexpr int64_t kLargest = 1 << 30;
  CKPT_ASSIGN_OR_RETURN(const std::string bytes, ReadWholeFile(file, kLargest));
  absl::StatusOr<Summary> summary = ParseSummary(bytes);
  if (!summary.ok()) return WithContext(summary.status(), file.text());
  return summary;
}

std::string BytesOfSummary(const Summary& summary) {
  const std::string message = summary.SerializeAsString();
  return message + TrailerOf(message);
}

Summary SummaryOf(const Snapshot& snapshot) {
  Summary summary;
  summary.set_summary_version(kSummaryVersion);
  summary.set_series(Address(snapshot.save.series).name());

  if (snapshot.save.number) summary.set_number(*snapshot.save.number);
  if (snapshot.global_step) summary.set_global_step(*snapshot.global_step);
  if (!snapshot.problem.ok()) StoreProblem(snapshot.problem, *summary.mutable_problem());
  SketchPool sketches(summary);
  for (const Trace& trace : snapshot.traces) StoreTrace(trace, sketches, *summary.add_traces());
  for (const std::string& key : snapshot.non_finite_keys) summary.add_non_finite_keys(key);
  for (const auto& [key, kind, value] : snapshot.counters) {
    Summary::Counter& counter = *summary.add_counters();
    counter.set_key(key);
    counter.set_kind(static_cast<uint32_t>(kind));
    counter.set_value(value);
  }
  summary.set_median_scale(snapshot.median_scale);
  return summary;
}

void AddTensors(const Model& model, std::span<const absl::StatusOr<Statistics>> statistics,
                Summary& summary) {
  SketchPool sketches(summary);
  for (size_t i = 0; i < statistics.size(); ++i) {
    const TensorInfo& info = model.stored().tensors()[i];
    const Meaning& meaning = model.meaning(TensorAt(i));
    Summary::Tensor& out = *summary.add_tensors();
    out.set_key(info.key);
    out.set_dtype(static_cast<uint32_t>(info.dtype));
    out.mutable_shape()->Add(info.shape.begin(), info.shape.end());
    out.set_bytes(info.bytes);
    const VariableId variable = model.VariableOf(TensorAt(i));
    if (model.NameOf(variable) != info.key && model.variable(variable).tensors.size() == 1)
      out.set_name(std::string(model.NameOf(variable)));
    if (model.PathOfKey(TensorAt(i)) != info.key)
      out.set_path(std::string(model.PathOfKey(TensorAt(i))));
    out.set_role(static_cast<uint32_t>(meaning.role));
    if (meaning.slot_of) out.set_slot_of(static_cast<uint32_t>(*meaning.slot_of));
    out.set_slot(meaning.slot.str());
    out.set_has_units_first(meaning.has_units_first);
    statistics[i].ok() ? StoreStatistics(*statistics[i], sketches, out)
                       : StoreProblem(statistics[i].status(), *out.mutable_problem());
  }
}

Snapshot SnapshotIn(const Summary& summary, const Save& save) {
  Snapshot snapshot{
      .save = save,
      .non_finite_keys = {summary.non_finite_keys().begin(), summary.non_finite_keys().end()},
      .median_scale = summary.median_scale(),
      .is_from_summary = true};
  if (summary.has_global_step()) snapshot.global_step = summary.global_step();
  if (summary.has_problem()) snapshot.problem = StatusIn(summary.problem());
  snapshot.traces.reserve(summary.traces_size());
  for (const Summary::Trace& trace : summary.traces())
    snapshot.traces.push_back(TraceIn(summary, trace));
  for (const Summary::Counter& counter : summary.counters())
    snapshot.counters.push_back(
        {counter.key(), static_cast<StepCounter::Kind>(counter.kind()), counter.value()});
  return snapshot;
}

absl::StatusOr<Statistics> StatisticsIn(const Summary& summary, const Summary::Tensor& tensor) {
  if (tensor.has_problem() || tensor.counts_size() != std::ssize(kStoredCounts))
    return StatusIn(tensor.problem());
  Statistics statistics;
  for (int i = 0; const auto member : kStoredCounts) statistics.*member = tensor.counts(i++);
  if (tensor.figures_size() == std::ssize(kStoredFigures)) {
    Figures figures{.has_exact_quantiles = tensor.has_exact_quantiles(),
                    .sketch = SketchIn(summary, tensor.sketch())};
    for (int i = 0; const auto member : kStoredFigures) figures.*member = tensor.figures(i++);
    statistics.figures = figures;
  }
  if (IntegerRange range; tensor.integer_range_size() == 2 &&
                          absl::SimpleAtoi(tensor.integer_range(0), &range.min) &&
                          absl::SimpleAtoi(tensor.integer_range(1), &range.max))
    statistics.integers = range;
  return statistics;
}

absl::Status DamageIn(const Summary& summary) {
  if (summary.has_problem()) return StatusIn(summary.problem());
  const auto damaged = std::ranges::find_if(summary.tensors(), &Summary::Tensor::has_problem);
  return damaged != summary.tensors().end() ? StatusIn(damaged->problem()) : absl::OkStatus();
}

}  // namespace ckptscope
