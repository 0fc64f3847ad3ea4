#include "core/storage/remote/download_plan.h"

#include <algorithm>

#include "core/base/per_process.h"
#include "core/storage/remote/downloader.h"

namespace ckptscope {
namespace {

using Wish = Downloader::Wish;

constexpr int64_t kWidestBridge = 1 << 20;
// Only ranges that are needed at about the same time are joined, or a piece would stay too long.
constexpr int64_t kBytesInRound = 32 << 20;

void JoinNeighbours(std::vector<Wish> round, std::vector<Wish>& joined) {
  std::ranges::sort(
      round, {}, [](const Wish& wish) { return std::pair(wish.source.get(), wish.range.offset); });
  for (const size_t first = joined.size(); const Wish& wish : round) {
    Wish* last = joined.size() > first ? &joined.back() : nullptr;
    if (last == nullptr || last->source != wish.source ||
        wish.range.offset > last->range.end() + kWidestBridge ||
        wish.range.end() > last->range.offset + Downloader::kLargestPiece) {
      joined.push_back(wish);
    } else if (wish.range.end() > last->range.end()) {
      last->needed += std::min(wish.needed, wish.range.end() - last->range.end());
      last->range.size = wish.range.end() - last->range.offset;
    }
  }
}

}  // namespace

DownloadPlan::DownloadPlan(std::span<const FileRange> ranges) {
  std::vector<Wish> wishes;
  std::vector<Wish> round;
  int64_t total = 0;
  int64_t round_end = kBytesInRound;
  for (const FileRange& given : ranges) {
    if (given.file == nullptr || !given.range.FitsIn(given.file->size())) continue;
    const auto [file, range, slack] = given.file->RemotePlaceOf(given.range);
    for (int64_t at = range.offset; file != nullptr && at < range.end();) {
      const int64_t size = std::min(Downloader::kLargestPiece, range.end() - at);
      round.push_back({dynamic_cast<const RemoteFile&>(*file).source(),
                       {at, size},
                       std::max<int64_t>(0, size - slack)});
      at += size;
      total += size;
      if (total < round_end) continue;
      JoinNeighbours(std::exchange(round, {}), wishes);
      round_end = total + kBytesInRound;
    }
  }
  JoinNeighbours(std::move(round), wishes);
  // A little is better read in blocks, which the disk keeps.
  is_announced_ = total > kWidestBridge;
  if (is_announced_) PerProcess<Downloader>().Announce(this, wishes);
}

DownloadPlan::~DownloadPlan() {
  if (is_announced_) PerProcess<Downloader>().Withdraw(this);
}

DownloadPlan DownloadPlan::OfWhole(const File& file) {
  return DownloadPlan(std::array{FileRange{&file, {0, file.size()}}});
}

}  // namespace ckptscope
