#include "core/storage/remote/downloader.h"

#include <algorithm>
#include <cstring>

#include <fmt/format.h>

#include "core/base/large_arrays.h"
#include "core/base/numbers.h"
#include "core/storage/cache_folder.h"

namespace ckptscope {
namespace {

// Amazon advises one request for each 85 MB/s that is wanted.
constexpr size_t kRequestsAhead = 16;
constexpr size_t kMostRequests = kRequestsAhead + 4;
constexpr int64_t kMostAhead = kRequestsAhead * Downloader::kLargestPiece;
// What has been read stays a while, since statistics and comparisons often read a tensor twice.
constexpr int64_t kMostUsed = 48 << 20;

std::string CacheKeyOf(const Entry& file, int64_t offset) {
  return fmt::format("{}\n{}\n{}", file.address.text(), file.version, offset);
}

// Many servers tell versions only to the second, in which a new file may be written again.
bool HasLastingVersion(const Entry& file) {
  return !file.version.empty() &&
         file.modified < std::chrono::system_clock::now() - std::chrono::seconds(2);
}

// Takes the blocks at the front from the disk, as far as it has them.
absl::Status FetchThroughCache(const RemoteSource& source, int64_t offset, std::span<std::byte> out,
                               const std::stop_token& stop) {
  const auto block_at = [&](size_t at) {
    return out.subspan(at, std::min<size_t>(Downloader::kBlock, out.size() - at));
  };
  const auto key_at = [&](size_t at) {
    return CacheKeyOf(source.entry, offset + static_cast<int64_t>(at));
  };
  size_t at = 0;
  for (; at < out.size(); at += block_at(at).size()) {
    const std::optional<std::string> kept = ReadFromCache(key_at(at));
    if (!kept || kept->size() != block_at(at).size()) break;
    std::memcpy(&out[at], kept->data(), kept->size());
  }
  if (at < out.size())
    CKPT_RETURN_IF_ERROR(source.fetch(offset + static_cast<int64_t>(at), out.subspan(at), stop));
  for (; at < out.size(); at += block_at(at).size())
    WriteToCache(key_at(at), {reinterpret_cast<const char*>(&out[at]), block_at(at).size()});
  return absl::OkStatus();
}

}  // namespace

struct Downloader::Piece {
  enum class Stage : std::uint8_t { kUpcoming, kAhead, kUsed, kForgotten };

  Source source;
  ByteRange range;
  const void* owner = nullptr;  // Null for blocks.
  int64_t unread = 0;
  int64_t run_up = 0;  // For blocks, the bytes that were read in sequence just before them.
  Stage stage = Stage::kUpcoming;
  int readers = 0;
  std::stop_source stop;
  std::optional<absl::Status> outcome;
  std::vector<std::byte> bytes;
  std::list<PiecePtr>::iterator place_in_used;

  Shelf::key_type key() const { return {source.get(), range.end()}; }
  // Tiny pieces count as a block, which bounds their number.
  int64_t cost() const {
    return range.size > kLargestPiece / 2 ? kLargestPiece : std::max(range.size, kBlock);
  }

