#pragma once

#include <condition_variable>
#include <deque>
#include <list>
#include <map>
#include <mutex>
#include <thread>
#include <vector>

#include "core/storage/remote/remote_file.h"

namespace ckptscope {

// Downloads the pieces of all remote files on its own threads, and holds them in bounded memory.
//
// A scan announces what it will read, and gets large pieces ahead of time. Any other read gets
// small aligned blocks, which are also kept on disk.
class Downloader {
 public:
  using Source = std::shared_ptr<const RemoteSource>;

  struct Wish {
    Source source;
    ByteRange range;
    int64_t needed = 0;  // Less than its size if it bridges gaps.
  };

  static constexpr int64_t kBlock = 256 << 10;
  static constexpr int64_t kLargestPiece = 8 << 20;

  Downloader() = default;
  Downloader(const Downloader&) = delete;
  Downloader& operator=(const Downloader&) = delete;
  ~Downloader();

  absl::Status Read(const Source& source, int64_t offset, std::span<std::byte> out,
                    const std::stop_token& stop);

  // The wishes are fetched in order, as memory allows, until their owner withdraws them.
  void Announce(const void* owner, std::span<const Wish> wishes);
  void Withdraw(const void* owner);

 private:
  struct Piece;
  using PiecePtr = std::shared_ptr<Piece>;
  // Pieces that do not overlap, by their file and where they end.
  using Shelf = std::map<std::pair<const RemoteSource*, int64_t>, PiecePtr>;

  static PiecePtr FindIn(const Shelf& shelf, const Source& source, int64_t offset);
  Shelf& ShelfOf(const Piece& piece);
  PiecePtr PieceFor(const Source& source, ByteRange wanted);
  PiecePtr AddBlocks(const Source& source, ByteRange wanted);
  PiecePtr TakeFromPlan(const PiecePtr& planned, int64_t offset);
  void Start(const PiecePtr& piece, bool is_awaited);
  void StartPlanned();
  void MarkUsed(const PiecePtr& piece);
  void Forget(const PiecePtr& piece);
  void Serve(const std::stop_token& closing);

  std::mutex mutex_;
  std::condition_variable_any has_work_;
  std::condition_variable_any has_arrived_;
  Shelf planned_;
  Shelf blocks_;
  std::map<const void*, std::vector<std::weak_ptr<Piece>>> plans_;  // By their owners.
  std::deque<PiecePtr> upcoming_;                                   // Planned, and not yet started.
  std::deque<PiecePtr> queue_;  // Started, and waiting for a thread.
  std::list<PiecePtr> used_;    // The least recently read first.
  std::vector<std::byte> spare_;
  int64_t ahead_bytes_ = 0;
  int64_t used_bytes_ = 0;
  size_t under_way_ = 0;
  std::vector<std::jthread> threads_;  // Last, so that they are joined first.
};

}  // namespace ckptscope
