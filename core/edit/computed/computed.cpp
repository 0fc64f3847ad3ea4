#include "core/edit/computed/computed.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numbers>

#include <fmt/format.h>

#include "core/analysis/statistics/difference.h"
#include "core/analysis/wide_sum.h"
#include "core/base/scratch_bytes.h"
#include "core/base/text.h"
#include "core/tensor/computation.h"

namespace ckptscope {
namespace {

TensorInfo Unnamed(const TensorInfo& layout) {
  return {.dtype = layout.dtype, .shape = layout.shape, .slices = layout.slices};
}

// Computes each element from its row-major position in the whole tensor.
TensorHandle Generated(const TensorInfo& layout, std::function<double(int64_t)> value_at) {
  return Computed(Unnamed(layout), {},
                  [dtype = layout.dtype, whole = WholeBox(layout.shape),
                   value_at = std::move(value_at)](const Box& box, std::span<std::byte> out) {
                    std::vector<double> values(ElementCount(box));
                    ForEachLine(box, whole, [&](int64_t in_box, int64_t position, int64_t length) {
                      for (int64_t i = 0; i < length; ++i)
                        values[in_box + i] = value_at(position + i);
                    });
                    FromDoubles(dtype, values, out);
                    return absl::OkStatus();
                  });
}

// SplitMix64, in (0, 1].
double NextUniform(uint64_t& state) {
  uint64_t bits = state += 0x9E3779B97F4A7C15;
  bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9;
  bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EB;
  return std::ldexp(static_cast<double>(((bits ^ (bits >> 31)) >> 11) + 1), -53);
}

uint64_t StateAt(uint64_t seed, int64_t position) {
  return seed ^ (static_cast<uint64_t>(position) * 0xD1342543DE82EF95);
}

// Returns the position of the first value that does not fit.
std::optional<int64_t> Convert(DType from, std::span<const std::byte> elements, DType to,
                               std::span<std::byte> out, Overflow overflow) {
  if (!IsInteger(to)) return CastToFloats(from, elements, to, out, overflow);
  for (int64_t i = 0; i < std::ssize(out) / WidthOf(to); ++i) {
    if (!FromInteger(to, ToInteger(from, &elements[i * WidthOf(from)]), &out[i * WidthOf(to)]))
      return i;
  }
  return std::nullopt;
}

// `change` may overwrite each element.
template <typename Change>
TensorHandle WithEach(const TensorHandle& values, Change change) {
  return Computed(values.info(), {&values, 1},
                  [values, change = std::move(change)](const Box& box, std::span<std::byte> out) {
                    CKPT_RETURN_IF_ERROR(ReadInto(values, box, out));
                    const size_t width = WidthOf(values.info().dtype);
                    for (size_t at = 0; at < out.size(); at += width) change(&out[at]);
                    return absl::OkStatus();
                  });
}

TensorHandle Combined(const TensorInfo& layout, const TensorHandle& a, const TensorHandle& b,
                      auto combine) {
  return Computed(layout, std::array{a, b},
                  [a, b, combine, dtype = layout.dtype](const Box& box, std::span<std::byte> out) {
                    CKPT_ASSIGN_OR_RETURN(std::vector<double> values, ReadDoubles(a, box));
                    CKPT_ASSIGN_OR_RETURN(const std::vector<double> others, ReadDoubles(b, box));
                    std::ranges::transform(values, others, values.begin(), combine);
                    FromDoubles(dtype, values, out);
                    return absl::OkStatus();
                  });
}

template <typename Sum>
absl::Status ComputeMean(std::span<const MeanTerm> terms, const Box& box, DType dtype,
                         std::span<std::byte> out) {
  // Start from -0, because adding to +0 would lose the sign of a negative zero.
  std::vector<Sum> sums(ElementCount(box), -0.0);
  std::vector<Sum> weights(sums.size());
  for (const MeanTerm& term : terms) {
    const Sum weight = term.weight;
    CKPT_ASSIGN_OR_RETURN(const std::vector<double> values, ReadDoubles(term.values, box));
    std::vector<double> presence;
    if (term.presence) {
      CKPT_ASSIGN_OR_RETURN(presence, ReadDoubles(term.presence, box));
    }
    for (size_t i = 0; i < values.size(); ++i) {
      sums[i] += weight * values[i];
      weights[i] += presence.empty() ? weight : weight * presence[i];
    }
  }
  std::vector<double> means(sums.size());
  std::ranges::transform(sums, weights, means.begin(),
                         [](Sum sum, Sum weight) { return static_cast<double>(sum / weight); });
  FromDoubles(dtype, means, out);
  return absl::OkStatus();
}

}  // namespace

TensorHandle Constant(const TensorInfo& layout, double value) {
  std::vector<std::byte> element(WidthOf(layout.dtype));
  FromDoubles(layout.dtype, {&value, 1}, element);
  return Repeated(layout, std::move(element));
}

TensorHandle Repeated(const TensorInfo& layout, std::vector<std::byte> element) {
  return Computed(Unnamed(layout), {},
                  [element = std::move(element)](const Box& /*box*/, std::span<std::byte> out) {
                    std::ranges::copy(element, out.begin());
                    for (size_t done = element.size(); done < out.size(); done *= 2)
                      std::memcpy(&out[done], out.data(), std::min(done, out.size() - done));
                    return absl::OkStatus();
                  });
}

TensorHandle RandomNormal(const TensorInfo& layout, double deviation, uint64_t seed,
                          double cutoff) {
  return Generated(layout, [deviation, seed, cutoff](int64_t position) {
    uint64_t state = StateAt(seed, position);
    while (true) {
      const double radius = std::sqrt(-2 * std::log(NextUniform(state)));
      const double normal = radius * std::cos(2 * std::numbers::pi * NextUniform(state));
      if (std::abs(normal) <= cutoff) return normal * deviation;
    }
  });
}

TensorHandle RandomUniform(const TensorInfo& layout, double limit, uint64_t seed) {
  return Generated(layout, [limit, seed](int64_t position) {
    uint64_t state = StateAt(seed, position);
    return limit * (1 - (2 * NextUniform(state)));
  });
}

uint64_t SeedOf(std::string_view name) {
  Checksum crc;
  crc.Add(ChecksumKind::kCrc32c, std::as_bytes(std::span(name)));
  return crc.value();
}

TensorHandle FromValues(DType dtype, const Shape& shape, std::vector<double> values) {
  return Generated(LayoutOf(dtype, shape),
                   [values = std::move(values)](int64_t position) { return values[position]; });
}

TensorHandle Broadcast(const TensorInfo& layout, size_t axis, std::vector<double> values) {
  const int64_t inner = ElementCount(Shape(layout.shape.begin() + axis + 1, layout.shape.end()));
  return Generated(layout, [inner, plane = inner * layout.shape[axis],
                            values = std::move(values)](int64_t position) {
    return values[(position / plane * inner) + (position % inner)];
  });
}

TensorHandle Text(std::string value) {
  TensorInfo info = LayoutOf(DType::kString, {});
  info.bytes = std::ssize(value);
  return ComputedText(std::move(info), std::move(value));
}

bool CanCast(DType from, DType to) {
  return (KindOf(from) == DTypeKind::kFloat && KindOf(to) == DTypeKind::kFloat) ||
         (IsInteger(from) && IsInteger(to));
}

TensorHandle Cast(TensorHandle values, DType dtype, std::string_view name, Overflow overflow) {
  if (values.info().dtype == dtype) return values;
  TensorInfo info = values.info();
  info.dtype = dtype;
  info.encoding = {};
  return Computed(
      std::move(info), {&values, 1},
      [values, dtype, overflow, shown = Quoted(name.empty() ? values.info().key : name)](
          const Box& box, std::span<std::byte> out) {
        const DType from = values.info().dtype;
        ScratchBytes stored(ElementCount(box) * WidthOf(from));
        CKPT_RETURN_IF_ERROR(ReadInto(values, box, stored.bytes()));
        const std::optional<int64_t> misfit = Convert(from, stored.bytes(), dtype, out, overflow);
        if (!misfit) return absl::OkStatus();
        return absl::OutOfRangeError(fmt::format(
            "{} holds {}, which does not fit {}", shown,
            FormatElement(from, &stored.bytes()[*misfit * WidthOf(from)], Precision::kExact),
            DTypeName(dtype)));
      });
}

TensorHandle Subtracted(const TensorHandle& a, const TensorHandle& b) {
  return Combined(LayoutOf(DType::kFloat64, OverlapOf(a.info().shape, b.info().shape)), a, b,
                  std::minus<>());
}

TensorHandle Added(const TensorHandle& a, const TensorHandle& b) {
  return Combined(Unnamed(a.info()), a, b, std::plus<>());
}

TensorHandle Mean(const TensorInfo& layout, std::vector<MeanTerm> terms) {
  std::vector<TensorHandle> inputs;
  inputs.reserve(terms.size());
  for (const MeanTerm& term : terms) inputs.push_back(term.values);
  return Computed(
      Unnamed(layout), inputs,
      [dtype = layout.dtype, terms = std::move(terms)](const Box& box, std::span<std::byte> out) {
        return (dtype == DType::kFloat64 ? ComputeMean<WideSum> : ComputeMean<double>)(terms, box,
                                                                                       dtype, out);
      });
}

TensorHandle Shifted(const TensorHandle& values, int64_t amount, int64_t except) {
  if (amount == 0) return values;
  return WithEach(values, [amount, except](std::byte* element) {
    const absl::int128 value = ToInteger(DType::kInt64, element);
    if (value != except)
      FromInteger(DType::kInt64, value + amount - (value + amount == except ? 1 : 0), element);
  });
}

TensorHandle Substituted(const TensorHandle& values, int64_t from, int64_t to) {
  return WithEach(values, [from, to](std::byte* element) {
    if (ToInteger(DType::kInt64, element) == from) FromInteger(DType::kInt64, to, element);
  });
}

TensorHandle WithoutNonFinite(const TensorHandle& values, std::vector<std::byte> replacement) {
  return WithEach(values, [dtype = values.info().dtype,
                           replacement = std::move(replacement)](std::byte* element) {
    if (!std::isfinite(ToDouble(dtype, element))) std::ranges::copy(replacement, element);
  });
}

}  // namespace ckptscope
