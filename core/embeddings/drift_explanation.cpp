#include "core/embeddings/drift_explanation.h"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "core/base/numbers.h"
#include "core/base/status.h"
#include "core/base/text.h"

namespace ckptscope {
namespace {

// A set of rows that holds more than its share of the movers.
struct Suspect {
  const RowColumn* column = nullptr;
  std::string description;
  std::vector<uint32_t> groups;  // Empty for a range of numbers.
  int64_t movers = 0;
  int64_t rows = 0;
};

class SuspectFinder {
 public:
  explicit SuspectFinder(const RowTable& table) : table_(table) {
    constexpr double kRounding = 1e-5;
    const std::vector<double>& drift = table.Find("l2")->numbers;
    const std::vector<double>& norm = table.Find("norm_a")->numbers;
    for (int64_t row = 0; row < table.size(); ++row) {
      if (std::isnan(drift[row]) || !std::isfinite(norm[row])) continue;
      measured_.push_back(row);
      if (std::isinf(drift[row])) movers_.push_back(row);
      has_moved_ |= drift[row] > kRounding * norm[row];
    }
    are_broken_ = !movers_.empty();
    if (has_moved_ && !are_broken_) ChooseMovers(drift);
  }

  bool has_moved() const { return has_moved_; }
  // Rows that stopped being finite stand in for the movers, if there are any.
  bool are_broken() const { return are_broken_; }
  const std::vector<int64_t>& movers() const { return movers_; }
  int64_t measured() const { return std::ssize(measured_); }

  // The strongest first, and at most one for each column.
  std::vector<Suspect> Find() const {
    std::vector<Suspect> found;
    for (const RowColumn& column : table_.columns) {
      if (!MayExplain(column)) continue;
      std::vector<Suspect> own;
      if (column.has_groups()) own.push_back(AmongGroups(column));
      if (column.has_numbers()) AddEnds(column, own);
      const auto best =
          std::ranges::max_element(own, {}, [&](const auto& one) { return Score(one); });
      if (Score(*best) >= 0.4) found.push_back(*best);
    }
    std::ranges::stable_sort(found, std::greater<>(), [&](const auto& one) { return Score(one); });
    return found;
  }

  // The norms and the slots are results of the movement, and not causes.
  static bool MayExplain(const RowColumn& column) {
    return column.source != RowColumn::Source::kValues &&
           column.source != RowColumn::Source::kOptimizer &&
           (column.has_groups() || column.has_numbers());
  }

 private:
  void ChooseMovers(const std::vector<double>& drift) {
    constexpr int64_t kMostMovers = 500;
    const int64_t count =
        std::min(measured(), std::clamp<int64_t>(measured() / 25, 10, kMostMovers));
    std::vector<int64_t> ranked = measured_;
    const auto farther = [&](int64_t a, int64_t b) {
      return std::pair(-drift[a], a) < std::pair(-drift[b], b);
    };
    std::ranges::partial_sort(ranked, ranked.begin() + count, farther);
    movers_.assign(ranked.begin(), ranked.begin() + count);
    // Where only a few rows moved far, the others would water them down.
    const double tenth = drift[movers_[std::min<int64_t>(9, count - 1)]];
    // Among rows that moved equally far, the ranking would only follow their order.
    const auto slow = ranked.begin() + (measured() * 3 / 4);
    std::ranges::nth_element(ranked, slow, farther);
    const double least = std::max(tenth / 5, 1.01 * drift[*slow]);
    std::erase_if(movers_, [&](int64_t row) { return drift[row] <= least; });
  }

  double ShareOfMovers(const Suspect& suspect) const {
    return static_cast<double>(suspect.movers) / static_cast<double>(movers_.size());
  }
  double ShareOfRows(const Suspect& suspect) const {
    return static_cast<double>(suspect.rows) / static_cast<double>(measured_.size());
  }

  // By the Chernoff bound, chance gives such an excess less than once in 100,000 tries.
  bool IsBeyondChance(const Suspect& suspect) const {
    const double share = ShareOfMovers(suspect);
    const double base = ShareOfRows(suspect);
    if (suspect.movers == 0 || share < 1.5 * base) return false;
    const double rest = share < 1 ? (1 - share) * std::log((1 - share) / (1 - base)) : 0;
    return static_cast<double>(movers_.size()) * ((share * std::log(share / base)) + rest) > 11.5;
  }

