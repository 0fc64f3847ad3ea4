#include "core/base/numbers.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <string_view>

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <fmt/format.h>

namespace ckptscope {
namespace {

std::string FormatNonFinite(double value) {
  if (std::isnan(value)) return "NaN";
  return value > 0 ? "Inf" : "-Inf";
}

template <size_t N>
std::string FormatScaled(int64_t count, const std::array<std::string_view, N>& units) {
  auto value = static_cast<double>(count);
  size_t unit = 0;
  for (; value >= 999.5 && unit + 1 < N; ++unit) value /= 1000;
  return fmt::format("{:.3g}{}", value, units[unit]);
}

}  // namespace

std::string FormatRounded(double value) {
  return std::isfinite(value) ? fmt::format("{:.4g}", value) : FormatNonFinite(value);
}

std::string FormatExact(double value) {
  return std::isfinite(value) ? fmt::to_string(value) : FormatNonFinite(value);
}

std::string FormatExact(float value) {
  if (!std::isfinite(value)) return FormatNonFinite(value);
  std::string text = fmt::to_string(value);
  // From 1e7 on, fmt 11 writes a float with an exponent. The same digits as a double get none.
  double same = 0;
  return std::abs(value) >= 1e7 && absl::SimpleAtod(text, &same) ? fmt::to_string(same) : text;
}

std::string FormatCount(int64_t count) {
  std::string text = fmt::to_string(count);
  const int64_t first_digit = count < 0 ? 1 : 0;
  for (int64_t at = std::ssize(text) - 3; at > first_digit; at -= 3)
    text.insert(text.begin() + at, ',');
  return text;
}

std::string FormatCompactCount(int64_t count) {
  return FormatScaled<5>(count, {"", " k", " M", " B", " T"});
}

std::string FormatBytes(int64_t bytes) {
  return FormatScaled<7>(bytes, {" B", " kB", " MB", " GB", " TB", " PB", " EB"});
}

std::string FormatShare(int64_t part, int64_t whole) {
  if (part <= 0 || whole <= 0) return "0%";
  if (part >= whole) return "100%";
  const double percent = 100.0 * static_cast<double>(part) / static_cast<double>(whole);
  if (percent < 0.1) return "<0.1%";
  return percent > 99.9 ? ">99.9%" : fmt::format("{:.1f}%", percent);
}

int64_t SaturatingAdd(int64_t a, int64_t b) {
  int64_t sum = 0;
  return __builtin_add_overflow(a, b, &sum) ? std::numeric_limits<int64_t>::max() : sum;
}

std::string FormatFactor(double ratio) {
  if (ratio >= 9.95 && ratio < 1e7) {
    const double unit = std::max(1.0, std::pow(10.0, std::floor(std::log10(ratio)) - 1));
    return FormatCount(std::llround(std::round(ratio / unit) * unit));
  }
  return ratio >= 0.1 && ratio < 9.95 ? fmt::format("{:.1f}", ratio) : fmt::format("{:.1e}", ratio);
}

std::optional<int64_t> ParseBytes(std::string_view text) {
  const size_t digits = std::min(text.size(), text.find_first_not_of("0123456789."));
  std::string unit =
      absl::AsciiStrToLower(absl::StripAsciiWhitespace(std::string(text.substr(digits))));
  if (unit.ends_with('b')) unit.pop_back();
  const bool is_binary = unit.size() == 2 && unit.back() == 'i';
  const size_t power = unit.empty() ? 0 : std::string_view("kmgt").find(unit.front()) + 1;
  double count = 0;
  if (unit.size() != std::min<size_t>(power, is_binary ? 2 : 1) ||
      !absl::SimpleAtod(std::string(text.substr(0, digits)), &count))
    return std::nullopt;
  count *= std::pow(is_binary ? 1024 : 1000, power);
  return count >= 1 && count < 0x1p62 ? std::optional(static_cast<int64_t>(count)) : std::nullopt;
}

}  // namespace ckptscope
