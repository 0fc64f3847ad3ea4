#include "core/analysis/statistics/binned_pass.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cfloat>
#include <cmath>
#include <cstring>

#include "core/analysis/scan.h"
#include "core/analysis/statistics/code_counter.h"

namespace ckptscope {
namespace {

constexpr uint16_t kSignBit = 0x8000;
constexpr uint16_t kFirstNonFiniteCode = 0x7F80;
constexpr std::array kLevels = {0.01, 0.25, 0.5, 0.75, 0.99};

absl::StatusOr<std::vector<double>> SampleFiniteValues(const Checkpoint& checkpoint,
                                                       TensorId tensor) {
  constexpr int64_t kPlaces = 8;
  constexpr int64_t kRun = 32;
  const TensorInfo& info = checkpoint.tensor(tensor);
  std::vector<double> sample;
  std::vector<std::byte> run;
  for (int64_t place = 0; place < kPlaces; ++place) {
    const size_t slice = place * info.slices.size() / kPlaces;
    const int64_t count = ElementCount(info.slices[slice]);
    const int64_t first = count / kPlaces * place;
    run.resize(std::min(kRun, count - first) * WidthOf(info.dtype));
    if (run.empty()) continue;
    CKPT_RETURN_IF_ERROR(checkpoint.ReadElements({tensor, slice}, first, run));
    ForEachDoubles(info.dtype, run, [&](std::span<double> values) {
      std::ranges::copy_if(values, std::back_inserter(sample),
                           [](double x) { return std::isfinite(x); });
    });
  }
  SortDoubles(sample);
  return sample;
}

// Chooses a frame for data that mostly lies between `low` and `high`.
Frame FrameFor(double low, double median, double high, double largest_magnitude) {
  // A pivot of zero keeps the relative precision of small values, which second moments need. Use it
  // for any data that comes near zero.
  const bool is_wide = std::max(-low, high) * 0.85 <= high - low;
  const double pivot = is_wide ? 0 : median;
  return {.pivot = pivot,
          .moment_scale = ScaleFor(largest_magnitude),
          .bin_scale = ScaleFor(std::max(high - pivot, pivot - low))};
}

Frame FrameFor(const std::vector<double>& sample) {
  if (sample.empty()) return {};
  const size_t tail = sample.size() / 50;
  return FrameFor(sample[tail], sample[sample.size() / 2], sample[sample.size() - 1 - tail],
                  std::max(-sample.front(), sample.back()));
}

// Measures the chunks of one segment.
class SegmentMeasure {
 public:
  SegmentMeasure(DType dtype, const Frame& frame, int64_t count)
      : dtype_(dtype),
        frame_(frame),
        takes_floats_(dtype == DType::kFloat32 && frame.moment_scale == 1 && frame.bin_scale == 1 &&
                      std::abs(frame.pivot) < 1e30),
        counter_(count) {}

  void Add(std::span<const std::byte> chunk) {
    IncludeWideIntegers(dtype_, chunk, integers);
    const size_t block_bytes = offsets_.size() * WidthOf(dtype_);
    for (size_t at = 0; at < chunk.size(); at += block_bytes) {
      const auto block = chunk.subspan(at, std::min(block_bytes, chunk.size() - at));
      if (takes_floats_ &&
          Accept(MeasureFiniteFloats(block, static_cast<float>(frame_.pivot), offsets_))) {
        continue;
      }
      ForEachDoubles(dtype_, block, [&](std::span<double> values) {
        moments.Merge(MeasureDoubles(values, frame_, offsets_));
        CountOffsets(values.size());
      });
    }
  }

  CodeCounts TakeCounts() { return counter_.Take(); }

  Moments moments;
  IntegerRange integers;

 private:
  bool Accept(const Moments& unmasked) {
    if (!std::isfinite(unmasked.sum)) return false;
    moments.Merge(unmasked);
    CountOffsets(unmasked.finite);
    return true;
  }

  void CountOffsets(size_t count) {
    counter_.Add(std::as_bytes(std::span(offsets_).first(count)), sizeof(float));
  }

