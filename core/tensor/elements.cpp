#include "core/tensor/elements.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <vector>

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <fmt/format.h>

#include "core/base/numbers.h"
#include "core/base/text.h"

namespace ckptscope {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();
constexpr double kInfinity = std::numeric_limits<double>::infinity();

template <typename T>
T Load(const std::byte* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

// A floating-point format small enough to list every value of.
struct SmallFloat {
  enum class Specials : std::uint8_t {
    kIeee,
    kAllOnesIsNaN,
    kNegativeZeroIsNaN,
    kNone,
    kOnlyPowersOfTwo
  };

  int exponent_bits;
  int mantissa_bits;
  int bias;
  Specials specials;

  double Decode(uint32_t code) const {
    const uint32_t sign_bit = 1U << (exponent_bits + mantissa_bits);
    const uint32_t magnitude = code & (sign_bit - 1);
    const auto exponent = static_cast<int>(magnitude >> mantissa_bits);
    const uint32_t mantissa = magnitude & ((1U << mantissa_bits) - 1);
    const double sign = code >= sign_bit ? -1.0 : 1.0;
    if (specials == Specials::kOnlyPowersOfTwo)
      return magnitude == sign_bit - 1 ? kNaN : std::ldexp(1, exponent - bias);
    if (specials == Specials::kNegativeZeroIsNaN && code == sign_bit) return kNaN;
    if (specials == Specials::kAllOnesIsNaN && magnitude == sign_bit - 1) return kNaN;
    if (specials == Specials::kIeee && exponent == (1 << exponent_bits) - 1) {
      return mantissa == 0 ? sign * kInfinity : kNaN;
    }
    const uint32_t significand = exponent == 0 ? mantissa : mantissa | (1U << mantissa_bits);
    return sign * std::ldexp(significand, std::max(exponent, 1) - bias - mantissa_bits);
  }

  // Rounds as if the exponent had no upper limit. Codes increase with magnitude, so a carry out of
  // the mantissa gives the right code.
  uint64_t RoundedMagnitude(double magnitude) const {
    const auto bits = std::bit_cast<uint64_t>(magnitude);
    const uint64_t rebias = 1023 - bias;
    const int dropped = 52 - mantissa_bits;
    if ((bits >> 52) > rebias) {
      const uint64_t half = (uint64_t{1} << (dropped - 1)) - 1 + ((bits >> dropped) & 1);
      return ((bits + half) >> dropped) - (rebias << mantissa_bits);
    }
    // Round a subnormal by adding a number whose last bit is worth the smallest subnormal.
    const uint64_t anchor = (rebias + 1 + dropped) << 52;
    return std::bit_cast<uint64_t>(magnitude + std::bit_cast<double>(anchor)) - anchor;
  }

  uint32_t Encode(double value) const {
    const uint32_t sign_bit = 1U << (exponent_bits + mantissa_bits);
    const uint32_t sign = std::signbit(value) ? sign_bit : 0;
    const uint32_t infinity = ((1U << exponent_bits) - 1) << mantissa_bits;
    const uint64_t magnitude = RoundedMagnitude(std::abs(value));
    const auto at_most = [&](uint32_t code) {
      return static_cast<uint32_t>(std::min<uint64_t>(magnitude, code));
    };
    if (specials == Specials::kOnlyPowersOfTwo)
      return value > 0 ? at_most(sign_bit - 1) : sign_bit - 1;
    if (specials == Specials::kAllOnesIsNaN || specials == Specials::kNone)
      return sign | at_most(sign_bit - 1);
    if (specials == Specials::kNegativeZeroIsNaN)
      return magnitude == 0 ? 0 : sign | at_most(sign_bit);
    return sign | at_most(infinity) | (std::isnan(value) ? 1U << (mantissa_bits - 1) : 0);
  }
};

template <SmallFloat Format>
struct SmallFloatType {
  static constexpr SmallFloat kFormat = Format;

  // Returns the value of each code.
  static const float* Values() {
    static const std::vector<float> kValues = [] {
      std::vector<float> values(std::max(256, 2 << (Format.exponent_bits + Format.mantissa_bits)));
      for (uint32_t code = 0; code < values.size(); ++code) {
        values[code] = static_cast<float>(Format.Decode(code));
      }
      return values;
    }();
    return kValues.data();
  }
};

// Calls `use` with the SmallFloatType of a float of one or two bytes.
auto WithSmallFloat(DType dtype, auto use) {
  using enum SmallFloat::Specials;
  switch (dtype) {
    case DType::kFloat16:
      return use(SmallFloatType<SmallFloat{5, 10, 15, kIeee}>());
    case DType::kBFloat16:
      return use(SmallFloatType<SmallFloat{8, 7, 127, kIeee}>());
    case DType::kFloat8E5M2:
      return use(SmallFloatType<SmallFloat{5, 2, 15, kIeee}>());
    case DType::kFloat8E4M3Fn:
      return use(SmallFloatType<SmallFloat{4, 3, 7, kAllOnesIsNaN}>());
    case DType::kFloat8E4M3Fnuz:
      return use(SmallFloatType<SmallFloat{4, 3, 8, kNegativeZeroIsNaN}>());
    case DType::kFloat8E8M0Fnu:
      return use(SmallFloatType<SmallFloat{8, 0, 127, kOnlyPowersOfTwo}>());
    case DType::kFloat4E2M1Fn:
      return use(SmallFloatType<SmallFloat{2, 1, 1, kNone}>());
    case DType::kFloat8E4M3B11Fnuz:
      return use(SmallFloatType<SmallFloat{4, 3, 11, kNegativeZeroIsNaN}>());
    default:
      return use(SmallFloatType<SmallFloat{5, 2, 16, kNegativeZeroIsNaN}>());
  }
}

const float* SmallFloatValues(DType dtype) {
  return WithSmallFloat(dtype, [](auto type) { return type.Values(); });
}

// Calls `use` with a function that reads one element of an integer dtype.
auto WithIntegerReader(DType dtype, auto use) {
  if (dtype == DType::kBool) return use([](const std::byte* p) { return int{*p != std::byte{0}}; });
  if (dtype == DType::kUInt4) return use([](const std::byte* p) { return Load<uint8_t>(p) & 15; });
  if (dtype == DType::kInt4) {
    return use([](const std::byte* p) { return ((Load<uint8_t>(p) & 15) ^ 8) - 8; });
  }
  const auto of_width = [&]<typename T>(T) {
    using Unsigned = std::make_unsigned_t<T>;
    return KindOf(dtype) == DTypeKind::kSigned
               ? use([](const std::byte* p) { return int64_t{Load<T>(p)}; })
               : use([](const std::byte* p) { return uint64_t{Load<Unsigned>(p)}; });
  };
  switch (WidthOf(dtype)) {
    case 1:
      return of_width(int8_t{});
    case 2:
      return of_width(int16_t{});
    case 4:
      return of_width(int32_t{});
    default:
      return of_width(int64_t{});
  }
}

}  // namespace

void ToDoubles(DType dtype, std::span<const std::byte> elements, std::span<double> out) {
  const size_t width = WidthOf(dtype);
  const auto convert = [&](auto read) {
    const size_t count = elements.size() / width;
    for (size_t i = 0; i < count; ++i) out[i] = static_cast<double>(read(&elements[i * width]));
  };
  if (IsInteger(dtype)) {
    WithIntegerReader(dtype, convert);
  } else if (dtype == DType::kFloat32) {
    convert([](const std::byte* p) { return Load<float>(p); });
  } else if (dtype == DType::kFloat64) {
    convert([](const std::byte* p) { return Load<double>(p); });
  } else if (dtype == DType::kComplex64) {
    convert(
        [](const std::byte* p) { return std::hypot(double{Load<float>(p)}, Load<float>(p + 4)); });
  } else if (dtype == DType::kComplex128) {
    convert([](const std::byte* p) { return std::hypot(Load<double>(p), Load<double>(p + 8)); });
  } else if (const float* values = SmallFloatValues(dtype); width == 2) {
    convert([values](const std::byte* p) { return values[Load<uint16_t>(p)]; });
  } else {
    convert([values](const std::byte* p) { return values[Load<uint8_t>(p)]; });
  }
}

double ToDouble(DType dtype, const std::byte* element) {
  double value = 0;
  ToDoubles(dtype, {element, static_cast<size_t>(WidthOf(dtype))}, {&value, 1});
  return value;
}

absl::int128 ToInteger(DType dtype, const std::byte* element) {
  return WithIntegerReader(dtype, [&](auto read) { return absl::int128(read(element)); });
}

void FromDoubles(DType dtype, std::span<const double> values, std::span<std::byte> out) {
  const size_t width = WidthOf(dtype);
  const auto convert = [&](auto encode) {
    for (size_t i = 0; i < values.size(); ++i) {
      const auto code = encode(values[i]);
      std::memcpy(&out[i * width], &code, sizeof code);
    }
  };
  if (IsInteger(dtype)) {
    for (size_t i = 0; i < values.size(); ++i)
      FromInteger(dtype, absl::int128(values[i]), &out[i * width]);
  } else if (dtype == DType::kFloat32) {
    convert([](double value) { return static_cast<float>(value); });
  } else if (dtype == DType::kFloat64) {
    convert([](double value) { return value; });
  } else if (dtype == DType::kComplex64) {
    convert([](double value) { return std::array{static_cast<float>(value), 0.0F}; });
  } else if (dtype == DType::kComplex128) {
    convert([](double value) { return std::array{value, 0.0}; });
  } else {
    WithSmallFloat(dtype, [&](auto type) {
      constexpr SmallFloat kFormat = decltype(type)::kFormat;
      using Code = std::conditional_t<(kFormat.mantissa_bits > 3), uint16_t, uint8_t>;
      convert([&](double value) { return static_cast<Code>(kFormat.Encode(value)); });
    });
  }
}

bool FromInteger(DType dtype, absl::int128 value, std::byte* element) {
  const bool is_nibble = dtype == DType::kInt4 || dtype == DType::kUInt4;
  const uint64_t bits = absl::Int128Low64(value) & (is_nibble ? 15 : UINT64_MAX);
  std::memcpy(element, &bits, WidthOf(dtype));
  return ToInteger(dtype, element) == value;
}

absl::StatusOr<std::vector<std::byte>> ParseElement(DType dtype, std::string_view text) {
  const std::string typed(absl::StripAsciiWhitespace({text.data(), text.size()}));
  std::vector<std::byte> element(WidthOf(dtype));
  double number = typed == "true" ? 1 : 0;
  const bool is_truth = dtype == DType::kBool && (typed == "true" || typed == "false");
  if (!is_truth && !absl::SimpleAtod(typed, &number))
    return absl::InvalidArgumentError(Quoted(text) + " is not a number");

  bool fits = false;
  if (absl::int128 whole = 0; IsInteger(dtype)) {
    // Parse as an integer first, since a double rounds long integers. The double handles "1e6".
    const bool is_round = std::abs(number) < 0x1p53 && number == std::trunc(number);
    fits = absl::SimpleAtoi(typed, &whole)
               ? FromInteger(dtype, whole, element.data())
               : is_round && FromInteger(dtype, absl::int128(number), element.data());
  } else if (IsNumeric(dtype)) {
    FromDoubles(dtype, {&number, 1}, element);
    const double held = ToDouble(dtype, element.data());
    const bool is_meant_finite = typed.find_first_of("0123456789") != std::string::npos;
    fits = std::isfinite(held) == is_meant_finite && std::isnan(held) == std::isnan(number) &&
           (held == 0) == (number == 0);
  }
  if (fits) return element;
  return absl::OutOfRangeError(fmt::format("{} does not fit {}", typed, DTypeName(dtype)));
}

std::string FormatInteger(absl::int128 value) {
  return value < 0 ? fmt::to_string(static_cast<int64_t>(value))
                   : fmt::to_string(static_cast<uint64_t>(value));
}

DType PartOfComplex(DType dtype) {
  return dtype == DType::kComplex64 ? DType::kFloat32 : DType::kFloat64;
}

std::string FormatElement(DType dtype, const std::byte* element, Precision precision) {
  if (dtype == DType::kBool) return *element != std::byte{0} ? "true" : "false";
  if (IsInteger(dtype)) return FormatInteger(ToInteger(dtype, element));
  const auto format_real = [&](DType real, const std::byte* bytes) {
    const double value = ToDouble(real, bytes);
    return precision == Precision::kExact ? FormatExactAs(real, value) : FormatRounded(value);
  };
  if (KindOf(dtype) != DTypeKind::kComplex) return format_real(dtype, element);
  const DType part = PartOfComplex(dtype);
  const std::string imaginary = format_real(part, element + WidthOf(part));
  return fmt::format("{}{}{}j", format_real(part, element), imaginary.starts_with('-') ? "" : "+",
                     imaginary);
}

std::string FormatExactAs(DType dtype, double value) {
  const bool fits_float = KindOf(dtype) == DTypeKind::kFloat && WidthOf(dtype) <= 4;
  return fits_float ? FormatExact(static_cast<float>(value)) : FormatExact(value);
}

void SwapByteOrder(DType dtype, std::span<std::byte> elements) {
  const size_t width = WidthOf(KindOf(dtype) == DTypeKind::kComplex ? PartOfComplex(dtype) : dtype);
  for (size_t at = 0; at < elements.size(); at += width) {
    std::ranges::reverse(elements.subspan(at, width));
  }
}

}  // namespace ckptscope