  absl::Status Fetch() {
    constexpr int64_t kLongestCachedRun = 4 << 20;
    if (std::ssize(bytes) < range.size)
      bytes = LargeVector<std::byte>(range.size > kLargestPiece / 2 ? kLargestPiece : range.size);
    const std::span out(bytes.data(), range.size);
    return owner == nullptr && run_up < kLongestCachedRun && HasLastingVersion(source->entry)
               ? FetchThroughCache(*source, range.offset, out, stop.get_token())
               : source->fetch(range.offset, out, stop.get_token());
  }
};

Downloader::~Downloader() {
  const std::scoped_lock lock(mutex_);
  upcoming_.clear();
  queue_.clear();
}

absl::Status Downloader::Read(const Source& source, int64_t offset, std::span<std::byte> out,
                              const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (!out.empty()) {
    const PiecePtr piece = PieceFor(source, {offset, std::ssize(out)});
    ++piece->readers;
    has_arrived_.wait(lock, stop, [&] { return piece->outcome.has_value(); });
    if (const absl::Status outcome = piece->outcome.value_or(absl::CancelledError("cancelled"));
        !outcome.ok()) {
      --piece->readers;
      Forget(piece);
      return outcome;
    }
    const int64_t size = std::min(std::ssize(out), piece->range.end() - offset);
    piece->unread -= size;
    if (piece->unread <= 0) MarkUsed(piece);
    lock.unlock();
    std::memcpy(out.data(), &piece->bytes[offset - piece->range.offset], size);
    out = out.subspan(size);
    offset += size;
    lock.lock();
    --piece->readers;
  }
  return absl::OkStatus();
}

void Downloader::Announce(const void* owner, std::span<const Wish> wishes) {
  const std::scoped_lock lock(mutex_);
  std::vector<PiecePtr> added;
  for (const auto& [source, range, needed] : wishes) {
    // Only the parts that no earlier wish covers are new.
    for (int64_t at = range.offset; at < range.end();) {
      const auto next = planned_.upper_bound({source.get(), at});
      const bool has_next = next != planned_.end() && next->second->source == source;
      const ByteRange known = has_next ? next->second->range : ByteRange{range.end(), 0};
      if (const int64_t size = std::min(known.offset, range.end()) - at; size > 0) {
        added.push_back(std::make_shared<Piece>(
            Piece{source, {at, size}, owner, std::min(size, size * needed / range.size)}));
        planned_[added.back()->key()] = added.back();
      }
      at = known.end();
    }
  }
  plans_[owner].assign(added.begin(), added.end());
  // The newest work comes first, as in the thread pool.
  upcoming_.insert(upcoming_.begin(), added.begin(), added.end());
  StartPlanned();
}

void Downloader::Withdraw(const void* owner) {
  const std::scoped_lock lock(mutex_);
  const auto plan = plans_.extract(owner);
  if (!plan) return;
  for (const std::weak_ptr<Piece>& each : plan.mapped()) {
    if (const PiecePtr piece = each.lock(); piece && piece->stage != Piece::Stage::kUsed)
      Forget(piece);
  }
  std::erase_if(upcoming_, [&](const PiecePtr& piece) { return piece->owner == owner; });
  StartPlanned();
}

Downloader::PiecePtr Downloader::FindIn(const Shelf& shelf, const Source& source, int64_t offset) {
  const auto found = shelf.upper_bound({source.get(), offset});
  const bool holds = found != shelf.end() && found->second->source == source &&
                     found->second->range.offset <= offset;
  return holds ? found->second : nullptr;
}

Downloader::Shelf& Downloader::ShelfOf(const Piece& piece) {
  return piece.owner != nullptr ? planned_ : blocks_;
}

Downloader::PiecePtr Downloader::PieceFor(const Source& source, ByteRange wanted) {
  PiecePtr planned = FindIn(planned_, source, wanted.offset);
  if (planned && planned->stage != Piece::Stage::kUpcoming) return planned;
  if (PiecePtr block = FindIn(blocks_, source, wanted.offset)) {
    if (planned) planned->unread -= wanted.size;
    if (planned && planned->unread <= 0) Forget(planned);
    return block;
  }
  // A small read far ahead is only a sample.
  return planned && wanted.size >= kBlock / 4 ? TakeFromPlan(planned, wanted.offset)
                                              : AddBlocks(source, wanted);
}

// A thread that is ahead of the plan takes a short piece, so that many threads need little memory.
Downloader::PiecePtr Downloader::TakeFromPlan(const PiecePtr& planned, int64_t offset) {
  const int64_t size = offset - planned->range.offset + (kLargestPiece / 4);
  PiecePtr front = planned;
  if (size < planned->range.size) {
    front = std::make_shared<Piece>(Piece{planned->source,
                                          {planned->range.offset, size},
                                          planned->owner,
                                          std::min(size, planned->unread)});
    planned->range = {front->range.end(), planned->range.size - size};
    planned->unread -= front->unread;
    planned_[front->key()] = front;
    plans_[front->owner].push_back(front);
  }
  Start(front, true);
  return front;
}

// Reading in sequence earns longer pieces.
Downloader::PiecePtr Downloader::AddBlocks(const Source& source, ByteRange wanted) {
  const int64_t start = wanted.offset / kBlock * kBlock;
  const PiecePtr before = FindIn(blocks_, source, start - 1);
  const int64_t run_up = before ? before->run_up + before->range.size : 0;
  const int64_t size = std::min(kLargestPiece, std::max(wanted.end() - start, run_up / 2));
  int64_t end = std::min(start + (CeilDivide(size, kBlock) * kBlock), source->entry.size);
  if (const auto next = blocks_.upper_bound({source.get(), start});
      next != blocks_.end() && next->second->source == source)
    end = std::min(end, next->second->range.offset);
  auto piece = std::make_shared<Piece>(
      Piece{.source = source, .range = {start, end - start}, .run_up = run_up});
  blocks_[piece->key()] = piece;
  Start(piece, true);
  return piece;
}

void Downloader::Start(const PiecePtr& piece, bool is_awaited) {
  if (threads_.size() < std::min(kMostRequests, under_way_ + 1))
    threads_.emplace_back([this](const std::stop_token& closing) { Serve(closing); });
  piece->stage = Piece::Stage::kAhead;
  if (piece->cost() == kLargestPiece) piece->bytes = std::exchange(spare_, {});
  ahead_bytes_ += piece->cost();
  ++under_way_;
  queue_.insert(is_awaited ? queue_.begin() : queue_.end(), piece);
  has_work_.notify_one();
}

void Downloader::StartPlanned() {
  for (; !upcoming_.empty() && under_way_ < kRequestsAhead && ahead_bytes_ < kMostAhead;
       upcoming_.pop_front()) {
    if (upcoming_.front()->stage == Piece::Stage::kUpcoming) Start(upcoming_.front(), false);
  }
}

void Downloader::MarkUsed(const PiecePtr& piece) {
  if (piece->stage == Piece::Stage::kUsed) used_.splice(used_.end(), used_, piece->place_in_used);
  if (piece->stage != Piece::Stage::kAhead) return;
  piece->stage = Piece::Stage::kUsed;
  piece->place_in_used = used_.insert(used_.end(), piece);
  ahead_bytes_ -= piece->cost();
  used_bytes_ += piece->cost();
  while (used_bytes_ > kMostUsed) Forget(PiecePtr(used_.front()));
  StartPlanned();
}

// A piece that another job waits for still arrives.
void Downloader::Forget(const PiecePtr& piece) {
  if (piece->readers == 0) piece->stop.request_stop();
  const Piece::Stage was = std::exchange(piece->stage, Piece::Stage::kForgotten);
  if (was == Piece::Stage::kForgotten) return;
  ShelfOf(*piece).erase(piece->key());
  if (was == Piece::Stage::kAhead) ahead_bytes_ -= piece->cost();
  if (was != Piece::Stage::kUsed) return;
  used_bytes_ -= piece->cost();
  used_.erase(piece->place_in_used);
  // The system would take longer to clear new memory than the scan takes to read it.
  if (piece->readers == 0 && std::ssize(piece->bytes) == kLargestPiece && !upcoming_.empty())
    spare_ = std::move(piece->bytes);
}

void Downloader::Serve(const std::stop_token& closing) {
  std::unique_lock lock(mutex_);
  while (has_work_.wait(lock, closing, [&] { return !queue_.empty(); })) {
    const PiecePtr piece = std::move(queue_.front());
    queue_.pop_front();
    lock.unlock();
    absl::Status outcome;
    try {
      const std::stop_callback on_closing(closing, [&] { piece->stop.request_stop(); });
      outcome = piece->Fetch();
    } catch (...) {
      outcome = CaughtException();
    }
    lock.lock();
    piece->outcome = outcome;
    --under_way_;
    has_arrived_.notify_all();
    // After a failure, the job ends as soon as it reads this piece.
    if (!outcome.ok() && piece->stage != Piece::Stage::kForgotten)
      std::erase_if(upcoming_, [&](const PiecePtr& other) { return other->owner == piece->owner; });
    StartPlanned();
  }
}

}  // namespace ckptscope
