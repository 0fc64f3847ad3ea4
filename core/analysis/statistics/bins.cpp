#include "core/analysis/statistics/bins.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cfloat>
#include <cmath>

#include "core/analysis/scan.h"
#include "core/base/scratch_bytes.h"

namespace ckptscope {
namespace {

constexpr uint16_t kSignBit = 0x8000;
constexpr uint16_t kFirstNonFiniteCode = 0x7F80;
constexpr std::array kLevels = {0.01, 0.25, 0.5, 0.75, 0.99};

// One read at the start. Reads further on would break the disk's read-ahead, or cost a request
// each.
absl::StatusOr<std::vector<double>> SampleFiniteValues(const Checkpoint& checkpoint,
                                                       TensorId tensor) {
  constexpr int64_t kMostRead = 4096;
  constexpr size_t kStride = 17;
  const TensorInfo& info = checkpoint.tensor(tensor);
  const auto count_of = [](const Box& slice) { return ElementCount(slice); };
  const Box* slice = std::ranges::max_element(info.slices, {}, count_of);
  std::vector<double> values(std::min(kMostRead, count_of(*slice)));
  ScratchBytes elements(values.size() * WidthOf(info.dtype));
  CKPT_RETURN_IF_ERROR(checkpoint.ReadElements(
      {tensor, static_cast<size_t>(slice - info.slices.begin())}, 0, elements.bytes()));
  ToDoubles(info.dtype, elements.bytes(), values);
  std::vector<double> sample;
  for (size_t i = 0; i < values.size(); i += kStride) {
    if (std::isfinite(values[i])) sample.push_back(values[i]);
  }
  SortNumbers(sample);
  return sample;
}

// Chooses a frame for data that mostly lies between `low` and `high`.
Frame FrameFor(DType dtype, double low, double median, double high, double largest_magnitude) {
  // A pivot of zero keeps the relative precision of small values, which second moments need. Use it
  // for any data that comes near zero.
  const bool is_wide = std::max(-low, high) * 0.85 <= high - low;
  double pivot = is_wide ? 0 : median;
  // The float kernel and the bins must agree on the pivot.
  if (dtype == DType::kFloat32) pivot = static_cast<float>(pivot);
  if (IsInteger(dtype)) pivot = std::round(pivot);
  return {.pivot = pivot,
          .moment_scale = ScaleFor(largest_magnitude),
          .bin_scale = ScaleFor(std::max(high - pivot, pivot - low))};
}

}  // namespace

absl::StatusOr<Frame> FirstFrameFor(const Checkpoint& checkpoint, TensorId tensor) {
  CKPT_ASSIGN_OR_RETURN(const std::vector<double> sample, SampleFiniteValues(checkpoint, tensor));
  if (sample.empty()) return Frame{};
  const size_t tail = sample.size() / 50;
  return FrameFor(checkpoint.tensor(tensor).dtype, sample[tail], sample[sample.size() / 2],
                  sample[sample.size() - 1 - tail], std::max(-sample.front(), sample.back()));
}

void AddToBins(DType dtype, const Frame& frame, std::span<const std::byte> elements,
               CodeCounter& bins, Moments& moments) {
  constexpr size_t kBlockBytes = 32 << 10;
  const bool takes_floats = dtype == DType::kFloat32 && frame.moment_scale == 1 &&
                            frame.bin_scale == 1 && std::abs(frame.pivot) < 1e30;
  std::array<float, kDoublesAtOnce> offsets;  // NOLINT(*-member-init): written before it is read.
  for (size_t at = 0; at < elements.size(); at += kBlockBytes) {
    const auto block = elements.subspan(at, std::min(kBlockBytes, elements.size() - at));
    if (takes_floats) {
      const Moments unmasked = MeasureFiniteFloats(block, static_cast<float>(frame.pivot), bins);
      if (std::isfinite(unmasked.sum)) {
        moments.Merge(unmasked);
        continue;
      }
    }
    ForEachDoubles(dtype, block, [&](std::span<double> values) {
      moments.Merge(MeasureDoubles(values, frame, offsets));
      if (!takes_floats)
        bins.Add(std::as_bytes(std::span(offsets).first(values.size())), sizeof(float));
    });
  }
}

Distribution DistributionOfBins(DType dtype, const Frame& frame, CodeCounts bins,
                                const Moments& moments) {
  std::erase_if(bins, [](CodeCount bin) { return (bin.code & ~kSignBit) >= kFirstNonFiniteCode; });
  // Negative codes sort after positive codes, and a higher negative code is a lower value.
  const auto negative = std::ranges::lower_bound(bins, kSignBit, {}, &CodeCount::code);
  std::reverse(negative, bins.end());
  std::ranges::rotate(bins, negative);

  int64_t at_pivot = 0;
  for (const CodeCount& bin : bins) at_pivot += (bin.code & ~kSignBit) == 0 ? bin.count : 0;
  const bool only_zeros_at_pivot = frame.pivot == 0 && at_pivot == moments.zeros;

  const bool is_integer = IsInteger(dtype);
  const double unit = 1 / frame.bin_scale;
  const auto bucket_of = [&](CodeCount bin) -> Bucket {
    const uint32_t magnitude = bin.code & ~kSignBit;
    if (only_zeros_at_pivot && magnitude == 0) return {0, 0, bin.count};
    double near = std::bit_cast<float>(magnitude << 16) * unit;
    double far = std::bit_cast<float>((magnitude + 1) << 16) * unit;
    if (is_integer) {
      near = std::ceil(near);
      far = std::max(near, std::ceil(far) - 1);
    }
    const auto place = [&](double offset) {
      return std::clamp(frame.pivot + offset, moments.min, moments.max);
    };
    return bin.code >= kSignBit ? Bucket{place(-far), place(-near), bin.count}
                                : Bucket{place(near), place(far), bin.count};
  };
  std::vector<Bucket> buckets(bins.size());
  std::ranges::transform(bins, buckets.begin(), bucket_of);
  return Distribution(std::move(buckets));
}

std::optional<Frame> BetterFrame(DType dtype, const Frame& frame, const Distribution& found,
                                 const Moments& moments) {
  const double tolerance = (0.01 * found.BucketAt(0.99).low) - (0.01 * found.BucketAt(0.01).high);
  const double resolution = dtype == DType::kFloat32 ? FLT_EPSILON : 4 * DBL_EPSILON;
  const bool are_bins_narrow = std::ranges::all_of(kLevels, [&](double level) {
    const Bucket& bucket = found.BucketAt(level);
    return bucket.high - bucket.low <= std::max(tolerance, resolution * std::abs(bucket.low));
  });
  const double largest = std::max(-moments.min, moments.max);
  const double scaled = largest * frame.moment_scale;
  const bool are_squares_in_range = largest == 0 || (scaled > 1e-120 && scaled < 1e120);
  const Frame fitting = FrameFor(dtype, found.BucketAt(0.01).low, found.Quantile(0.5),
                                 found.BucketAt(0.99).high, largest);
  // The sample may be narrow where the whole is not, and its pivot would blur the small values.
  const bool has_needless_pivot = frame.pivot != 0 && fitting.pivot == 0;
  if (are_bins_narrow && are_squares_in_range && !has_needless_pivot) return std::nullopt;
  return fitting;
}

double ScaleFor(double magnitude) {
  if (magnitude == 0 || (magnitude > 1e-30 && magnitude <= FLT_MAX)) return 1;
  return std::ldexp(1.0, std::clamp(-std::ilogb(std::min(magnitude, DBL_MAX)), -1000, 1000));
}

}  // namespace ckptscope
