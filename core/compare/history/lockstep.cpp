#include "core/compare/history/lockstep.h"

#include "core/analysis/scan.h"
#include "core/analysis/statistics/measurement.h"
#include "core/base/numbers.h"
#include "core/base/scratch_bytes.h"

namespace ckptscope {
namespace {

// Long enough that emptying the counter after each piece costs little.
constexpr int64_t kPieceBytes = 1 << 20;

// What a run of elements of one tensor has given.
struct Lane {
  bool is_sound = true;
  Gathered gathered;
  Difference difference;
  Checksum crc;

  void Merge(const Lane& next) {
    is_sound = is_sound && next.is_sound;
    gathered.Merge(next.gathered);
    difference.Add(next.difference);
    crc.Append(next.crc);
  }
};

class LockstepReader {
 public:
  LockstepReader(std::span<const TensorHandle> series, bool first_is_known, size_t segments_at_once,
                 const Work& work)
      : series_(series),
        segments_at_once_(segments_at_once),
        info_(series.front().info()),
        work_(work),
        measurements_(series.size()),
        lanes_(series.size()) {
    for (size_t i = first_is_known ? 1 : 0; i < series.size(); ++i) {
      const auto begun = Measurement::Begin(*series[i].checkpoint, series[i].id);
      lanes_[i].is_sound = begun.ok();
      if (begun.ok()) measurements_[i] = *begun;
    }
  }

  absl::StatusOr<std::vector<SeriesStep>> Read() {
    for (size_t slice = 0; slice < info_.slices.size(); ++slice)
      CKPT_RETURN_IF_ERROR(ReadSlice(slice));
    std::vector<SeriesStep> steps(series_.size());
    for (size_t i = 0; i < steps.size(); ++i) {
      std::optional<Measurement>& measurement = measurements_[i];
      if (!lanes_[i].is_sound || !measurement) continue;
      const auto statistics = measurement->Finish(std::move(lanes_[i].gathered), work_);
      if (statistics.ok()) steps[i].statistics = *statistics;
      if (i > 0 && lanes_[i - 1].is_sound) steps[i].difference = lanes_[i].difference;
    }
    return steps;
  }

 private:
  // The segments are those of a scan, so the statistics are the same to the last bit.
  absl::Status ReadSlice(size_t slice) {
    const int64_t segment = kSegmentBytes / WidthOf(info_.dtype);
    const int64_t count = ElementCount(info_.slices[slice]);
    CKPT_RETURN_IF_ERROR(ParallelReduce(
        CeilDivide(count, segment),
        [&](size_t number) -> absl::StatusOr<MergeStep> {
          const int64_t first = static_cast<int64_t>(number) * segment;
          CKPT_ASSIGN_OR_RETURN(std::vector<Lane> parts,
                                ReadSegment(slice, {first, std::min(segment, count - first)}));
          return [this, parts = std::move(parts)] {
            for (size_t i = 0; i < parts.size(); ++i) lanes_[i].Merge(parts[i]);
          };
        },
        segments_at_once_));
    for (size_t i = 0; i < lanes_.size(); ++i) {
      const auto& [checkpoint, id] = series_[i];
      if (!checkpoint->VerifyChecksum({id, slice}, std::exchange(lanes_[i].crc, {})).ok())
        lanes_[i].is_sound = false;
    }
    return absl::OkStatus();
  }

  absl::StatusOr<std::vector<Lane>> ReadSegment(size_t slice, Extent elements) const {
    const DType dtype = info_.dtype;
    const int64_t width = WidthOf(dtype);
    thread_local ReadBuffer<2 * kPieceBytes> buffer;
    std::vector<Lane> parts(series_.size());
    for (int64_t first = elements.start; first < elements.end(); first += kPieceBytes / width) {
      const int64_t size = std::min(kPieceBytes, (elements.end() - first) * width);
      auto piece = buffer.bytes().first(size);
      auto before = buffer.bytes().subspan(kPieceBytes, size);
      for (size_t i = 0; i < parts.size(); ++i, std::swap(piece, before)) {
        CKPT_RETURN_IF_ERROR(work_.CheckNotCancelled());
        const auto& [checkpoint, id] = series_[i];
        Lane& part = parts[i];
        part.is_sound =
            part.is_sound && checkpoint->ReadElements({id, slice}, first, piece, &part.crc).ok();
        const std::optional<Measurement>& measurement = measurements_[i];
        if (!part.is_sound || !measurement) continue;
        CodeCounter counter;
        measurement->Add(piece, counter, part.gathered);
        MergeCounts(part.gathered.codes, counter.Take());
        if (i > 0) part.difference.Add(dtype, before, dtype, piece);
        work_.Advance(size);
      }
    }
    return parts;
  }

  std::span<const TensorHandle> series_;
  size_t segments_at_once_;
  const TensorInfo& info_;
  const Work& work_;
  std::vector<std::optional<Measurement>> measurements_;
  std::vector<Lane> lanes_;
};

bool IsStoredNumbers(const TensorHandle& tensor) {
  const TensorInfo& info = tensor.info();
  return IsNumeric(info.dtype) && info.problem.ok() && !info.slices.empty() &&
         std::ranges::none_of(tensor.checkpoint->OriginsOf(tensor.id), [](const Origin& origin) {
           return origin.checkpoint->stored_inputs() != nullptr;
         });
}

}  // namespace

bool CanReadInLockstep(const TensorHandle& a, const TensorHandle& b) {
  return a.info().dtype == b.info().dtype && a.info().shape == b.info().shape &&
         a.info().slices == b.info().slices && IsStoredNumbers(a) && IsStoredNumbers(b);
}

absl::StatusOr<std::vector<SeriesStep>> ReadInLockstep(std::span<const TensorHandle> series,
                                                       bool first_is_known, size_t segments_at_once,
                                                       const Work& work) {
  return LockstepReader(series, first_is_known, segments_at_once, work).Read();
}

}  // namespace ckptscope
