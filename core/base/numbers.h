#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace ckptscope {

// Number formatting for both programs. It ignores the locale, so that copied text can be parsed.

// Four significant digits: "0.01234", "1.235e+07", "NaN", "-Inf".
std::string FormatRounded(double value);

// The shortest text that reads back as the same value of that type.
std::string FormatExact(double value);
std::string FormatExact(float value);

// "1,234,567".
std::string FormatCount(int64_t count);

// Three digits with a suffix: "512", "38.1 k", "110 M", "1.5 B".
std::string FormatCompactCount(int64_t count);

// A ratio in about two digits: "4.3", "41", "1,200", "1.0e+09".
std::string FormatFactor(double ratio);
// Decimal units: "512 B", "38.1 kB", "1.31 GB".
std::string FormatBytes(int64_t bytes);

// Reads a size such as "500MB", "2 GB" or "1.5GiB". None unless it is at least one byte.
std::optional<int64_t> ParseBytes(std::string_view text);

// A percentage that is never rounded to 0% or 100%: "0%", "<0.1%", "12.5%", ">99.9%".
std::string FormatShare(int64_t part, int64_t whole);

// Sizes come from files, so their sums must not overflow.
int64_t SaturatingAdd(int64_t a, int64_t b);

constexpr int64_t CeilDivide(int64_t a, int64_t b) { return (a / b) + (a % b != 0 ? 1 : 0); }

}  // namespace ckptscope
