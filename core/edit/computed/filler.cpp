#include "core/edit/computed/filler.h"

#include <cmath>

#include <absl/strings/numbers.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/base/text.h"
#include "core/edit/computed/computed.h"
#include "core/edit/computed/rearranged.h"
#include "core/model/meaning.h"
#include "core/tensor/region.h"

namespace ckptscope {
namespace {

using enum Filler::Kind;

// In the order of Filler::Kind.
constexpr auto kExamples =
    std::to_array<std::string_view>({"0", "auto", "mean", "normal:0.02", "truncated_normal:0.02",
                                     "uniform:0.05", "glorot_uniform", "he_normal", "copy:0"});

// Returns fan-in and fan-out as Keras does: the last two axes are inputs and outputs, and the other
// axes are the receptive field.
std::pair<double, double> FansOf(Shape shape, bool has_units_first) {
  if (has_units_first) std::ranges::reverse(shape);
  const auto count = static_cast<double>(std::max<int64_t>(ElementCount(shape), 1));
  if (shape.size() < 2) return {count, count};
  return {count / static_cast<double>(std::max<int64_t>(shape.back(), 1)),
          count / static_cast<double>(std::max<int64_t>(shape[shape.size() - 2], 1))};
}

absl::StatusOr<TensorHandle> MeanItem(const FillRequest& request, const Work& work) {
  constexpr int64_t kLargestItem = 4 << 20;
  if (!request.existing)
    return absl::InvalidArgumentError("\"mean\" fills only an axis that grows");
  const Shape& shape = request.existing.info().shape;
  const int64_t items = shape[request.axis];
  if (items == 0 || ElementCount(shape) / items > kLargestItem) {
    return absl::InvalidArgumentError(fmt::format(
        "the items of {} are too few or too large to take their mean", Quoted(request.name)));
  }
  const int64_t inner = ElementCount(Shape(shape.begin() + request.axis + 1, shape.end()));
  std::vector<double> means(ElementCount(shape) / items);
  CKPT_RETURN_IF_ERROR(
      ForEachRegion(*request.existing.checkpoint, request.existing.id, WholeBox(shape), work,
                    [&](const Region& region, int64_t first) {
                      std::vector<double> values(region.count);
                      ToDoubles(region.dtype, region.numbers, values);
                      for (int64_t at = first; const double value : values) {
                        means[(at / (inner * items) * inner) + (at % inner)] += value;
                        ++at;
                      }
                      return true;
                    }));
  for (double& mean : means) mean /= static_cast<double>(items);
  return Broadcast(request.layout, request.axis, std::move(means));
}

absl::StatusOr<TensorHandle> CopiesOfItem(const FillRequest& request, const std::string& number) {
  if (!request.existing)
    return absl::InvalidArgumentError("\"copy\" fills only an axis that grows");
  const int64_t items = request.existing.info().shape[request.axis];
  int64_t item = 0;
  if (!absl::SimpleAtoi(number, &item) || item < -items || item >= items)
    return absl::OutOfRangeError(
        fmt::format("{} has {} along axis {}, so there is no item {} to copy", Quoted(request.name),
                    Counted(items, "item"), request.axis, number));
  return RepeatedItem(request.layout, request.existing, request.axis,
                      item < 0 ? item + items : item);
}

Filler KerasDefault(const FillRequest& request) {
  if (request.layout.shape.size() > 1 && KindOf(request.layout.dtype) == DTypeKind::kFloat)
    return {kGlorotUniform};
  const std::string_view part = LastPart(request.name);
  const bool is_scale = part == "gamma" || part == "scale" || part == "moving_variance" ||
                        part == "running_var" || request.has_units_first;
  return {kConstant, is_scale ? "1" : "0"};
}

}  // namespace

std::span<const std::string_view> FillerExamples() { return kExamples; }

absl::StatusOr<Filler> ParseFiller(std::string_view text) {
  if (text.empty()) return Filler{};
  double number = 0;
  if (absl::SimpleAtod(std::string(text), &number) || text == "true" || text == "false")
    return Filler{kConstant, std::string(text)};
  const size_t colon = text.find(':');
  for (size_t kind = 1; kind < kExamples.size(); ++kind) {
    const size_t own_colon = kExamples[kind].find(':');
    if (text.substr(0, colon) != kExamples[kind].substr(0, own_colon)) continue;
    if (colon == std::string_view::npos && own_colon == colon)
      return Filler{static_cast<Filler::Kind>(kind)};
    const std::string spread(text.substr(colon + 1));
    if (int64_t item = 0;
        static_cast<Filler::Kind>(kind) == kCopy && absl::SimpleAtoi(spread, &item))
      return Filler{kCopy, spread};
    if (own_colon != std::string_view::npos && absl::SimpleAtod(spread, &number) && number > 0 &&
        std::isfinite(number))
      return Filler{static_cast<Filler::Kind>(kind), spread};
  }
  return absl::InvalidArgumentError(fmt::format("{} is not a fill; the choices are: {}",
                                                Quoted(text), fmt::join(kExamples, ", ")));
}

absl::StatusOr<TensorHandle> Filled(const Filler& filler, const FillRequest& request,
                                    const Work& work) {
  const auto [kind, number] = filler.kind == kAuto ? KerasDefault(request) : filler;
  if (kind == kCopy) return CopiesOfItem(request, number);
  const TensorInfo& layout = request.layout;
  CKPT_ASSIGN_OR_RETURN(std::vector<std::byte> element, ParseElement(layout.dtype, number));
  if (kind == kConstant) return Repeated(layout, std::move(element));
  if (KindOf(layout.dtype) != DTypeKind::kFloat) {
    return absl::InvalidArgumentError(fmt::format("{} holds {}, which only a number can fill",
                                                  Quoted(request.name), DTypeName(layout.dtype)));
  }
  if (kind == kMean) return MeanItem(request, work);

  double spread = 0;
  if (!absl::SimpleAtod(number, &spread))
    return absl::InvalidArgumentError(Quoted(number) + " is not a number");
  const uint64_t seed = (uint64_t{request.seed} << 32) | SeedOf(request.name);
  const auto [fan_in, fan_out] = FansOf(layout.shape, request.has_units_first);
  // Draw in double and then cast, since Cast rejects values that do not fit.
  TensorInfo wide = layout;
  wide.dtype = DType::kFloat64;
  constexpr double kDeviationOfTruncated = 0.87962566103423978;
  TensorHandle drawn = RandomNormal(wide, spread, seed, kind == kNormal ? HUGE_VAL : 2);
  if (kind == kHeNormal)
    drawn = RandomNormal(wide, std::sqrt(2 / fan_in) / kDeviationOfTruncated, seed);
  if (kind == kUniform) drawn = RandomUniform(wide, spread, seed);
  if (kind == kGlorotUniform) drawn = RandomUniform(wide, std::sqrt(6 / (fan_in + fan_out)), seed);
  return Cast(std::move(drawn), layout.dtype, request.name);
}

}  // namespace ckptscope
