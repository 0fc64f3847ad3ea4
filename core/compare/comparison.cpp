#include "core/compare/comparison.h"

#include <algorithm>
#include <array>
#include <map>

#include <absl/hash/hash.h>
#include <fmt/format.h>

#include "core/analysis/reading_plan.h"
#include "core/analysis/rows/row_join.h"
#include "core/base/text.h"
#include "core/compare/rearranged.h"
#include "core/model/names/other_formats.h"
#include "core/model/table_tensors.h"

namespace ckptscope {
namespace {

using Column = Rows::Column;

constexpr const char* kFilteredIds = "-keys_filtered";

PairStatus ByChecksums(const TensorHandle& a, const TensorHandle& b) {
  const std::optional<bool> are_same = HaveSameChecksums(a, b);
  if (!are_same) return PairStatus::kUnknown;
  return *are_same ? PairStatus::kSameChecksum : PairStatus::kChanged;
}

PairStatus TableByChecksums(const Inventory& a, const KeyedTable& of_a, const Inventory& b,
                            const KeyedTable& of_b) {
  if (of_a.rows != of_b.rows) return PairStatus::kChanged;
  const auto are_same = [&](std::span<const TensorId> left, std::span<const TensorId> right) {
    return std::ranges::equal(left, right, [&](TensorId x, TensorId y) {
      return ByChecksums(a.Stored(x), b.Stored(y)) == PairStatus::kSameChecksum;
    });
  };
  if (are_same(of_a.members, of_b.members)) return PairStatus::kSameChecksum;
  // Different checksums may only mean that the rows are in a different order.
  return are_same(of_a.keys, of_b.keys) && of_a.values.size() == 1 &&
                 ByChecksums(a.Stored(of_a.values[0]), b.Stored(of_b.values[0])) ==
                     PairStatus::kChanged
             ? PairStatus::kChanged
             : PairStatus::kUnknown;
}

std::string_view BytesAt(const Region& region, int64_t i) {
  const size_t width = WidthOf(region.dtype);
  return width > 0 ? std::string_view(reinterpret_cast<const char*>(region.NumberAt(i)), width)
                   : region.strings[i].head;
}

// Adds the hash of each element, together with its id if there are `ids`.
absl::Status AddHashes(const TensorHandle& tensor, const TensorHandle* ids, const Work& work,
                       uint64_t& sum) {
  absl::Status status;
  const auto add = [&](const Region& region, int64_t first) {
    const absl::StatusOr<Region> own =
        ids != nullptr ? ReadRegion(*ids->checkpoint, ids->id, {{first, region.count}}) : Region{};
    status = own.status();
    for (int64_t i = 0; own.ok() && i < region.count; ++i)
      sum +=
          absl::HashOf(BytesAt(region, i), ids != nullptr ? BytesAt(*own, i) : std::string_view());
    return own.ok();
  };
  CKPT_RETURN_IF_ERROR(
      ForEachRegion(*tensor.checkpoint, tensor.id, WholeBox(tensor.info().shape), work, add));
  return status;
}

// Returns an order-independent hash for each of a table's tensors other than ids and values.
// Offsets are skipped, since they depend only on the partitioning.
absl::StatusOr<std::map<std::string, uint64_t>> SumsOfExtras(const Inventory& side,
                                                             const KeyedTable& table,
                                                             const Work& work) {
  std::map<std::string, uint64_t> sums;
  for (const auto& partition : TensorsOf(side.model().shared_stored(), table)) {
    const auto ids = partition.find(kFilteredIds);
    for (const auto& [suffix, tensor] : partition) {
      if (suffix == "-keys" || suffix == "-values" || suffix.ends_with("_offset") ||
          KindOf(tensor.info().dtype) == DTypeKind::kOpaque ||
          ElementCount(tensor.info().shape) == 0)
        continue;
      const bool has_ids = ids != partition.end() && suffix.ends_with("_filtered") &&
                           tensor.info().shape.size() == 1 &&
                           tensor.info().shape == ids->second.info().shape;
      CKPT_RETURN_IF_ERROR(AddHashes(tensor, has_ids ? &ids->second : nullptr, work, sums[suffix]));
    }
  }
  return sums;
}

absl::Status ExamineTable(const Inventory& a, const Item& of_a, const Inventory& b,
                          const Item& of_b, const Work& work, PairOutcome& outcome) {
  CKPT_RETURN_IF_ERROR(VerifyVariable(a.model(), of_a.variable, work));
  CKPT_RETURN_IF_ERROR(VerifyVariable(b.model(), of_b.variable, {work.stop}));
  CKPT_ASSIGN_OR_RETURN(const RowJoin join,
                        RowJoin::Of(Rows(a.model(), of_a.variable), Rows(b.model(), of_b.variable),
                                    RowJoin::Repeats::kAllCount, work));
  outcome.rows = {join.common(), join.only_a(), join.only_b()};
  if (outcome.status == PairStatus::kShape) return absl::OkStatus();
  CKPT_ASSIGN_OR_RETURN(Difference difference, CompareColumn(join, Column::kValues, {work.stop}));
  difference.is_identical &= join.only_a() == 0 && join.only_b() == 0;
  for (const Column column : {Column::kVersions, Column::kFreqs}) {
    if (!difference.is_identical || !join.a().Has(column) || !join.b().Has(column)) continue;
    CKPT_ASSIGN_OR_RETURN(const Difference of_column, CompareColumn(join, column, {work.stop}));
    difference.is_identical = of_column.is_identical;
  }
  CKPT_ASSIGN_OR_RETURN(auto extras_a, SumsOfExtras(a, *of_a.table, work));
  CKPT_ASSIGN_OR_RETURN(auto extras_b, SumsOfExtras(b, *of_b.table, work));
  difference.is_identical &= extras_a == extras_b;
  outcome.has_other_filtered_ids = extras_a[kFilteredIds] != extras_b[kFilteredIds];
  outcome.difference = std::make_shared<Difference>(difference);
  return absl::OkStatus();
}

// A file of weights alone may not say what a slot is, and then gives it another name.
void PairSlotsByKeys(const Inventory& a, const Inventory& b, NameMatcher& matcher) {
  for (size_t slot = 0; slot < b.size(); ++slot) {
    if (!b[slot].weight || matcher.PartnerOf(slot)) continue;
    const std::optional<size_t> same = a.FindKey(b[slot].key);
    const std::optional<size_t> weight = matcher.PartnerOf(*b[slot].weight);
    if (!same || !weight || a[*same].weight != weight ||
        a[*weight].slots.size() != b[*b[slot].weight].slots.size())
      continue;
    const auto has_taken_it = [&](size_t sibling) { return matcher.PartnerOf(sibling) == same; };
    if ((a.MeaningOf(*same).is_tie_guessed || b.MeaningOf(slot).is_tie_guessed) &&
        std::ranges::none_of(b[*b[slot].weight].slots, has_taken_it))
      matcher.Pair(slot, Partner{*same, PairedBy::kKey});
  }
}

absl::Status ProblemOf(const Inventory& side, const Item& item) {
  absl::Status problem = side.Stored(item.tensor).info().problem;
  if (item.table == nullptr) return problem;
  for (const TensorId member : item.table->members)
    problem.Update(side.Stored(member).info().problem);
  return problem;
}

}  // namespace

std::string_view PairStatusName(PairStatus status) {
  constexpr std::array<std::string_view, kPairStatusCount> kNames = {
      "identical", "same_checksum", "unknown", "changed",   "shape",
      "dtype",     "only_a",        "only_b",  "unreadable"};
  return kNames.at(static_cast<size_t>(status));
}

bool PairOutcome::Passes(std::optional<double> tolerance) const {
  if (status == PairStatus::kIdentical || status == PairStatus::kSameChecksum) return true;
  return status == PairStatus::kChanged && tolerance && difference &&
         difference->max_abs <= *tolerance && difference->non_finite_changes == 0 &&
         !has_other_filtered_ids && (!rows || rows->only_a + rows->only_b == 0);
}

absl::StatusOr<Comparison> Comparison::Of(InventoryPtr a, InventoryPtr b, const Pairing& pairing,
                                          const Work& work) {
  NameMatcher matcher(*a, *b, pairing.by);
  // Renamed items claim their partners first, so an item with the old name stays unpaired.
  std::vector<size_t> claimants;
  if (!pairing.edits.empty()) {
    CKPT_ASSIGN_OR_RETURN(claimants, matcher.AddSequence(pairing.edits, work));
  }
  std::ranges::reverse(claimants);
  for (const Rename& rename : pairing.renames) {
    CKPT_ASSIGN_OR_RETURN(const std::vector<size_t> reached,
                          matcher.Add(ResolveAmbiguousRename(rename, *a), work));
    if (reached.empty()) {
      return absl::NotFoundError(
          fmt::format("the rename {} pairs nothing in {} with anything in {}",
                      Quoted(rename.from + "=" + rename.to), a->model().save().address.text(),
                      b->model().save().address.text()));
    }
    claimants.insert(claimants.end(), reached.rbegin(), reached.rend());
  }
  std::ranges::reverse(claimants);  // The last rename comes first.
  const bool translates = pairing.translation == Translation::kAlways ||
                          (pairing.translation == Translation::kBetweenLayouts &&
                           pairing.by == PairBy::kAuto && HaveOtherLayouts(*a, *b));
  if (translates) PairByWordsAndShapes(Layouts(*a), Layouts(*b), Fusing::kNever, matcher, work);
  PairSlotsByKeys(*a, *b, matcher);
  for (size_t i = 0; i < b->size(); ++i) claimants.push_back(i);

  Comparison comparison;
  comparison.pairs_.resize(a->size());
  comparison.evidence_.resize(a->size());
  for (size_t i = 0; i < a->size(); ++i) comparison.pairs_[i].a = i;
  comparison.pair_of_b_.assign(b->size(), SIZE_MAX);
  for (const size_t item : claimants) {
    const std::optional<size_t> partner = matcher.PartnerOf(item);
    if (!partner || comparison.pairs_[*partner].b) continue;
    comparison.pairs_[*partner].b = item;
    comparison.pair_of_b_[item] = *partner;
    comparison.evidence_[*partner] = matcher.PairingOf(item)->evidence;
  }
  for (size_t i = 0; i < b->size(); ++i) {
    if (comparison.pair_of_b_[i] != SIZE_MAX) continue;
    comparison.pair_of_b_[i] = comparison.pairs_.size();
    comparison.pairs_.push_back({.b = i});
  }
  if (auto doubt = FindPairingDoubt(*a, *b, [&](size_t i) { return matcher.PairingOf(i); }))
    comparison.caveats_.push_back(std::move(doubt->message));
  for (const InventoryPtr& side : {a, b}) {
    auto note = NoteOnOutsideRows(side->model().save(), "compared");
    if (note && std::ranges::count(comparison.caveats_, *note) == 0)
      comparison.caveats_.push_back(*std::move(note));
  }
  comparison.changed_values_ = ChangedValues(a->model().stored(), b->model().stored());
  const auto has_guess = [](const Inventory& side) {
    return std::ranges::any_of(side.model().description().meanings, &Meaning::is_tie_guessed);
  };
  if (pairing.by != PairBy::kKey &&
      std::ranges::count(comparison.evidence_, PairedBy::kWeight) > 0 &&
      (has_guess(*a) || has_guess(*b)))
    comparison.caveats_.emplace_back(
        "Slots pair through their weights, and which weight a slot has is a guess from order and "
        "shapes.");
  int64_t rearranged = 0;
  comparison.b_ = RearrangedLike(*a, std::move(b), comparison.pairs_, translates, rearranged);
  if (rearranged > 0)
    comparison.caveats_.push_back(
        fmt::format("B stores {} with the axes or rows in another order. They are compared, and "
                    "shown, in A's order.",
                    Counted(rearranged, "weight")));
  comparison.a_ = std::move(a);
  return comparison;
}

const Item& Comparison::ItemOf(size_t pair) const {
  return pairs_[pair].a ? a()[*pairs_[pair].a] : b()[pairs_[pair].b.value()];
}

std::vector<size_t> Comparison::SlotsOf(size_t pair) const {
  const auto& [of_a, of_b] = pairs_[pair];
  std::vector<size_t> slots = of_a ? a()[*of_a].slots : std::vector<size_t>();
  if (!of_b) return slots;
  for (const size_t slot : b()[*of_b].slots) {
    if (!pairs_[pair_of_b_[slot]].a) slots.push_back(pair_of_b_[slot]);
  }
  return slots;
}

std::optional<size_t> Comparison::WeightOf(size_t pair) const {
  const std::optional<size_t> weight = ItemOf(pair).weight;
  return weight && !pairs_[pair].a ? pair_of_b_[*weight] : weight;
}

std::optional<PairedBy> Comparison::EvidenceOf(size_t pair) const {
  return pairs_[pair].a && pairs_[pair].b ? std::optional(evidence_[pair]) : std::nullopt;
}

PairOutcome Comparison::CompareByChecksum(size_t pair) const {
  const auto& [in_a, in_b] = pairs_[pair];
  if (!in_a || !in_b) return {in_a ? PairStatus::kOnlyA : PairStatus::kOnlyB};
  const Item& of_a = a()[*in_a];
  const Item& of_b = b()[*in_b];
  absl::Status problem = ProblemOf(a(), of_a);
  problem.Update(ProblemOf(b(), of_b));
  if (!problem.ok()) return {.status = PairStatus::kUnreadable, .error = problem};
  const bool are_tables = of_a.table != nullptr && of_b.table != nullptr;
  if (are_tables ? of_a.table->dim != of_b.table->dim : !of_a.HasShapeOf(of_b))
    return {PairStatus::kShape};
  if (of_a.dtype != of_b.dtype || of_a.encoding != of_b.encoding) return {PairStatus::kDType};
  return {are_tables ? TableByChecksums(a(), *of_a.table, b(), *of_b.table)
                     : ByChecksums(a().ValuesOf(*in_a), b().ValuesOf(*in_b))};
}

PairOutcome Comparison::CompareValues(size_t pair, const Work& work) const {
  PairOutcome outcome = CompareByChecksum(pair);
  if (outcome.status >= PairStatus::kOnlyA) return outcome;
  const Item& of_a = a()[pairs_[pair].a.value()];
  const Item& of_b = b()[pairs_[pair].b.value()];
  if (of_a.table != nullptr && of_b.table != nullptr) {
    outcome.error = ExamineTable(a(), of_a, b(), of_b, work, outcome);
  } else if (of_a.table == of_b.table && of_a.shape.size() == of_b.shape.size()) {
    const absl::StatusOr<Difference> difference =
        CompareTensors(a().Stored(of_a.tensor), b().Stored(of_b.tensor), work);
    outcome.error = difference.status();
    if (difference.ok()) outcome.difference = std::make_shared<Difference>(*difference);
  }
  if (!outcome.error.ok()) return {.status = PairStatus::kUnreadable, .error = outcome.error};
  if (outcome.status <= PairStatus::kChanged)
    outcome.status =
        outcome.difference->is_identical ? PairStatus::kIdentical : PairStatus::kChanged;
  if (!IsNumeric(of_a.dtype) || !IsNumeric(of_b.dtype)) outcome.difference.reset();
  return outcome;
}

absl::Status Comparison::CompareValues(std::span<const size_t> pairs, const Work& work,
                                       absl::FunctionRef<void(size_t, PairOutcome)> report) const {
  constexpr int64_t kBatchBytes = 1 << 20;
  constexpr int64_t kCostOfTensor = 4 << 10;
  std::vector<size_t> starts;
  int64_t in_batch = kBatchBytes;
  ReadingOrder order;
  for (size_t i = 0; i < pairs.size(); ++i) {
    work.Expect(BytesOf(pairs[i]));
    if (const auto &of_a = pairs_[pairs[i]].a, &of_b = pairs_[pairs[i]].b;
        of_a && of_b && a()[*of_a].shape == b()[*of_b].shape)
      order.AddPair(a().model().stored(), a()[*of_a].tensor, b().model().stored(),
                    b()[*of_b].tensor);
    if (in_batch >= kBatchBytes) {
      starts.push_back(i);
      in_batch = 0;
    }
    in_batch += BytesOf(pairs[i]) + kCostOfTensor;
  }
  starts.push_back(pairs.size());
  const auto plan = order.Plan();
  return ParallelReduce(starts.size() - 1, [&](size_t batch) -> absl::StatusOr<MergeStep> {
    const auto own = pairs.subspan(starts[batch], starts[batch + 1] - starts[batch]);
    std::vector<PairOutcome> outcomes(own.size());
    std::ranges::transform(own, outcomes.begin(),
                           [&](size_t pair) { return CompareValues(pair, work); });
    CKPT_RETURN_IF_ERROR(work.CheckNotCancelled());
    return [own, report, outcomes = std::move(outcomes)] {
      for (size_t i = 0; i < own.size(); ++i) report(own[i], outcomes[i]);
    };
  });
}

int64_t Comparison::BytesOf(size_t pair) const {
  if (!pairs_[pair].a || !pairs_[pair].b) return 0;
  const Item& item = ItemOf(pair);
  return item.table != nullptr ? a().model().BytesOf(item.variable)
                               : a().Stored(item.tensor).info().bytes;
}

}  // namespace ckptscope
