#include "core/compare/history/scalars.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <set>

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <fmt/format.h>

#include "core/base/checksum.h"
#include "core/compare/history/text_logs.h"
#include "core/model/folders/trainer_state.h"
#include "core/storage/file_cursor.h"
#include "core/storage/storage.h"
#include "core/tensor/elements.h"
#include "event.pb.h"

namespace ckptscope {
namespace {

// NaN outranks every number.
ScalarSeries::Point PeakOf(ScalarSeries::Point a, ScalarSeries::Point b) {
  return std::isnan(a.value) || a.value > b.value ? a : b;
}

std::optional<double> ScalarIn(const wire::LoggedValue& value) {
  if (value.has_number()) return value.number();
  const wire::LoggedTensor& tensor = value.tensor();
  const auto dtype = static_cast<DType>(tensor.dtype());
  if (tensor.floats_size() == 1) return tensor.floats(0);
  if (tensor.doubles_size() == 1) return tensor.doubles(0);
  if (KindOf(dtype) != DTypeKind::kFloat || std::ssize(tensor.raw()) != WidthOf(dtype))
    return std::nullopt;
  return ToDouble(dtype, std::as_bytes(std::span(tensor.raw())).data());
}

std::string TagPrefixOf(const Address& folder, const Address& run) {
  return folder == run ? "" : folder.RelativeTo(run) + '/';
}

uint32_t MaskedCrcOf(std::span<const std::byte> bytes) {
  Checksum crc;
  crc.Add(ChecksumKind::kCrc32c, bytes);
  return Masked(crc);
}

}  // namespace

void ScalarSeries::Add(Point point) {
  constexpr size_t kMostPoints = 4096;
  while (!points_.empty() && points_.back().step >= point.step) {
    points_.pop_back();
    in_last_ = 0;
  }
  if (in_last_++ % stride_ != 0) {
    points_.back() = PeakOf(points_.back(), point);
    return;
  }
  if (points_.size() == kMostPoints) {
    for (size_t i = 0; i < kMostPoints / 2; ++i)
      points_[i] = PeakOf(points_[2 * i], points_[(2 * i) + 1]);
    points_.resize(kMostPoints / 2);
    stride_ *= 2;
  }
  points_.push_back(point);
  in_last_ = 1;
}

void RunScalars::Update(std::span<const Save> saves, const Work& work) {
  constexpr int kDeepest = 2;
  constexpr size_t kMostFolders = 100;
  problem_ = absl::OkStatus();
  if (saves.empty()) return;
  std::set<Address> of_saves;
  for (const Save& save : saves) of_saves.insert(save.address);

  std::vector<Address> logs;
  std::vector<std::pair<Address, int>> folders = {{saves.front().address.parent(), 0}};
  for (size_t next = 0; next < std::min(folders.size(), kMostFolders); ++next) {
    const auto [folder, depth] = folders[next];
    const absl::StatusOr<std::vector<Entry>> entries = ListFolder(folder, work);
    problem_.Update(entries.status());
    if (!entries.ok()) continue;
    for (const Entry& entry : *entries) {
      const std::string name = entry.address.name();
      if (name.starts_with('.') || of_saves.contains(entry.address)) continue;
      if (entry.kind == Entry::Kind::kFolder && depth < kDeepest)
        folders.emplace_back(entry.address, depth + 1);
      if (entry.kind != Entry::Kind::kFile) continue;
      if (HasNameOfCsvLog(name)) logs.push_back(entry.address);
      if (absl::StrContains(name, "tfevents"))
        problem_.Update(ReadFile(entry.address, TagPrefixOf(folder, folders[0].first), work));
    }
  }
  ReadTextLogs(std::move(logs), saves.back(), work);
}

void RunScalars::ReadTextLogs(std::vector<Address> logs, const Save& latest, const Work& work) {
  if (!bytes_read_.empty()) return;
  if (const Address state = latest.address / kTrainerStateName; IsThere(state))
    logs.insert(logs.begin(), state);
  std::string version = latest.address.text();
  for (const Address& log : logs) version += VersionOf(log);
  if (version == version_of_text_logs_) return;
  series_.clear();
  for (const Address& log : logs) {
    absl::StatusOr<SeriesByTag> read =
        log.name() == kTrainerStateName ? ReadTrainerLog(log, work) : ReadCsvLog(log, latest, work);
    problem_.Update(read.status());
    if (read.ok()) series_.merge(*read);
  }
  version_of_text_logs_ = problem_.ok() ? version : "";
}

// A record is its length, the checksum of the length, an event, and the checksum of the event.
absl::Status RunScalars::ReadFile(const Address& address, const std::string& prefix,
                                  const Work& work) {
  constexpr int64_t kFrameBytes = 16;
  constexpr uint64_t kLargestEvent = 16 << 20;  // A larger one holds images or a graph.
  constexpr size_t kMostTags = 2000;
  CKPT_ASSIGN_OR_RETURN(const std::shared_ptr<const File> file, OpenFile(address, work));
  int64_t& done = bytes_read_[address];
  if (done > file->size()) done = 0;
  const auto damaged = [&] {
    return FaultError(Fault::kChecksum,
                      fmt::format("{} is damaged at byte {}", address.text(), done));
  };

  FileCursor cursor(*file, {done, file->size() - done});
  wire::LoggedEvent event;
  for (std::string bytes; cursor.remaining() >= kFrameBytes; done = cursor.position()) {
    CKPT_RETURN_IF_ERROR(work.CheckNotCancelled());
    const uint64_t size = cursor.ReadFixed(8);
    if (cursor.ReadFixed32() != MaskedCrcOf(std::as_bytes(std::span(&size, 1))))
      return cursor.ok() ? damaged() : cursor.status();
    if (std::cmp_greater(size, cursor.remaining() - 4)) break;
    if (size > kLargestEvent) {
      cursor.Skip(size + 4);
      continue;
    }
    bytes.clear();
    cursor.AppendTo(bytes, size);
    if (cursor.ReadFixed32() != MaskedCrcOf(std::as_bytes(std::span(bytes))) ||
        !event.ParseFromString(bytes))
      return cursor.ok() ? damaged() : cursor.status();
    for (const wire::LoggedValue& value : event.summary().values()) {
      const std::optional<double> scalar = ScalarIn(value);
      const std::string tag = prefix + value.tag();
      if (scalar && (series_.size() < kMostTags || series_.contains(tag)))
        series_[tag].Add({event.step(), *scalar});
    }
  }
  return absl::OkStatus();
}

std::string RunScalars::MainTag() const {
  const auto rank = [](const auto& entry) {
    const std::string tag = absl::AsciiStrToLower(entry.first);
    return std::tuple(absl::StrContains(tag, "loss"), -std::ranges::count(tag, '/'),
                      entry.second.points().size());
  };
  return series_.empty() ? "" : std::ranges::max_element(series_, {}, rank)->first;
}

}  // namespace ckptscope
