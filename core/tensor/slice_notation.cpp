#include "core/tensor/slice_notation.h"

#include <algorithm>
#include <vector>

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/base/text.h"

namespace ckptscope {
namespace {

// Returns the text for each axis, with ":" for omitted axes.
absl::StatusOr<std::vector<std::string>> SplitAxes(std::string_view text, const Shape& shape) {
  absl::string_view inner = absl::StripAsciiWhitespace({text.data(), text.size()});
  if (absl::ConsumePrefix(&inner, "[") || absl::ConsumePrefix(&inner, "(")) {
    inner = absl::StripSuffix(absl::StripSuffix(inner, "]"), ")");
  }
  std::vector<std::string> parts = absl::StrSplit(inner, ',');
  for (std::string& part : parts) absl::StripAsciiWhitespace(&part);
  if (parts.back().empty()) parts.pop_back();

  auto rest = std::ranges::find(parts, "...");
  if (rest != parts.end()) rest = parts.erase(rest);
  if (parts.size() > shape.size()) {
    return absl::InvalidArgumentError(
        fmt::format("{} names more axes than the shape {} has", Quoted(text), FormatShape(shape)));
  }
  parts.insert(rest, shape.size() - parts.size(), ":");
  return parts;
}

absl::StatusOr<int64_t> ParseFromEitherEnd(const std::string& text, int64_t size) {
  int64_t position = 0;
  if (!absl::SimpleAtoi(text, &position)) {
    return absl::InvalidArgumentError(fmt::format("{} is not a whole number", Quoted(text)));
  }
  return position < 0 ? position + size : position;
}

absl::StatusOr<int64_t> ParsePosition(const std::string& text, const Shape& shape, size_t axis) {
  CKPT_ASSIGN_OR_RETURN(const int64_t position, ParseFromEitherEnd(text, shape[axis]));
  if (position >= 0 && position < shape[axis]) return position;
  return absl::OutOfRangeError(
      fmt::format("{} is outside axis {} of the shape {}", text, axis, FormatShape(shape)));
}

absl::StatusOr<Extent> ParseRange(const std::string& text, int64_t size) {
  const std::vector<std::string> bounds = absl::StrSplit(text, ':');
  if (bounds.size() > 2) {
    return absl::InvalidArgumentError(
        fmt::format("{} has a step; only START:END is supported", Quoted(text)));
  }
  const auto parse = [&](const std::string& bound, int64_t fallback) -> absl::StatusOr<int64_t> {
    if (bound.empty()) return fallback;
    CKPT_ASSIGN_OR_RETURN(const int64_t position, ParseFromEitherEnd(bound, size));
    return std::clamp<int64_t>(position, 0, size);
  };
  CKPT_ASSIGN_OR_RETURN(const int64_t start, parse(bounds[0], 0));
  CKPT_ASSIGN_OR_RETURN(const int64_t end, parse(bounds[1], size));
  return Extent{start, std::max<int64_t>(end - start, 0)};
}

}  // namespace

absl::StatusOr<Selection> ParseSelection(std::string_view text, const Shape& shape) {
  CKPT_ASSIGN_OR_RETURN(const auto parts, SplitAxes(text, shape));
  Selection selection;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (parts[axis].find(':') == std::string::npos) {
      CKPT_ASSIGN_OR_RETURN(const int64_t position, ParsePosition(parts[axis], shape, axis));
      selection.box.push_back({position, 1});
    } else {
      CKPT_ASSIGN_OR_RETURN(const Extent range, ParseRange(parts[axis], shape[axis]));
      selection.box.push_back(range);
      selection.shape.push_back(range.length);
    }
  }
  return selection;
}

absl::StatusOr<Index> ParseIndex(std::string_view text, const Shape& shape) {
  CKPT_ASSIGN_OR_RETURN(const auto parts, SplitAxes(text, shape));
  Index index(shape.size());
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    CKPT_ASSIGN_OR_RETURN(index[axis],
                          ParsePosition(parts[axis] == ":" ? "0" : parts[axis], shape, axis));
  }
  return index;
}

std::string FormatBox(const Box& box) {
  std::vector<std::string> parts;
  for (const Extent& extent : box)
    parts.push_back(fmt::format("{}:{}", extent.start, extent.end()));
  return fmt::format("[{}]", fmt::join(parts, ", "));
}

}  // namespace ckptscope
