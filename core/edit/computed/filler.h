#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "core/tensor/assembled.h"

namespace ckptscope {

// The initializer for new elements.
struct Filler {
  enum class Kind : std::uint8_t {
    kConstant,
    kAuto,  // Keras's defaults: Glorot for a kernel, one for a scale, and otherwise zero.
    kMean,  // The mean of the existing items.
    kNormal,
    kTruncatedNormal,
    kUniform,
    kGlorotUniform,
    kHeNormal,
    kCopy  // Copies of one existing item.
  };

  Kind kind = Kind::kConstant;
  std::string number = "0";  // The constant, deviation, limit or item.
};

// Parses a number, or an entry of FillerExamples with any number after its colon. "" means zero.
absl::StatusOr<Filler> ParseFiller(std::string_view text);
std::span<const std::string_view> FillerExamples();

struct FillRequest {
  TensorInfo layout;
  std::string name;  // The name and `seed` together determine the random values.
  uint32_t seed = 0;
  // For kMean and kCopy: the existing values and the axis that grows. `existing` is null if no axis
  // grows.
  TensorHandle existing;
  size_t axis = 0;
  bool has_units_first = false;  // As in Meaning.
};

absl::StatusOr<TensorHandle> Filled(const Filler& filler, const FillRequest& request,
                                    const Work& work);

}  // namespace ckptscope
