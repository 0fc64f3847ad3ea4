#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace ckptscope {

// Some values that are only known to lie from `low` to `high`; exact if those are equal.
struct Bucket {
  double low;
  double high;
  int64_t count;
};

// A histogram small enough to keep for every tensor. It spans the bulk of the values; those beyond
// are counted in the bins at its ends.
struct Sketch {
  static constexpr int kBins = 24;

  double low = 0;
  double high = 0;
  std::array<float, kBins> counts{};
};

// Finite values in rising order.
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