  DType dtype_;
  Frame frame_;
  bool takes_floats_;
  CodeCounter counter_;
  alignas(64) std::array<float, 1024> offsets_{};
};

Bucket BucketOf(CodeCount bin, const BinnedPass& pass, DType dtype) {
  const auto edge = [&](uint32_t code) {
    return std::bit_cast<float>(code << 16) / pass.frame.bin_scale;
  };
  const uint32_t magnitude = bin.code & ~kSignBit;
  double near = edge(magnitude);
  double far = edge(magnitude + 1);
  if (IsInteger(dtype)) {
    near = std::ceil(near);
    far = std::max(near, std::ceil(far) - 1);
  }
  const double sign = bin.code >= kSignBit ? -1 : 1;
  const auto place = [&](double offset) {
    return std::clamp(pass.frame.pivot + (sign * offset), pass.moments.min, pass.moments.max);
  };
  return {std::min(place(near), place(far)), std::max(place(near), place(far)), bin.count};
}

Distribution DistributionOf(CodeCounts bins, const BinnedPass& pass, DType dtype) {
  std::erase_if(bins, [](CodeCount bin) { return (bin.code & ~kSignBit) >= kFirstNonFiniteCode; });
  // Negative codes sort after positive codes, and a higher negative code is a lower value.
  const auto negative = std::ranges::lower_bound(bins, kSignBit, {}, &CodeCount::code);
  std::reverse(negative, bins.end());
  std::ranges::rotate(bins, negative);

  int64_t at_pivot = 0;
  for (const CodeCount& bin : bins) at_pivot += (bin.code & ~kSignBit) == 0 ? bin.count : 0;
  const bool only_zeros_at_pivot = pass.frame.pivot == 0 && at_pivot == pass.moments.zeros;

  std::vector<Bucket> buckets;
  buckets.reserve(bins.size());
  for (const CodeCount& bin : bins) {
    const bool is_zeros = only_zeros_at_pivot && (bin.code & ~kSignBit) == 0;
    buckets.push_back(is_zeros ? Bucket{0, 0, bin.count} : BucketOf(bin, pass, dtype));
  }
  return Distribution(std::move(buckets));
}

absl::StatusOr<BinnedPass> RunPass(const Checkpoint& checkpoint, TensorId tensor, Frame frame,
                                   const Work& work) {
  const DType dtype = checkpoint.tensor(tensor).dtype;
  // The float kernel and the bins must agree on the pivot.
  if (dtype == DType::kFloat32) frame.pivot = static_cast<float>(frame.pivot);
  if (IsInteger(dtype)) frame.pivot = std::round(frame.pivot);
  BinnedPass pass{.frame = frame};
  CodeCounts bins;
  CKPT_RETURN_IF_ERROR(
      ScanTensor(checkpoint, tensor, work, [&](Segment& segment) -> absl::StatusOr<MergeStep> {
        SegmentMeasure measure(dtype, frame, segment.element_count());
        CKPT_RETURN_IF_ERROR(segment.ForEachChunk([&](auto chunk) { measure.Add(chunk); }));
        return [&, moments = measure.moments, integers = measure.integers,
                counts = measure.TakeCounts()] {
          pass.moments.Merge(moments);
          pass.integers = {std::min(pass.integers.min, integers.min),
                           std::max(pass.integers.max, integers.max)};
          MergeCounts(bins, counts);
        };
      }));
  if (pass.moments.finite > 0) pass.distribution = DistributionOf(std::move(bins), pass, dtype);
  return pass;
}

// Returns a frame for another pass, or nullopt if this pass was precise enough.
std::optional<Frame> BetterFrame(const BinnedPass& pass, DType dtype) {
  if (!pass.distribution) return std::nullopt;
  const Distribution& found = *pass.distribution;
  const double tolerance = (0.01 * found.BucketAt(0.99).low) - (0.01 * found.BucketAt(0.01).high);
  const double resolution = dtype == DType::kFloat32 ? FLT_EPSILON : 4 * DBL_EPSILON;
  const bool are_bins_narrow = std::ranges::all_of(kLevels, [&](double level) {
    const Bucket& bucket = found.BucketAt(level);
    return bucket.high - bucket.low <= std::max(tolerance, resolution * std::abs(bucket.low));
  });
  const double largest = std::max(-pass.moments.min, pass.moments.max);
  const double scaled = largest * pass.frame.moment_scale;
  const bool are_squares_in_range = largest == 0 || (scaled > 1e-120 && scaled < 1e120);
  if (are_bins_narrow && are_squares_in_range) return std::nullopt;
  return FrameFor(found.BucketAt(0.01).low, found.Quantile(0.5), found.BucketAt(0.99).high,
                  largest);
}

template <typename T>
void IncludeAs(std::span<const std::byte> elements, IntegerRange& range) {
  T lowest = std::numeric_limits<T>::max();
  T highest = std::numeric_limits<T>::min();
  for (size_t at = 0; at < elements.size(); at += sizeof(T)) {
    T value;
    std::memcpy(&value, &elements[at], sizeof value);
    lowest = std::min(lowest, value);
    highest = std::max(highest, value);
  }
  range = {std::min<absl::int128>(range.min, lowest), std::max<absl::int128>(range.max, highest)};
}

}  // namespace

absl::StatusOr<BinnedPass> MeasureInBins(const Checkpoint& checkpoint, TensorId tensor,
                                         const Work& work) {
  // Each pass gains seven bits at least.
  constexpr int kMostPasses = 12;
  const TensorInfo& info = checkpoint.tensor(tensor);
  CKPT_ASSIGN_OR_RETURN(const std::vector<double> sample, SampleFiniteValues(checkpoint, tensor));
  Frame frame = FrameFor(sample);
  for (int passes = 1;; ++passes) {
    CKPT_ASSIGN_OR_RETURN(BinnedPass pass, RunPass(checkpoint, tensor, frame, work));
    const std::optional<Frame> better = BetterFrame(pass, info.dtype);
    if (!better || passes == kMostPasses) return pass;
    frame = *better;
    work.Expect(info.bytes);
  }
}

void IncludeWideIntegers(DType dtype, std::span<const std::byte> elements, IntegerRange& range) {
  if (dtype == DType::kInt64) IncludeAs<int64_t>(elements, range);
  if (dtype == DType::kUInt64) IncludeAs<uint64_t>(elements, range);
}

double ScaleFor(double magnitude) {
  if (magnitude == 0 || (magnitude > 1e-30 && magnitude <= FLT_MAX)) return 1;
  return std::ldexp(1.0, std::clamp(-std::ilogb(std::min(magnitude, DBL_MAX)), -1000, 1000));
}

}  // namespace ckptscope
