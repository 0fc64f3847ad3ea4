#include "core/analysis/statistics/difference.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

#include "core/analysis/reading_plan.h"
#include "core/analysis/scan.h"
#include "core/analysis/statistics/pair_kernels.h"
#include "core/base/numbers.h"
#include "core/base/scratch_bytes.h"
#include "core/tensor/region.h"

namespace ckptscope {
namespace {

// Smaller chunks cost more system calls, and larger ones leave the second-level cache.
constexpr int64_t kPairChunkBytes = 256 << 10;

bool HasFiniteSums(const Difference& sums) {
  return std::isfinite(sums.squares_of_a + sums.squares_of_b);
}

// `Sum` is double, which is faster, unless float64 values need a wider type.
template <typename Sum>
struct PairSums {
  int64_t compared = 0;
  Sum max_abs = 0;
  Sum squares_of_a = 0;
  Sum squares_of_b = 0;
  Sum squares_of_change = 0;
  Sum products = 0;

  void Add(Sum a, Sum b, Sum change) {
    ++compared;
    max_abs = std::max(max_abs, std::abs(change));
    squares_of_a += a * a;
    squares_of_b += b * b;
    squares_of_change += change * change;
    products += a * b;
  }

  void AddTo(Difference& whole) const {
    whole.Add({.compared = compared,
               .max_abs = static_cast<double>(max_abs),
               .squares_of_a = squares_of_a,
               .squares_of_b = squares_of_b,
               .squares_of_change = squares_of_change,
               .products = products});
  }
};

template <typename Sum>
void AddReals(std::span<const double> a, std::span<const double> b, Difference& whole) {
  PairSums<Sum> sums;
  for (size_t i = 0; i < a.size(); ++i) {
    if (std::isfinite(a[i]) && std::isfinite(b[i])) {
      sums.Add(a[i], b[i], Sum{b[i]} - a[i]);
    } else if (a[i] != b[i] && !(std::isnan(a[i]) && std::isnan(b[i]))) {
      ++whole.non_finite_changes;
    }
  }
  sums.AddTo(whole);
}

// Subtracts as integers, since different large ids could be equal as doubles.
template <typename Integer>
void AddExactly(std::span<const std::byte> a, std::span<const std::byte> b, Difference& whole) {
  PairSums<double> sums;
  for (size_t at = 0; at < a.size(); at += sizeof(Integer)) {
    Integer left = 0;
    Integer right = 0;
    std::memcpy(&left, &a[at], sizeof left);
    std::memcpy(&right, &b[at], sizeof right);
    const uint64_t change =
        static_cast<uint64_t>(std::max(left, right)) - static_cast<uint64_t>(std::min(left, right));
    sums.Add(static_cast<double>(left), static_cast<double>(right), static_cast<double>(change));
  }
  sums.AddTo(whole);
}

struct SegmentResult {
  Difference difference;
  std::array<Checksum, 2> crcs;
};

absl::StatusOr<SegmentResult> CompareSegment(const TensorHandle& a, const TensorHandle& b,
                                             size_t slice, Extent elements, const Work& work) {
  thread_local ReadBuffer<2 * kPairChunkBytes> buffer;
  const DType dtype = a.info().dtype;
  const int64_t width = WidthOf(dtype);
  SegmentResult result;
  for (int64_t first = elements.start; first < elements.end(); first += kPairChunkBytes / width) {
    CKPT_RETURN_IF_ERROR(work.CheckNotCancelled());
    const int64_t size = std::min(kPairChunkBytes, (elements.end() - first) * width);
    const auto left = buffer.bytes().first(size);
    const auto right = buffer.bytes().subspan(kPairChunkBytes, size);
    CKPT_RETURN_IF_ERROR(
        a.checkpoint->ReadElements({a.id, slice}, first, left, &result.crcs.front()));
    CKPT_RETURN_IF_ERROR(
        b.checkpoint->ReadElements({b.id, slice}, first, right, &result.crcs.back()));
    result.difference.Add(dtype, left, dtype, right);
    work.Advance(size);
  }
  return result;
}

// Compares tensors with the same layout in one pass, which also verifies their checksums.
absl::StatusOr<Difference> CompareInStep(const TensorHandle& a, const TensorHandle& b,
                                         const Work& work) {
  const TensorInfo& info = a.info();
  const int64_t segment = kSegmentBytes / WidthOf(info.dtype);
  Difference whole;
  for (size_t slice = 0; slice < info.slices.size(); ++slice) {
    const int64_t count = ElementCount(info.slices[slice]);
    std::array<Checksum, 2> crcs;
    CKPT_RETURN_IF_ERROR(
        ParallelReduce(CeilDivide(count, segment), [&](size_t number) -> absl::StatusOr<MergeStep> {
          const int64_t first = static_cast<int64_t>(number) * segment;
          CKPT_ASSIGN_OR_RETURN(
              const SegmentResult part,
              CompareSegment(a, b, slice, {first, std::min(segment, count - first)}, work));
          return [&whole, &crcs, part] {
            whole.Add(part.difference);
            crcs[0].Append(part.crcs[0]);
            crcs[1].Append(part.crcs[1]);
          };
        }));
    CKPT_RETURN_IF_ERROR(a.checkpoint->VerifyChecksum({a.id, slice}, crcs[0]));
    CKPT_RETURN_IF_ERROR(b.checkpoint->VerifyChecksum({b.id, slice}, crcs[1]));
  }
  return whole;
}

absl::Status AddBox(const TensorHandle& a, const TensorHandle& b, const Box& box,
                    Difference& difference) {
  CKPT_ASSIGN_OR_RETURN(const Region left, ReadRegion(*a.checkpoint, a.id, box));
  CKPT_ASSIGN_OR_RETURN(const Region right, ReadRegion(*b.checkpoint, b.id, box));
  if (left.dtype != right.dtype || left.gaps != right.gaps ||
      !std::ranges::equal(left.strings, right.strings, {}, &StringValue::head, &StringValue::head))
    difference.is_identical = false;
  if (IsNumeric(left.dtype) && IsNumeric(right.dtype))
    difference.Add(left.dtype, left.numbers, right.dtype, right.numbers);
  return absl::OkStatus();
}

absl::StatusOr<Difference> CompareByRegions(const TensorHandle& a, const TensorHandle& b,
                                            const Work& work) {
  const Shape shape = OverlapOf(a.info().shape, b.info().shape);
  const int64_t count = ElementCount(shape);
  const int64_t batch = IsNumeric(a.info().dtype) && IsNumeric(b.info().dtype) ? 64 << 10 : 1 << 10;
  Difference whole;
  CKPT_RETURN_IF_ERROR(
      ParallelReduce(CeilDivide(count, batch), [&](size_t number) -> absl::StatusOr<MergeStep> {
        CKPT_RETURN_IF_ERROR(work.CheckNotCancelled());
        const int64_t first = static_cast<int64_t>(number) * batch;
        const Extent run{first, std::min(batch, count - first)};
        Difference part;
        for (const Box& box : BoxesOfRun(shape, run)) CKPT_RETURN_IF_ERROR(AddBox(a, b, box, part));
        work.Advance(run.length * WidthOf(a.info().dtype));
        return [&whole, part] { whole.Add(part); };
      }));
  return whole;
}

// Opaque values are read in pieces, so returns one hash per piece.
absl::StatusOr<std::vector<size_t>> HashesOf(const TensorHandle& opaque) {
  std::vector<size_t> hashes;
  for (size_t slice = 0; slice < opaque.info().slices.size(); ++slice) {
    CKPT_RETURN_IF_ERROR(
        opaque.checkpoint->ReadOpaque({opaque.id, slice}, [&](std::string_view piece) {
          hashes.push_back(std::hash<std::string_view>()(piece));
          return absl::OkStatus();
        }));
  }
  return hashes;
}

}  // namespace

void Difference::Add(DType dtype_a, std::span<const std::byte> a, DType dtype_b,
                     std::span<const std::byte> b) {
  if (a.empty()) return;
  is_identical =
      is_identical && dtype_a == dtype_b && std::memcmp(a.data(), b.data(), a.size()) == 0;
  if (KindOf(dtype_a) == DTypeKind::kComplex && KindOf(dtype_b) == DTypeKind::kComplex)
    std::tie(dtype_a, dtype_b) = std::pair(PartOfComplex(dtype_a), PartOfComplex(dtype_b));
  if (dtype_a == DType::kFloat32 && dtype_b == DType::kFloat32) {
    if (const Difference sums = SumFloatPairs(a, b, is_identical); HasFiniteSums(sums)) {
      Add(sums);
      return;
    }
  }
  if (dtype_a == dtype_b && (dtype_a == DType::kInt64 || dtype_a == DType::kUInt64)) {
    (dtype_a == DType::kInt64 ? AddExactly<int64_t> : AddExactly<uint64_t>)(a, b, *this);
    return;
  }
  const size_t width = WidthOf(dtype_b);
  const bool is_wide = dtype_a == DType::kFloat64 || dtype_b == DType::kFloat64;
  std::vector<double> right;
  ForEachDoubles(dtype_a, a, [&](std::span<double> left) {
    right.resize(left.size());
    ToDoubles(dtype_b, b.first(left.size() * width), right);
    b = b.subspan(left.size() * width);
    (is_wide ? AddReals<WideSum> : AddReals<double>)(left, right, *this);
  });
}

void Difference::Add(std::span<const double> a, std::span<const double> b) {
  AddReals<WideSum>(a, b, *this);
}

void Difference::Add(const Difference& other) {
  is_identical = is_identical && other.is_identical;
  non_finite_changes += other.non_finite_changes;
  compared += other.compared;
  max_abs = std::max(max_abs, other.max_abs);
  squares_of_a += other.squares_of_a;
  squares_of_b += other.squares_of_b;
  squares_of_change += other.squares_of_change;
  products += other.products;
}

double Difference::RelativeL2() const {
  return squares_of_change == 0 ? 0
                                : static_cast<double>(std::sqrt(squares_of_change / squares_of_a));
}

std::optional<double> Difference::Cosine() const {
  if (squares_of_a == 0 || squares_of_b == 0) return std::nullopt;
  return std::clamp(static_cast<double>(products / std::sqrt(squares_of_a * squares_of_b)), -1.0,
                    1.0);
}

absl::StatusOr<Difference> CompareTensors(const TensorHandle& a, const TensorHandle& b,
                                          const Work& work) {
  const TensorInfo& left = a.info();
  const TensorInfo& right = b.info();
  CKPT_RETURN_IF_ERROR(left.problem);
  CKPT_RETURN_IF_ERROR(right.problem);
  for (const TensorHandle* each : {&a, &b})
    CKPT_RETURN_IF_ERROR(VerifyInputsOnce(*each->checkpoint, each->id, work));
  if (IsNumeric(left.dtype) && left.dtype == right.dtype && left.shape == right.shape &&
      left.slices == right.slices) {
    ReadingOrder order;
    order.AddPair(*a.checkpoint, a.id, *b.checkpoint, b.id);
    const auto plan = order.Plan();
    return CompareInStep(a, b, work);
  }

  for (const TensorHandle* each : {&a, &b})
    CKPT_RETURN_IF_ERROR(VerifyTensor(*each->checkpoint, each->id, {work.stop}));
  if (KindOf(left.dtype) != DTypeKind::kOpaque && KindOf(right.dtype) != DTypeKind::kOpaque)
    return CompareByRegions(a, b, work);
  if (left.dtype != right.dtype) return Difference{.is_identical = false};
  CKPT_ASSIGN_OR_RETURN(const std::vector<size_t> hashes_a, HashesOf(a));
  CKPT_ASSIGN_OR_RETURN(const std::vector<size_t> hashes_b, HashesOf(b));
  return Difference{.is_identical = hashes_a == hashes_b};
}

Shape OverlapOf(const Shape& a, const Shape& b) {
  Shape overlap(a.size());
  std::ranges::transform(a, b, overlap.begin(), std::ranges::min);
  return overlap;
}

}  // namespace ckptscope
