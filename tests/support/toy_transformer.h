#pragma once

#include <map>
#include <random>
#include <string>
#include <vector>

#include <fmt/format.h>

#include "tests/support/bundle_builder.h"

namespace ckptscope::test {

// A healthy model of repeated blocks with Adam's slots, for tests to plant faults in.
struct ToyTransformer {
  static constexpr int kLayers = 5;
  static constexpr size_t kWidth = 32;

  // Square matrices, or scalars.
  std::map<std::string, std::vector<float>> values;

  ToyTransformer() {
    std::vector<std::string> weights = {"embedding/table", "head/kernel"};
    for (int layer = 0; layer < kLayers; ++layer) {
      for (const char* part : {"attention", "mlp"})
        weights.push_back(fmt::format("layer_{}/{}/kernel", layer, part));
    }
    // NOLINTNEXTLINE(bugprone-random-generator-seed): the same model in every run.
    std::mt19937 random(1);
    std::normal_distribution<float> normal(0, 0.05F);
    for (const std::string& weight : weights) {
      for (size_t i = 0; i < kWidth * kWidth; ++i) {
        values[weight].push_back(normal(random));
        values[weight + "/Adam"].push_back(normal(random) / 100);
        values[weight + "/Adam_1"].push_back(1e-7F * (1 + std::abs(normal(random))));
      }
    }
  }

  ToyTransformer& Scale(const std::string& key, float factor) {
    return ScaleUnits(key, kWidth, factor);
  }

  // Scales the first `count` columns.
  ToyTransformer& ScaleUnits(const std::string& key, size_t count, float factor) {
    std::vector<float>& matrix = values.at(key);
    for (size_t i = 0; i < matrix.size(); ++i) matrix[i] *= i % kWidth < count ? factor : 1;
    return *this;
  }

  std::filesystem::path Write(const std::filesystem::path& prefix, int64_t step) const {
    BundleBuilder builder;
    for (const auto& [key, tensor] : values)
      builder.AddFloats(key, tensor.size() == 1 ? Shape() : Shape{kWidth, kWidth}, tensor);
    return builder.Add("global_step", DType::kInt64, {}, BytesOf<int64_t>({step})).Write(prefix);
  }
};

}  // namespace ckptscope::test
