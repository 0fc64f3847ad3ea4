#include "core/compare/history/run_reader.h"

#include "core/analysis/reading_plan.h"
#include "core/base/parallel.h"

namespace ckptscope {
namespace {

using InventoryPtr = std::shared_ptr<const Inventory>;

absl::StatusOr<InventoryPtr> OpenWhole(const Save& save) {
  CKPT_ASSIGN_OR_RETURN(auto model, Model::Open(save));
  const Checkpoint& stored = model->stored();
  const bool is_whole =
      stored.is_listing_complete() &&
      std::ranges::all_of(stored.tensors(), &absl::Status::ok, &TensorInfo::problem);
  if (!is_whole && !stored.problems().empty()) return stored.problems().front();
  return std::make_shared<const Inventory>(std::move(model), Inventory::Coverage::kEveryKey);
}

// The versions of one tensor in consecutive saves, without those that repeat the one before.
struct Series {
  std::vector<TensorHandle> tensors;
  std::vector<SeriesStep*> results;  // Null for a tensor of the save before the group.
  uint64_t last_identity = 0;
};

std::vector<Series> SeriesIn(std::deque<SaveReading>& group) {
  std::vector<Series> all;
  absl::flat_hash_map<std::string_view, size_t> by_path;
  const auto add = [&](const Inventory& side, std::vector<SeriesStep>* steps) {
    absl::flat_hash_map<std::string_view, size_t> continued;
    for (size_t i = 0; i < side.size(); ++i) {
      const TensorHandle tensor = side.ValuesOf(i);
      if (side[i].table != nullptr || !CanReadInLockstep(tensor, tensor)) continue;
      const auto found = by_path.find(side[i].path);
      const bool continues =
          found != by_path.end() && CanReadInLockstep(all[found->second].tensors.back(), tensor);
      continued[side[i].path] = continues ? found->second : all.size();
      Series& series = continues ? all[found->second] : all.emplace_back();
      const uint64_t identity = IdentityOf(side, side[i]);
      if (std::exchange(series.last_identity, identity) == identity && identity != 0) continue;
      series.tensors.push_back(tensor);
      series.results.push_back(steps != nullptr ? &(*steps)[i] : nullptr);
    }
    by_path = std::move(continued);
  };
  if (group.front().previous) add(*group.front().previous, nullptr);
  for (SaveReading& save : group) {
    if (save.now.ok()) add(**save.now, &save.steps);
  }
  std::erase_if(all, [](const Series& series) { return series.results.back() == nullptr; });
  return all;
}

}  // namespace

std::string StampOf(const Save& save) {
  std::string stamp = save.address.text();
  for (const Address& file : save.files) stamp += ';' + VersionOf(file);
  return stamp;
}

uint64_t IdentityOf(const Inventory& side, const Item& item) {
  const std::vector<TensorId> tensors =
      item.table != nullptr ? item.table->members : std::vector{item.tensor};
  std::vector<int64_t> facts(item.shape.begin(), item.shape.end());
  facts.push_back(static_cast<int64_t>(item.dtype));
  for (const TensorId tensor : tensors) {
    for (size_t slice = 0; slice < side.Stored(tensor).info().slices.size(); ++slice) {
      const std::optional<ChecksumValue> crc =
          side.model().stored().StoredChecksum({tensor, slice});
      if (!crc) return 0;
      facts.push_back(crc->value);
    }
  }
  return StableHash({reinterpret_cast<const char*>(facts.data()), facts.size() * sizeof(int64_t)}) |
         1;
}

SaveReading RunReader::Take(const Save& save, const Save* before, const Work& work) {
  while (!ahead_.empty() && ahead_.front().address != save.address) ahead_.pop_front();
  if (ahead_.empty() || ahead_.front().stamp != StampOf(save)) {
    OpenGroup(save, before);
    ReadGroup(work);
  }
  SaveReading reading = std::move(ahead_.front());
  ahead_.pop_front();
  // The save before it in the group may have proved damaged.
  if (reading.previous ? before == nullptr || reading.previous->model().save() != *before
                       : before != nullptr) {
    reading.previous = before != nullptr ? OpenWhole(*before).value_or(nullptr) : nullptr;
    for (SeriesStep& step : reading.steps) step.difference.reset();
  }
  return reading;
}

void RunReader::OpenGroup(const Save& first, const Save* before) {
  // An open tensor takes about a kilobyte, and every file of the group is open.
  constexpr size_t kMostTensors = 200'000;
  constexpr size_t kMostFiles = 512;
  // Each thread holds a downloaded piece of each save.
  constexpr size_t kMostRemotePieces = 16;
  const size_t largest = first.address.is_remote()
                             ? std::min(largest_group_, kMostRemotePieces / ThreadCount())
                             : largest_group_;
  ahead_.clear();
  InventoryPtr previous = before != nullptr ? OpenWhole(*before).value_or(nullptr) : nullptr;
  size_t tensors = 0;
  size_t files = 0;
  const auto open = [&](const Save& save) {
    // The stamp comes first, so that a change during the read makes it stale.
    SaveReading& reading =
        ahead_.emplace_back(SaveReading{save.address, StampOf(save), OpenWhole(save), previous});
    if (!reading.now.ok()) return;
    previous = *reading.now;
    reading.steps.resize(previous->size());
    tensors += previous->size();
    files += save.files.size();
  };
  open(first);
  const size_t position = std::ranges::find(run_, first) - run_.begin();
  for (const Save& save : run_.subspan(std::min(position + 1, run_.size()))) {
    if (ahead_.size() >= largest || tensors >= kMostTensors || files >= kMostFiles ||
        (is_needed_ && !is_needed_(save)))
      break;
    open(save);
  }
}

void RunReader::ReadGroup(const Work& work) {
  const std::vector<Series> all = SeriesIn(ahead_);
  ReadingOrder order;
  for (const Series& series : all) {
    order.AddInStep(series.tensors);
    for (const SeriesStep* result : series.results)
      work.Expect(result != nullptr ? series.tensors.front().info().bytes : 0);
  }
  const auto plan = order.Plan();
  ParallelFor(all.size(), [&](size_t number) {
    const auto& [tensors, results, last_identity] = all[number];
    if (!work.CheckNotCancelled().ok()) return;
    const auto steps = ReadInLockstep(tensors, results.front() == nullptr, work);
    for (size_t i = 0; steps.ok() && i < results.size(); ++i) {
      if (results[i] != nullptr) *results[i] = (*steps)[i];
    }
  });
}

}  // namespace ckptscope
