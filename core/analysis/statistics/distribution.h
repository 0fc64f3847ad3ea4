#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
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

  const std::vector<Bucket>& buckets() const { return buckets_; }
  int64_t count() const { return ends_.back(); }

  // Interpolates between ranks as NumPy does, and within a bucket evenly.
  double Quantile(double level) const;
  const Bucket& BucketAt(double level) const;

  Sketch MakeSketch() const;

 private:
  size_t BucketOfRank(int64_t rank) const;
  double ValueOfRank(int64_t rank) const;

  std::vector<Bucket> buckets_;
  std::vector<int64_t> ends_;  // The count up to and including each bucket.
};

// Where `value` lies from `low` (0) to `high` (1), even if their distance overflows.
inline double FractionBetween(double value, double low, double high) {
  return ((value / 2) - (low / 2)) / ((high / 2) - (low / 2));
}

}  // namespace ckptscope
