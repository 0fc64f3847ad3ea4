#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <numeric>
#include <span>
#include <vector>

namespace ckptscope {

// `count` values between `low` and `high`. The values are exact if the bounds are equal.
struct Bucket {
  double low;
  double high;
  int64_t count;
};

// A histogram small enough to keep for every tensor. It spans most of the values; outliers are
// counted in the first and last bins.
struct Sketch {
  static constexpr int kBins = 24;

  double low = 0;
  double high = 0;
  std::array<float, kBins> counts{};
};

// Finite values in ascending order.
class Distribution {
 public:
  // There must be at least one bucket, and none may be empty.
  explicit Distribution(std::vector<Bucket> buckets);

  int64_t count() const { return ends_.back(); }
  double min() const { return buckets_.front().low; }
  double max() const { return buckets_.back().high; }

  // Interpolates between ranks as NumPy does, and within a bucket evenly.
  double Quantile(double level) const;
  const Bucket& BucketAt(double level) const;

  Sketch MakeSketch() const;

  // Only for buckets that are exact.
  double SumOf(auto term) const {
    double sum = 0;
    for (const Bucket& bucket : buckets_)
      sum += term(bucket.low) * static_cast<double>(bucket.count);
    return sum;
  }

 private:
  size_t BucketOfRank(int64_t rank) const;
  double ValueOfRank(int64_t rank) const;

  std::vector<Bucket> buckets_;
  std::vector<int64_t> ends_;  // The count up to and including each bucket.
};

// The same interface for single values, which is several times as quick as a bucket for each.
class SortedValues {
 public:
  // There must be at least one value, and all must be finite.
  explicit SortedValues(std::span<const double> values) : values_(values) {}

  int64_t count() const { return std::ssize(values_); }
  double min() const { return values_.front(); }
  double max() const { return values_.back(); }
  double Quantile(double level) const;
  Sketch MakeSketch() const;

  double SumOf(auto term) const {
    return std::transform_reduce(values_.begin(), values_.end(), 0.0, std::plus<>(), term);
  }

 private:
  std::span<const double> values_;
};

// Where `value` lies from `low` (0) to `high` (1), even if their distance overflows.
inline double FractionBetween(double value, double low, double high) {
  return ((value / 2) - (low / 2)) / ((high / 2) - (low / 2));
}

}  // namespace ckptscope
