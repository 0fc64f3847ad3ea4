#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "core/model/model.h"

namespace ckptscope {

// The rules of model health judge only matrices: floating-point weights of at least 64 values,
// with two axes longer than 1. Biases, scales and keyed tables are not matrices.
bool IsMatrix(const Model& model, VariableId variable);

// Such a weight usually starts as a constant.
bool IsBiasOrScale(std::string_view name);
bool IsEmbeddingName(std::string_view name);
bool IsAdapterName(std::string_view name);

// Matrices of one family are siblings: their shapes are the same, and so are their names apart from
// the numbers. An embedding has no siblings.
enum class Family : uint64_t { kNone = 0 };  // NOLINT(performance-enum-size): it is a hash.
Family FamilyOf(std::string_view name, const Shape& shape);

struct FamilyValue {
  Family family = Family::kNone;
  double value = 0;
};

// For each entry, the median over its family. None if the family has fewer than `fewest` members.
std::vector<std::optional<double>> FamilyMedians(std::span<const FamilyValue> entries,
                                                 size_t fewest = 4);

// `values` must not be empty. It is reordered.
double MedianOf(std::span<double> values);

// A weight is an outlier if its scale is this many times the median of its siblings.
constexpr double kOutlierRatio = 10;

}  // namespace ckptscope
