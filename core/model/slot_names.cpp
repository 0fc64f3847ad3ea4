#include "core/model/slot_names.h"

#include <algorithm>
#include <array>
#include <charconv>

namespace ckptscope {

NumberedName WithoutNumber(std::string_view name) {
  if (name.empty() || name.back() < '0' || name.back() > '9') return {name};
  const size_t mark = name.find_last_not_of("0123456789");
  int number = 0;
  if (mark == std::string_view::npos || name[mark] != '_' ||
      std::from_chars(name.begin() + mark + 1, name.end(), number).ec != std::errc()) {
    return {name};
  }
  return {name.substr(0, mark), number};
}

std::optional<std::string_view> KnownOptimizer(std::string_view name) {
  constexpr auto kOptimizers = std::to_array<std::string_view>(
      {"Adam", "AdamW", "Adamax", "Adadelta", "Adafactor", "Adagrad", "Ftrl", "Lamb", "LazyAdam",
       "Lion", "Lookahead", "Momentum", "Muon", "Nadam", "RectifiedAdam", "RMSProp",
       "ScheduleFreeAdamW", "SGD"});
  const auto lower = [](char letter) { return letter | 0x20; };
  std::string letters(WithoutNumber(name).stem);
  std::erase(letters, '_');  // Keras 3 writes "rm_sprop" and "adam_w".
  for (const std::string_view known : kOptimizers) {
    if (std::ranges::equal(known, letters, {}, lower, lower)) return known;
  }
  return std::nullopt;
}

bool IsSecondMoment(std::string_view slot) {
  constexpr auto kNames = std::to_array<std::string_view>(
      {"v", "vhat", "vr", "vc", "rms", "accum", "accumulator", "accum_grad", "square_avg",
       "max_exp_avg_sq", "sum", "row_var", "col_var", "variance"});
  return std::ranges::count(kNames, slot) > 0;
}

}  // namespace ckptscope