  // 0 if it holds its fair share of the movers, and near 1 if it holds all of them and little else.
  double Score(const Suspect& suspect) const {
    return IsBeyondChance(suspect) ? ShareOfMovers(suspect) - ShareOfRows(suspect) : 0;
  }

  Suspect AmongGroups(const RowColumn& column) const {
    constexpr size_t kMostNamed = 3;
    std::vector<Suspect> groups(column.group_names.size() + 1);
    const auto group_of = [&](int64_t row) -> Suspect& {
      return groups[std::min<size_t>(column.groups[row], groups.size() - 1)];
    };
    for (const int64_t row : measured_) ++group_of(row).rows;
    for (const int64_t row : movers_) ++group_of(row).movers;
    groups.pop_back();
    Suspect all{&column};
    std::vector<std::string> names;
    while (names.size() < kMostNamed) {
      const auto best =
          std::ranges::max_element(groups, {}, [&](const auto& one) { return Score(one); });
      if (Score(*best) < 0.1) break;
      all.groups.push_back(static_cast<uint32_t>(best - groups.begin()));
      names.push_back(Printable(column.group_names[all.groups.back()]));
      all.movers += std::exchange(best->movers, 0);
      all.rows += best->rows;
    }
    all.description = fmt::format("{} = {}", Printable(column.title), JoinWords(names, "or"));
    return all;
  }

  // The rows with the highest and the lowest numbers.
  void AddEnds(const RowColumn& column, std::vector<Suspect>& suspects) const {
    std::vector<double> numbers;
    for (const int64_t row : measured_) {
      if (std::isfinite(column.numbers[row])) numbers.push_back(column.numbers[row]);
    }
    suspects.push_back({&column});
    if (numbers.empty()) return;
    for (const double share : {0.02, 0.1, 0.25, 0.75, 0.9, 0.98}) {
      const auto place =
          numbers.begin() + std::lround(share * static_cast<double>(numbers.size() - 1));
      std::ranges::nth_element(numbers, place);
      const auto is_inside = [&](int64_t row) {
        return share < 0.5 ? column.numbers[row] <= *place : column.numbers[row] >= *place;
      };
      suspects.push_back({.column = &column,
                          .description = fmt::format("{} {} {}", Printable(column.title),
                                                     share < 0.5 ? "≤" : "≥", FormatExact(*place)),
                          .movers = std::ranges::count_if(movers_, is_inside),
                          .rows = std::ranges::count_if(measured_, is_inside)});
    }
  }

