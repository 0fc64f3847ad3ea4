#include "core/compare/drift.h"

#include <Eigen/Core>
#include <algorithm>
#include <bit>
#include <cmath>

#include <fmt/format.h>

#include "core/base/numbers.h"
#include "core/base/text.h"

namespace ckptscope {
namespace {

absl::Status CheckJoinable(const Comparison& comparison, size_t pair) {
  const auto& [in_a, in_b] = comparison.pairs()[pair];
  const auto refuse = [&](const std::string& why) {
    return absl::InvalidArgumentError(
        fmt::format("{} {}", Quoted(comparison.ItemOf(pair).key), why));
  };
  if (!in_a || !in_b)
    return refuse("is only in " +
                  (in_a ? comparison.a() : comparison.b()).model().save().address.text());
  const Item& a = comparison.a()[*in_a];
  const Item& b = comparison.b()[*in_b];
  if (!Rows::CanView(comparison.a().model(), a.variable) ||
      !Rows::CanView(comparison.b().model(), b.variable) ||
      (a.table == nullptr) != (b.table == nullptr))
    return refuse(fmt::format(
        "is not a matrix, or a table, of real numbers on both sides, with at most {} in a row",
        FormatCount(Rows::kWidest)));
  if (ElementCount(RowsBox(a.shape, {0, 1})) != ElementCount(RowsBox(b.shape, {0, 1})))
    return refuse(fmt::format("has rows of different widths: its shapes are {} and {}",
                              FormatShape(a.shape), FormatShape(b.shape)));
  return absl::OkStatus();
}

void AddTo(Drift::Group& group, const Drift::Group& more) {
  group.rows += more.rows;
  group.sum_of_l2 += more.sum_of_l2;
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
  whole.moved_most.insert(whole.moved_most.end(), part.moved_most.begin(), part.moved_most.end());
  KeepFarthest(whole.moved_most, most_moved);
  for (const RowPair& row : part.first_non_finite) {
    if (whole.first_non_finite.size() < most_moved) whole.first_non_finite.push_back(row);
  }
}

// Converts a few rows at a time, so that the doubles stay in the cache.
std::vector<Movement> MovementsOf(const JoinedRun& run, const Alignment* alignment) {
  const std::span<const RowPair> rows = run.rows;
  const size_t dim = run.a.count / rows.size();
  const size_t at_once =
      std::max<size_t>(alignment != nullptr ? 64 : 1, 1024 / std::max<size_t>(dim, 1));
  std::vector<Movement> movements(rows.size());
  std::vector<double> a;
  std::vector<double> b;
  for (size_t first = 0; first < rows.size(); first += at_once) {
    const size_t count = std::min(at_once, rows.size() - first);
    for (const auto& [region, values] : {std::pair(&run.a, &a), {&run.b.front(), &b}}) {
      const size_t row_bytes = dim * WidthOf(region->dtype);
      values->resize(count * dim);
      ToDoubles(region->dtype,
                std::span(region->numbers).subspan(first * row_bytes, count * row_bytes), *values);
    }
    if (alignment != nullptr) alignment->Rotate(b);
    for (size_t i = 0; i < count; ++i)
      movements[first + i] =
          MovementOf(std::span(a).subspan(i * dim, dim), std::span(b).subspan(i * dim, dim));
  }
  return movements;
}

Drift MeasureRun(const JoinedRun& run, const DriftOptions& options) {
  const std::span<const RowPair> rows = run.rows;
  const std::vector<Movement> movements = MovementsOf(run, options.alignment);
  Drift drift;
  double least_listed = -1;
  for (size_t i = 0; i < rows.size(); ++i) {
    const auto& [l2, cosine] = movements[i];
    if (!std::isfinite(l2)) {
      ++drift.non_finite;
      if (drift.first_non_finite.size() < options.most_moved)
        drift.first_non_finite.push_back(rows[i]);
      continue;
    }
    AddTo(drift.all, {1, l2});
    drift.unmoved += l2 == 0 ? 1 : 0;
    drift.directed += cosine ? 1 : 0;
    drift.sum_of_cosines += cosine.value_or(0);
    if (l2 <= least_listed) continue;
    drift.moved_most.push_back({rows[i], l2});
    if (drift.moved_most.size() <= 2 * options.most_moved) continue;
    KeepFarthest(drift.moved_most, options.most_moved);
    least_listed = drift.moved_most.empty() ? HUGE_VAL : drift.moved_most.back().l2;
  }
  KeepFarthest(drift.moved_most, options.most_moved);

  return drift;
}

}  // namespace

absl::StatusOr<RowJoin> JoinRowsOf(const Comparison& comparison, size_t pair,
                                   const VocabularyMap* vocabulary, const Work& work,
                                   const RowJoin* of_weights) {
  CKPT_RETURN_IF_ERROR(CheckJoinable(comparison, pair));
  const Item& of_a = comparison.ItemOf(pair);
  const Item& of_b = comparison.b()[comparison.pairs()[pair].b.value()];
  CKPT_RETURN_IF_ERROR(VerifyVariable(comparison.a().model(), of_a.variable, {work.stop}));
  CKPT_RETURN_IF_ERROR(VerifyVariable(comparison.b().model(), of_b.variable, {work.stop}));
  const Rows a(comparison.a().model(), of_a.variable);
  const Rows b(comparison.b().model(), of_b.variable);
  if (of_weights != nullptr) {
    CKPT_ASSIGN_OR_RETURN(std::optional<RowJoin> reused, of_weights->ReusedFor(a, b, work));
    if (reused) return *std::move(reused);
  }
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
  // Rows after the tokens are hash buckets, which match only if both sides have as many buckets.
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

Movement MovementOf(std::span<const double> a, std::span<const double> b) {
  const Eigen::Map<const Eigen::VectorXd> from(a.data(), std::ssize(a));
  const Eigen::Map<const Eigen::VectorXd> to(b.data(), std::ssize(b));
  const double squares_of_a = from.squaredNorm();
  const double squares_of_b = to.squaredNorm();
  const double squares_of_change = (to - from).squaredNorm();
  if (IsSafeSum(squares_of_a) && IsSafeSum(squares_of_b) &&
      (IsSafeSum(squares_of_change) || from == to)) {
    return {
        std::sqrt(squares_of_change),
        std::clamp(from.dot(to) / std::sqrt(squares_of_a) / std::sqrt(squares_of_b), -1.0, 1.0)};
  }
  Difference sums;
  sums.Add(a, b);
  return {sums.compared == std::ssize(a) ? sums.NormOfChange() : NAN, sums.Cosine()};
}

absl::StatusOr<Drift> MeasureDrift(const RowJoin& join, const DriftOptions& options,
                                   const Work& work) {
  Drift whole;
  CKPT_RETURN_IF_ERROR(join.ForEachRun(
      {Rows::Column::kValues}, work, [&](const JoinedRun& run) -> absl::StatusOr<MergeStep> {
        return [&whole, &options, part = MeasureRun(run, options)] {
          Merge(part, options.most_moved, whole);
        };
      }));
  return whole;
}

}  // namespace ckptscope
