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

// Such a checkpoint keeps what it has unpacked, in memory or in a temporary file.
bool UnpacksValues(const Checkpoint& checkpoint) {
  constexpr int64_t kSmallTensor = 64 << 10;
  for (size_t i = 0; i < checkpoint.tensors().size(); ++i) {
    const TensorInfo& info = checkpoint.tensors()[i];
    if (info.bytes <= kSmallTensor || !IsNumeric(info.dtype) || info.slices.empty()) continue;
    for (const auto& [home, id] : checkpoint.OriginsOf(TensorAt(i))) {
      const File* file = home->PlaceOf({id}).file;
      if (file == nullptr || file->is_compressed()) return true;
    }
  }
  return false;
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
  constexpr size_t kMostTensors = 64'000;
  constexpr size_t kMostFiles = 512;
  // The downloads ahead hold two segments of each of so many saves.
  constexpr size_t kMostRemoteSaves = 8;
  const size_t largest =
      first.address.is_remote() ? std::min(largest_group_, kMostRemoteSaves) : largest_group_;
  ahead_.clear();
  InventoryPtr previous = before != nullptr ? OpenWhole(*before).value_or(nullptr) : nullptr;
  size_t tensors = 0;
  size_t files = 0;
  bool unpacks = false;
  const auto open = [&](const Save& save) {
    // The stamp comes first, so that a change during the read makes it stale.
    SaveReading& reading =
        ahead_.emplace_back(SaveReading{save.address, StampOf(save), OpenWhole(save), previous});
    if (!reading.now.ok()) return;
    previous = *reading.now;
    reading.steps.resize(previous->size());
    tensors += previous->size();
    files += save.files.size();
    unpacks = UnpacksValues(previous->model().stored());
  };
  open(first);
  const size_t position = std::ranges::find(run_, first) - run_.begin();
  for (const Save& save : run_.subspan(std::min(position + 1, run_.size()))) {
    if (ahead_.size() >= largest || tensors >= kMostTensors || files >= kMostFiles || unpacks ||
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
  // A segment under way holds counts for each save, and of a remote run also a piece of each.
  const size_t at_once = ahead_.front().address.is_remote() ? 2 : ThreadCount() + 1;
  const auto read = [&](size_t number) -> absl::StatusOr<MergeStep> {
    const Series& series = all[number];
    CKPT_RETURN_IF_ERROR(work.CheckNotCancelled());
    CKPT_ASSIGN_OR_RETURN(
        const std::vector<SeriesStep> steps,
        ReadInLockstep(series.tensors, series.results.front() == nullptr, at_once, work));
    for (size_t i = 0; i < steps.size(); ++i) {
      if (series.results[i] != nullptr) *series.results[i] = steps[i];
    }
    return [] {};
  };
  // It fails only when cancelled.
  ParallelReduce(all.size(), read, ahead_.front().address.is_remote() ? at_once : 0).IgnoreError();
}

}  // namespace ckptscope