  const RowTable& table_;
  std::vector<int64_t> measured_;
  std::vector<int64_t> movers_;
  bool has_moved_ = false;
  bool are_broken_ = false;
};

// The sum of the finite rows of each group, with their count as the last column.
absl::StatusOr<Eigen::MatrixXd> SumByGroup(const RowSet& set, size_t side, const RowColumn& column,
                                           std::span<const int64_t> rows) {
  const int64_t dim = set.dim();
  Eigen::MatrixXd sums = Eigen::MatrixXd::Zero(std::ssize(column.group_names), dim + 1);
  CKPT_ASSIGN_OR_RETURN(const std::vector<double> values, set.Read(side, rows));
  for (size_t i = 0; i < rows.size(); ++i) {
    const Eigen::Map<const Eigen::RowVectorXd> row(&values[i * dim], dim);
    const uint32_t group = column.groups[rows[i]];
    if (group == RowColumn::kNoGroup || !row.allFinite()) continue;
    sums.row(group).head(dim) += row;
    ++sums(group, dim);
  }
  return sums;
}

// The group whose centre lies clearly in the direction that the movers of `group` took.
absl::StatusOr<std::optional<uint32_t>> FindDestination(const RowSet& set, const RowColumn& column,
                                                        uint32_t group,
                                                        std::span<const int64_t> movers) {
  constexpr int64_t kMostValues = 2 << 20;
  const int64_t dim = set.dim();
  if (dim * std::max(std::ssize(movers), std::ssize(column.group_names)) > 2 * kMostValues)
    return std::nullopt;
  CKPT_ASSIGN_OR_RETURN(const auto centres,
                        SumByGroup(set, 0, column, set.Sample(kMostValues / dim)));
  CKPT_ASSIGN_OR_RETURN(const auto before, SumByGroup(set, 0, column, movers));
  CKPT_ASSIGN_OR_RETURN(const auto after, SumByGroup(set, 1, column, movers));
  const Eigen::RowVectorXd start = before.row(group).head(dim) / before(group, dim);
  const Eigen::RowVectorXd direction = (after - before).row(group).head(dim).normalized();
  std::vector<std::pair<double, uint32_t>> cosines = {{0, group}, {0, group}};
  for (uint32_t other = 0; other < centres.rows(); ++other) {
    if (other == group || centres(other, dim) == 0) continue;
    const Eigen::RowVectorXd way = (centres.row(other).head(dim) / centres(other, dim)) - start;
    if (const double cosine = way.normalized().dot(direction); std::isfinite(cosine))
      cosines.emplace_back(cosine, other);
  }
  // Leaving a group leads a little towards every other, so the best must stand out.
  std::ranges::sort(cosines, std::greater<>());
  const bool is_clear = cosines[0].first > 0.6 && cosines[0].first > cosines[1].first + 0.1;
  return is_clear ? std::optional(cosines[0].second) : std::nullopt;
}

std::string DescribeNoSuspect(const RowTable& table, size_t movers) {
  std::vector<std::string> tried;
  for (const RowColumn& column : table.columns) {
    if (SuspectFinder::MayExplain(column)) tried.push_back(Printable(column.title));
  }
  std::vector<double> cosines = table.Find("cosine")->numbers;
  std::erase_if(cosines, [](double cosine) { return std::isnan(cosine); });
  if (10 * std::ranges::count_if(cosines, [](double cosine) { return cosine > 0.5; }) <
      std::ssize(cosines))
    return "A and B look unrelated: hardly any row kept its direction.";
  if (movers < 5) return "Too few rows moved far to look for what they have in common.";
  if (tried.empty())
    return "A label file with a column such as a category may explain which rows moved.";
  return fmt::format("No column explains the {} that moved most; {} {} tried.",
                     Counted(static_cast<int64_t>(movers), "row"),
                     ListNames(tried.size(), [&](size_t i) { return tried[i]; }),
                     tried.size() == 1 ? "was" : "were");
}

}  // namespace

absl::StatusOr<DriftExplanation> ExplainDrift(const RowTable& table, const Work& work) {
  const SuspectFinder finder(table);
  DriftExplanation explanation{.movers = finder.movers()};
  const int64_t count = std::ssize(explanation.movers);
  if (count == 0) {
    explanation.text = finder.has_moved() ? "All rows moved about equally far." : "No row moved.";
    if (finder.measured() == 0) explanation.text = "No row is finite in both A and B.";
    return explanation;
  }
  const std::vector<Suspect> suspects = finder.Find();
  CKPT_RETURN_IF_ERROR(work.CheckNotCancelled());
  const std::string broken = Counted(count, "row") + " became NaN or infinite";
  if (suspects.empty()) {
    explanation.text = finder.are_broken() ? broken + '.' : DescribeNoSuspect(table, count);
    return explanation;
  }
  const auto describe = [&](const Suspect& suspect) {
    return fmt::format("{} ({} of rows)", suspect.description,
                       FormatShare(suspect.rows, finder.measured()));
  };
  const Suspect& best = suspects.front();
  std::string& text = explanation.text;
  explanation.column = table.IndexOf(*best.column);
  if (finder.are_broken()) {
    text = fmt::format("{}; {} have {}.", broken,
                       best.movers == count ? "all" : FormatCount(best.movers), describe(best));
    return explanation;
  }
  text = best.movers == count
             ? fmt::format("The {} rows that moved most all have {}", count, describe(best))
             : fmt::format("Of the {} rows that moved most, {} have {}", count, best.movers,
                           describe(best));
  if (best.groups.size() == 1) {
    CKPT_ASSIGN_OR_RETURN(
        const std::optional<uint32_t> destination,
        FindDestination(*table.set, *best.column, best.groups.front(), explanation.movers));
    if (destination)
      text += fmt::format("; they moved towards {}{}",
                          best.column->has_numbers() ? Printable(best.column->title) + " = " : "",
                          Printable(best.column->group_names[*destination]));
  }
  text += '.';
  if (suspects.size() > 1)
    text += fmt::format(" Also, {} of them have {}.", suspects[1].movers, describe(suspects[1]));
  return explanation;
}

}  // namespace ckptscope
