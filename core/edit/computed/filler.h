#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "core/tensor/assembled.h"

namespace ckptscope {

// What new elements hold.
struct Filler {
  enum class Kind : std::uint8_t {
    kConstant,
    kAuto,  // As Keras starts a layer: Glorot for a kernel, one for a scale, else zero.
    kMean,  // Of the items that are there already.
    kNormal,
    kTruncatedNormal,
    kUniform,
    kGlorotUniform,
    kHeNormal
  };

  Kind kind = Kind::kConstant;
  std::string number = "0";  // The constant, deviation or limit.
};

// A number, or one of FillerExamples, with another number if it has one. Empty text is zero.
absl::StatusOr<Filler> ParseFiller(std::string_view text);
std::span<const std::string_view> FillerExamples();

struct FillRequest {
  TensorInfo layout;
  std::string name;  // With `seed`, it chooses the random values.
  uint32_t seed = 0;
  // For the mean: what is there already, and the axis that grows. Null if nothing does.
  TensorHandle existing;
  size_t axis = 0;
};

absl::StatusOr<TensorHandle> Filled(const Filler& filler, const FillRequest& request,
                                    const Work& work);

}  // namespace ckptscope
