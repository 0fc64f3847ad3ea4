#pragma once

#include <random>

#include <fmt/format.h>

#include "tests/support/bundle_builder.h"
#include "tests/support/files.h"

namespace ckptscope::test {

// An embedding of items in well-separated kinds. Row i is of kind i % kKinds.
struct Catalogue {
  static constexpr int64_t kRows = 600;
  static constexpr int64_t kWidth = 12;
  static constexpr int64_t kKinds = 6;

  std::vector<float> values;

  Catalogue() {
    // NOLINTNEXTLINE(bugprone-random-generator-seed): the same items in every run.
    std::mt19937 random(1);
    std::normal_distribution<float> noise(0, 0.05F);
    for (int64_t i = 0; i < kRows * kWidth; ++i)
      values.push_back((i % kWidth == i / kWidth % kKinds ? 1.0F : 0.0F) + noise(random));
  }

  // Moves a row most of the way to the centre of another kind.
  Catalogue& Move(int64_t row, int64_t kind) {
    values[(row * kWidth) + (row % kKinds)] -= 0.9F;
    values[(row * kWidth) + kind] += 0.9F;
    return *this;
  }

  // Moves the first 30 rows of kind 1 to kind 4.
  Catalogue& MoveOneKind() {
    for (int64_t row = 1; row < 30 * kKinds; row += kKinds) Move(row, 4);
    return *this;
  }

  // For Adam, rows from 540 on were never trained, and rows below `stale_rows` are stale.
  fs::path Write(const fs::path& prefix, int64_t stale_rows = 0) const {
    std::vector<float> m(values.size(), 1e-3F);
    std::vector<float> v(values.size(), 1e-4F);
    std::fill_n(m.begin(), stale_rows * kWidth, 1e-9F);
    for (std::vector<float>* slot : {&m, &v})
      std::fill(slot->begin() + (540 * kWidth), slot->end(), 0);
    fs::create_directories(prefix.parent_path());
    return BundleBuilder()
        .AddFloats("embedding", {kRows, kWidth}, values)
        .AddFloats("embedding/Adam", {kRows, kWidth}, m)
        .AddFloats("embedding/Adam_1", {kRows, kWidth}, v)
        .Write(prefix);
  }

  static fs::path WriteLabels(const fs::path& file) {
    std::string text = "title\tkind\tclicks\n";
    for (int64_t row = 0; row < kRows; ++row)
      text += fmt::format("<i>item {}\tkind {}\t{}\n", row, row % kKinds, row * 7 % 101);
    WriteBytes(file, text);
    return file;
  }
};

}  // namespace ckptscope::test
