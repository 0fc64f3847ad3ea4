#include "core/compare/drift.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include <fmt/format.h>

#include "core/base/text.h"

namespace ckptscope {
namespace {

using Column = Rows::Column;

absl::Status CheckJoinable(const Comparison& comparison, size_t pair) {
  const auto& [in_a, in_b] = comparison.pairs()[pair];
  const auto refuse = [&](const std::string& why) {
    return absl::InvalidArgumentError(
        fmt::format("{} {}", Quoted(comparison.ItemOf(pair).key), why));
  };
  if (!in_a || !in_b)
    return refuse("is only in " +
                  (in_a ? comparison.a() : comparison.b()).model().save().prefix.string());
  const Item& a = comparison.a()[*in_a];
  const Item& b = comparison.b()[*in_b];
  if (!Rows::Suits(comparison.a().model(), a.variable) ||
      !Rows::Suits(comparison.b().model(), b.variable) ||
      (a.table == nullptr) != (b.table == nullptr))
    return refuse("is not a matrix, or a table, of real numbers on both sides");
  if (ElementCount(RowsBox(a.shape, {0, 1})) != ElementCount(RowsBox(b.shape, {0, 1})))
    return refuse(fmt::format("has rows of two widths: it is {} and {}", FormatShape(a.shape),
                              FormatShape(b.shape)));
  return absl::OkStatus();
}

void CountLog(double value, Drift::LogCounts& counts) {
  if (value > 0) ++counts[static_cast<int>(std::floor(std::log10(value) * Drift::kBinsPerDecade))];
}

void AddTo(Drift::Group& group, const Drift::Group& more) {
  group.rows += more.rows;
  group.sum_of_l2 += more.sum_of_l2;
}

void AddTo(Drift::Groups& groups, double count, double l2) {
  AddTo(
      groups[static_cast<int>(std::bit_width(static_cast<uint64_t>(std::clamp(count, 0.0, 1e18))))],
      {1, l2});
}

void KeepFarthest(std::vector<MovedRow>& rows, size_t most) {
  const auto kept = rows.begin() + static_cast<ptrdiff_t>(std::min(most, rows.size()));
  std::ranges::partial_sort(rows, kept, {},
                            [](const MovedRow& row) { return std::pair(-row.l2, row.rows.a); });
  rows.erase(kept, rows.end());
}

void Merge(const Drift& part, size_t most_moved, Drift& whole) {
  AddTo(whole.all, part.all);
  whole.unmoved += part.unmoved;
  whole.non_finite += part.non_finite;
  whole.directed += part.directed;
  whole.sum_of_cosines += part.sum_of_cosines;
  for (const auto& [bin, count] : part.l2) whole.l2[bin] += count;
  for (const auto& [bin, count] : part.cosine_distance) whole.cosine_distance[bin] += count;
  for (const auto& [bits, group] : part.by_frequency) AddTo(whole.by_frequency[bits], group);
  for (const auto& [bits, group] : part.by_age) AddTo(whole.by_age[bits], group);
  whole.moved_most.insert(whole.moved_most.end(), part.moved_most.begin(), part.moved_most.end());
  KeepFarthest(whole.moved_most, most_moved);
}

// Empty if B lacks the column.
absl::StatusOr<std::vector<double>> ColumnOfB(const RowJoin& join, Column column,
                                              std::span<const RowPair> rows) {
  std::vector<double> values;
  if (!join.b().Has(column)) return values;
  std::vector<int64_t> numbers(rows.size());
  std::ranges::transform(rows, numbers.begin(), &RowPair::b);
  CKPT_ASSIGN_OR_RETURN(const Region region, GatherRows(join.b(), column, numbers));
  values.resize(region.count);
  ToDoubles(region.dtype, region.numbers, values);
  return values;
}

absl::StatusOr<Drift> MeasureRun(const RowJoin& join, std::span<const RowPair> rows,
                                 const DriftOptions& options) {
  CKPT_ASSIGN_OR_RETURN(const auto values, ReadAligned(join, rows, options.alignment));
  CKPT_ASSIGN_OR_RETURN(const std::vector<double> frequencies,
                        ColumnOfB(join, Column::kFreqs, rows));
  CKPT_ASSIGN_OR_RETURN(const std::vector<double> versions,
                        ColumnOfB(join, Column::kVersions, rows));
  const int64_t dim = join.a().dim();
  Drift drift;
  for (size_t i = 0; i < rows.size(); ++i) {
    Difference row;
    row.Add(std::span(values.first).subspan(i * dim, dim),
            std::span(values.second).subspan(i * dim, dim));
    const double l2 = std::sqrt(row.squares_of_change);
    if (row.compared < dim || !std::isfinite(l2)) {
      ++drift.non_finite;
      continue;
    }
    AddTo(drift.all, {1, l2});
    drift.unmoved += l2 == 0 ? 1 : 0;
    CountLog(l2, drift.l2);
    drift.moved_most.push_back({rows[i], l2});
    if (const std::optional<double> cosine = row.Cosine()) {
      ++drift.directed;
      drift.sum_of_cosines += *cosine;
      if (l2 > 0) CountLog(1 - *cosine, drift.cosine_distance);
    }
    if (!frequencies.empty()) AddTo(drift.by_frequency, frequencies[i], l2);
    if (!versions.empty() && options.step_of_b && versions[i] != -1)
      AddTo(drift.by_age, *options.step_of_b - versions[i], l2);
  }
  KeepFarthest(drift.moved_most, options.most_moved);
  return drift;
}

}  // namespace

absl::StatusOr<RowJoin> JoinRowsOf(const Comparison& comparison, size_t pair,
                                   const VocabularyMap* vocabulary, const Work& work) {
  CKPT_RETURN_IF_ERROR(CheckJoinable(comparison, pair));
  const Item& of_a = comparison.ItemOf(pair);
  const Item& of_b = comparison.b()[comparison.pairs()[pair].b.value()];
  CKPT_RETURN_IF_ERROR(VerifyVariable(comparison.a().model(), of_a.variable, {work.stop}));
  CKPT_RETURN_IF_ERROR(VerifyVariable(comparison.b().model(), of_b.variable, {work.stop}));
  const Rows a(comparison.a().model(), of_a.variable);
  const Rows b(comparison.b().model(), of_b.variable);
  if (vocabulary == nullptr) return RowJoin::Of(a, b, RowJoin::Repeats::kLastCounts, work);
  if (a.is_keyed())
    return absl::InvalidArgumentError(Quoted(of_a.key) +
                                      " is a table, whose rows join by id and not by token");
  if (std::ssize(vocabulary->old_tokens) > a.count() ||
      std::ssize(vocabulary->new_tokens) > b.count()) {
    return absl::InvalidArgumentError(
        fmt::format("the vocabularies have {} and {} tokens, but {} has only {} and {} rows",
                    vocabulary->old_tokens.size(), vocabulary->new_tokens.size(), Quoted(of_a.key),
                    a.count(), b.count()));
  }
  // Rows past the tokens are hash buckets, which mean the same only if there are as many.
  std::vector<int64_t> origins = vocabulary->origins;
  if (a.count() - std::ssize(vocabulary->old_tokens) == b.count() - std::ssize(origins)) {
    for (int64_t row = std::ssize(vocabulary->old_tokens); row < a.count(); ++row)
      origins.push_back(row);
  }
  return RowJoin::FromOrigins(a, b, origins);
}

bool CanJoinRowsOf(const Comparison& comparison, size_t pair) {
  return CheckJoinable(comparison, pair).ok();
}

absl::StatusOr<Drift> MeasureDrift(const RowJoin& join, const DriftOptions& options,
                                   const Work& work) {
  Drift whole;
  CKPT_RETURN_IF_ERROR(
      join.ForEachRun(work, [&](std::span<const RowPair> rows) -> absl::StatusOr<MergeStep> {
        CKPT_ASSIGN_OR_RETURN(Drift part, MeasureRun(join, rows, options));
        return
            [&whole, &options, part = std::move(part)] { Merge(part, options.most_moved, whole); };
      }));
  return whole;
}

}  // namespace ckptscope
