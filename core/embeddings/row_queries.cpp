#include "core/embeddings/row_queries.h"

#include <algorithm>
#include <cmath>

#include "core/analysis/statistics/distribution.h"
#include "core/base/text.h"

namespace ckptscope {
namespace {

// Adds rows to statistics, with the columns looked up once.
class RowCounter {
 public:
  explicit RowCounter(const RowTable& table)
      : figure_(table.Find(table.set->is_pair() ? "l2" : "norm")),
        states_{table.StatesOf(0), table.StatesOf(1)} {}

  void Add(int64_t row, RowStatistics& statistics) const {
    ++statistics.rows;
    if (const double figure = figure_->numbers[row]; std::isfinite(figure)) {
      ++statistics.measured;
      statistics.sum += figure;
    }
    for (size_t side = 0; side < states_.size(); ++side) {
      const RowColumn* column = states_.at(side);
      if (column != nullptr && column->groups[row] != RowColumn::kNoGroup)
        ++statistics.states.at(side).at(column->groups[row]);
    }
  }

 private:
  const RowColumn* figure_;
  std::array<const RowColumn*, 2> states_;
};

void SortByNumber(std::vector<int64_t>& rows, bool descending, const auto& number_of) {
  std::vector<std::pair<double, int64_t>> keyed;
  keyed.reserve(rows.size());
  for (const int64_t row : rows) keyed.emplace_back((descending ? -1 : 1) * number_of(row), row);
  const auto missing =
      std::ranges::stable_partition(keyed, [](const auto& key) { return !std::isnan(key.first); });
  std::sort(keyed.begin(), missing.begin());
  std::ranges::transform(keyed, rows.begin(), &std::pair<double, int64_t>::second);
}

// Sorts short runs and merges them, so that it can stop in between.
void SortByText(std::vector<int64_t>& rows, bool descending, const Work& work,
                const auto& text_of) {
  constexpr ptrdiff_t kRun = 1 << 14;
  const auto missing =
      std::ranges::stable_partition(rows, [&](int64_t row) { return !text_of(row).empty(); });
  const auto before = [&](int64_t a, int64_t b) {
    return NaturalLess(text_of(descending ? b : a), text_of(descending ? a : b));
  };
  const ptrdiff_t count = missing.begin() - rows.begin();
  const auto at = [&](ptrdiff_t place) { return rows.begin() + std::min(place, count); };
  for (ptrdiff_t start = 0; start < count && work.CheckNotCancelled().ok(); start += kRun)
    std::stable_sort(at(start), at(start + kRun), before);
  for (ptrdiff_t run = kRun; run < count; run *= 2) {
    for (ptrdiff_t start = 0; start < count && work.CheckNotCancelled().ok(); start += 2 * run)
      std::inplace_merge(at(start), at(start + run), at(start + (2 * run)), before);
  }
}

}  // namespace

RowMask SearchRows(const RowTable& table, std::string_view text) {
  const RowSet& set = *table.set;
  RowMask mask(table.size());
  std::vector<bool> matches;
  for (size_t side = 0; side < set.sides().size(); ++side) {
    const LabelsPtr& labels = table.labels.at(side);
    if (!labels) continue;
    if (side == 0 || labels != table.labels[0])
      matches = labels->Search(text, Labels::Where::kAnyColumn);
    for (int64_t row = 0; row < table.size(); ++row) {
      const int64_t stored = set.StoredRow(side, row);
      if (stored >= 0 && stored < std::ssize(matches) && matches[stored]) mask[row] = true;
    }
  }
  const bool has_text_ids = set.sides().front().rows.has_text_ids();
  const std::string folded = FoldCase(text);
  for (int64_t row = 0; row < table.size(); ++row) {
    if (has_text_ids ? FoldCase(table.ids[row]).find(folded) != std::string::npos
                     : table.IdOf(row) == text)
      mask[row] = true;
  }
  return mask;
}

RowMask RowsInGroup(const RowColumn& column, uint32_t group) {
  RowMask mask(column.groups.size());
  for (size_t row = 0; row < mask.size(); ++row) mask[row] = column.groups[row] == group;
  return mask;
}

std::vector<int64_t> SortRows(const RowTable& table, const RowMask& mask, const RowColumn& column,
                              bool descending, const Work& work) {
  std::vector<int64_t> rows;
  for (int64_t row = 0; row < table.size(); ++row) {
    if (IsChosen(mask, row)) rows.push_back(row);
  }
  const RowSet& set = *table.set;
  if (column.has_numbers()) {
    SortByNumber(rows, descending, [&](int64_t row) { return column.numbers[row]; });
  } else if (column.source == RowColumn::Source::kId && table.ids.empty()) {
    SortByNumber(rows, descending, [&](int64_t row) {
      return static_cast<double>(set.StoredRow(set.HomeOf(row), row));
    });
  } else if (column.source == RowColumn::Source::kId) {
    SortByText(rows, descending, work, [&](int64_t row) { return table.ids[row]; });
  } else {
    SortByText(rows, descending, work, [&](int64_t row) -> std::string_view {
      if (!column.has_groups()) return table.FileCell(row, column);
      if (column.groups[row] == RowColumn::kNoGroup) return {};
      return column.group_names[column.groups[row]];
    });
  }
  return rows;
}

RowStatistics SummarizeRows(const RowTable& table, const RowMask& mask) {
  const RowCounter counter(table);
  RowStatistics statistics;
  for (int64_t row = 0; row < table.size(); ++row) {
    if (IsChosen(mask, row)) counter.Add(row, statistics);
  }
  return statistics;
}

std::vector<RowGroup> SummarizeGroups(const RowTable& table, const RowColumn& column,
                                      const RowMask& mask) {
  const RowCounter counter(table);
  std::vector<RowGroup> groups(column.group_names.size() + 1);
  for (int64_t row = 0; row < std::ssize(column.groups); ++row) {
    RowGroup& group = groups[std::min<size_t>(column.groups[row], groups.size() - 1)];
    group.group = column.groups[row];
    group.chosen += IsChosen(mask, row) ? 1 : 0;
    counter.Add(row, group.all);
  }
  std::erase_if(groups, [](const RowGroup& group) { return group.all.rows == 0; });
  std::ranges::stable_sort(groups, std::greater<>(), [](const RowGroup& group) {
    return group.all.measured > 0 ? group.all.Mean() : -1;
  });
  return groups;
}

ColumnScale ColumnScale::Of(const RowColumn& column, double trimmed) {
  constexpr double kLargest = 1e200;  // For an axis.
  std::vector<double> numbers;
  std::ranges::copy_if(column.numbers, std::back_inserter(numbers),
                       [](double number) { return std::abs(number) < kLargest; });
  const auto quantile = [&](double share) {
    const auto place =
        numbers.begin() + std::lround(share * static_cast<double>(numbers.size() - 1));
    std::ranges::nth_element(numbers, place);
    return *place;
  };
  if (numbers.empty()) return {};
  ColumnScale scale{.range = {quantile(trimmed), quantile(1 - trimmed)}};
  const bool has_negatives = quantile(0) < 0;
  std::erase(numbers, 0);
  if (!has_negatives && !numbers.empty() && quantile(1) > 30 * quantile(0.25)) {
    // A few tiny numbers must not squeeze the others together.
    const double low = std::max(quantile(trimmed), quantile(0.02) / 100);
    scale = {true, {std::log10(low), std::log10(quantile(1 - trimmed))}};
  }
  const double least = std::max(1e-200, std::abs(scale.range.high) * 1e-9);
  if (scale.range.high - scale.range.low < least)
    scale.range.high += std::max(1.0, std::abs(scale.range.high));
  return scale;
}

double ColumnScale::PlaceOf(double number) const {
  if (!std::isfinite(number)) return NAN;
  return std::clamp(is_log ? std::log10(std::max(number, 0.0)) : number, range.low, range.high);
}

double ColumnScale::FractionOf(double number) const {
  return FractionBetween(PlaceOf(number), range.low, range.high);
}

int ColumnScale::BinOf(double number, int bins) const {
  return std::isfinite(number) ? std::min(bins - 1, static_cast<int>(FractionOf(number) * bins))
                               : -1;
}

RowMask RowsInRange(const RowColumn& column, const ColumnScale& scale, Interval places) {
  RowMask mask(column.numbers.size());
  for (size_t row = 0; row < mask.size(); ++row) {
    const double place = scale.PlaceOf(column.numbers[row]);
    mask[row] = place >= places.low && place <= places.high;
  }
  return mask;
}

}  // namespace ckptscope
