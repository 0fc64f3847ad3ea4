#include "core/compare/history/history_summary.h"

#include <algorithm>
#include <cmath>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/analysis/wide_sum.h"
#include "core/base/numbers.h"
#include "core/base/text.h"

namespace ckptscope {
namespace {

double RootOf(WideSum squares) { return static_cast<double>(std::sqrt(squares)); }

struct Sums {
  int64_t members = 0;
  int64_t updated = 0;
  WideSum squares = 0;
  WideSum squares_of_update = 0;
  WideSum squares_before = 0;

  void Add(const Trace& trace) {
    ++members;
    squares += WideSum{trace.l2} * trace.l2;
    if (!trace.update) return;
    ++updated;
    squares_of_update += WideSum{*trace.update} * *trace.update;
    squares_before += WideSum{trace.norm_before} * trace.norm_before;
  }
};

std::string_view LayerOf(const Trace& trace) {
  std::string_view path = trace.path;
  const bool is_slot = trace.role == Role::kSlot || trace.role == Role::kMovingAverage;
  for (int i = 0; i < (is_slot ? 2 : 1); ++i) path = path.substr(0, path.rfind('/'));
  return path;
}

std::string NameOf(const Snapshot& snapshot) { return Printable(snapshot.address().name()); }

// The onset looks only at matrices, so this catches other weights. Tiny norms are ignored, because
// a bias that starts near zero grows as fast in a healthy run.
std::string DescribeFirstNormJump(const History& history) {
  const auto growth = [](const Trace& trace) {
    return trace.role == Role::kWeight && trace.norm_before > 0.01 ? trace.l2 / trace.norm_before
                                                                   : 0;
  };
  for (const SnapshotPtr& snapshot : history.snapshots) {
    const auto most = std::ranges::max_element(snapshot->traces, {}, growth);
    if (most != snapshot->traces.end() && growth(*most) > 1000) {
      return fmt::format(", but {} grew {:.0e} times in {}", Printable(most->path), growth(*most),
                         NameOf(*snapshot));
    }
  }
  return "";
}

std::string DescribeEvidence(const Onset& onset, const std::optional<BlowUp>& blow_up) {
  const std::string path = Printable(onset.path);
  if (onset.sign == Onset::Sign::kGrowth)
    return fmt::format("{} grew {}-fold", path, FormatFactor(onset.factor));
  if (onset.sign == Onset::Sign::kOutlier)
    return fmt::format("{} drifted to {} times its siblings' scale", path,
                       FormatFactor(onset.factor));
  const int64_t others = blow_up ? blow_up->others : 0;
  return others == 0
             ? fmt::format("{} diverged first", path)
             : fmt::format("{} are bad, likely from {}", Counted(others + 1, "layer"), path);
}

// Keras stores the learning rate as a variable.
std::string DescribeLearningRateLeap(const Snapshot& healthy, const Snapshot& bad) {
  constexpr double kLeap = 10;
  for (const Trace& before : healthy.traces) {
    const Trace* now = before.count == 1 && before.path.ends_with("learning_rate")
                           ? bad.Find(before.path)
                           : nullptr;
    if (now != nullptr && before.l2 > 0 && now->l2 >= kLeap * before.l2)
      return fmt::format("The learning rate then rose from {} to {}.", FormatRounded(before.l2),
                         FormatRounded(now->l2));
  }
  return "";
}

std::vector<std::string> SentencesOnLastHealthy(const History& history, const Onset& onset) {
  if (!onset.last_healthy) return {"No earlier save is left to go back to."};
  const Snapshot& healthy = *history.snapshots[*onset.last_healthy];
  std::vector<std::string> sentences = {
      fmt::format("The last healthy save is {}.", NameOf(healthy))};
  if (std::string leap = DescribeLearningRateLeap(healthy, *history.snapshots[onset.snapshot]);
      !leap.empty())
    sentences.push_back(std::move(leap));
  const auto outlier = std::ranges::find_if(
      healthy.traces, [](const Trace& trace) { return trace.sibling_ratio >= kOutlierRatio; });
  if (outlier != healthy.traces.end())
    sentences.push_back(fmt::format("Even there, {} is {} times its siblings' scale.",
                                    Printable(outlier->path),
                                    FormatFactor(outlier->sibling_ratio.value_or(0))));
  return sentences;
}

}  // namespace

ScopeFigures FiguresOf(const Snapshot& snapshot, std::string_view scope) {
  ScopeFigures figures;
  Sums weights;
  Sums all;
  // Names that differ only in case or leading zeros are interleaved, so find the end of the scope
  // by sort order and not by prefix.
  const std::string past = fmt::format("{}/\xFF", scope);
  for (auto trace = std::ranges::lower_bound(snapshot.traces, scope, NaturalLess, &Trace::path);
       trace != snapshot.traces.end() && (scope.empty() || NaturalLess(trace->path, past));
       ++trace) {
    if (!IsInScope(trace->path, scope)) continue;
    figures.non_finite += trace->non_finite;
    if (!trace->sketch) continue;
    all.Add(*trace);
    if (trace->role == Role::kWeight) weights.Add(*trace);
  }
  // After divergence, the values that are still finite would give a misleading norm and update.
  if (figures.non_finite > 0) return figures;
  const Sums& sums = weights.members > 0 ? weights : all;
  if (sums.members > 0) figures.norm = RootOf(sums.squares);
  if (sums.updated > 0) figures.update = RootOf(sums.squares_of_update);
  if (sums.updated > 0 && (sums.squares_before > 0 || sums.squares_of_update == 0))
    figures.relative_update =
        sums.squares_of_update == 0 ? 0 : RootOf(sums.squares_of_update / sums.squares_before);
  return figures;
}

std::optional<BlowUp> FindBlowUp(const History& history) {
  const Snapshot* last_good = nullptr;
  for (size_t i = 0; i < history.snapshots.size(); ++i) {
    const Snapshot& snapshot = *history.snapshots[i];
    std::set<std::string_view> layers;
    const Trace* first = nullptr;
    std::tuple<bool, double, double> strongest;
    for (const Trace& trace : snapshot.traces) {
      if (trace.non_finite == 0) continue;
      layers.insert(LayerOf(trace));
      const std::tuple signs(
          trace.role == Role::kWeight,
          last_good != nullptr ? FiguresOf(*last_good, trace.path).relative_update.value_or(0) : 0,
          static_cast<double>(trace.non_finite) / static_cast<double>(trace.count));
      if (first == nullptr || signs > strongest)
        std::tie(first, strongest) = std::pair(&trace, signs);
    }
    if (first != nullptr) return BlowUp{i, first->path, std::ssize(layers) - 1};
    if (snapshot.problem.ok()) last_good = &snapshot;
  }
  return std::nullopt;
}

RunVerdict VerdictOf(const History& history) {
  const int64_t read = std::ranges::count_if(
      history.snapshots, [](const SnapshotPtr& each) { return each->problem.ok(); });
  const int64_t unread = std::ssize(history.snapshots) - read;
  const std::string aside =
      unread > 0 ? fmt::format("; {} cannot be read", Counted(unread, "save")) : "";
  const std::optional<BlowUp> blow_up = FindBlowUp(history);
  RunVerdict verdict{.onset = FindOnset(history), .resets = FindOptimizerResets(history)};
  const auto name_of = [&](size_t snapshot) { return NameOf(*history.snapshots[snapshot]); };
  std::vector<std::string> details;
  if (const std::optional<Onset>& onset = verdict.onset) {
    verdict.headline = fmt::format("The first bad save is {}: {}{}", name_of(onset->snapshot),
                                   DescribeEvidence(*onset, blow_up), aside);
    details = SentencesOnLastHealthy(history, *onset);
    if (blow_up && blow_up->snapshot != onset->snapshot)
      details.push_back(
          fmt::format("NaN or infinity first appears in {}.", name_of(blow_up->snapshot)));
  } else if (read == 0) {
    verdict.headline = unread > 0 ? "No save of this run can be read" : "This run has no saves";
  } else {
    const std::string jump = DescribeFirstNormJump(history);
    verdict.headline =
        fmt::format("No {} in {}{}{}{}",
                    jump.empty() && read > 1 ? "NaN, infinity or sudden growth" : "NaN or infinity",
                    Counted(read, "save"), history.waiting > 0 ? " so far" : "", jump, aside);
    if (read == 1 && history.waiting == 0)
      details.emplace_back("It takes two saves to see growth or updates.");
  }
  if (const std::vector<size_t>& resets = verdict.resets; !resets.empty()) {
    details.push_back(
        fmt::format("The optimizer was reset before {}.",
                    ListNames(resets.size(), [&](size_t i) { return name_of(resets[i]); })));
  }
  verdict.details = fmt::format("{}", fmt::join(details, " "));
  return verdict;
}

NameTree TreeOfTraces(const Snapshot& snapshot) {
  std::vector<NameTree::Entry> entries;
  entries.reserve(snapshot.traces.size());
  for (const Trace& trace : snapshot.traces)
    entries.push_back({trace.path, TensorAt(entries.size()), {}});
  return NameTree(entries);
}

std::vector<NodeHistory> SummarizeNodes(const History& history, const Snapshot& latest,
                                        const NameTree& tree) {
  std::vector<NodeHistory> nodes(tree.size());
  for (NodeId node = 0; node < tree.size(); ++node)
    nodes[node].relative_update = FiguresOf(latest, tree.PathOf(node)).relative_update;
  for (size_t i = 0; i < history.snapshots.size(); ++i) {
    for (const Trace& trace : history.snapshots[i]->traces) {
      const Trace* now = trace.non_finite > 0 ? latest.Find(trace.path) : nullptr;
      if (now == nullptr) continue;
      for (NodeId node = tree.Find(TensorAt(now - latest.traces.data())).value();
           !nodes[node].first_bad; node = tree.node(node).parent)
        nodes[node].first_bad = i;
    }
  }
  return nodes;
}

}  // namespace ckptscope
