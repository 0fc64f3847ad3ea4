#include "core/formats/summary/format.h"

#include <mutex>

#include <fmt/format.h>

#include "core/base/text.h"
#include "core/model/description.h"
#include "core/model/folders/model_locate.h"
#include "core/model/locate.h"
#include "core/summaries/summary_file.h"

namespace ckptscope {
namespace {

struct SummaryData : FormatData {
  std::string location;
  std::optional<int64_t> step;
  std::vector<Meaning> meanings;
};

class SummaryCheckpoint final : public Checkpoint {
 public:
  SummaryCheckpoint(Listing listing, std::vector<KnownStatistics> statistics)
      : Checkpoint(std::move(listing)), statistics_(std::move(statistics)) {}

  const FormatData* FormatDataOf(TensorId tensor) const override {
    return &statistics_[IndexOf(tensor)];
  }

 private:
  absl::Status DoReadElements(SliceRef /*slice*/, int64_t /*first*/, std::span<std::byte> /*out*/,
                              Checksum* /*crc*/) const override {
    return absl::FailedPreconditionError("a summary holds no values");
  }

  std::vector<KnownStatistics> statistics_;
};

// History lists the folder again and again, so each version of a file is read once.
Save SaveOfSummary(const Address& file) {
  static std::mutex mutex;
  static std::map<Address, std::pair<std::string, Save>> known;
  const std::string version = VersionOf(file);
  if (const std::scoped_lock lock(mutex); known.contains(file) && known[file].first == version)
    return known[file].second;
  Save save{.format = &SummaryFormat(),
            .address = file,
            .indexes = {file},
            .files = {file},
            .has_values = false};
  const absl::StatusOr<stored::Summary> summary = ReadSummary(file);
  if (!summary.ok()) {
    save.NumberBy(file.text().substr(0, file.text().size() - kSummarySuffix.size()));
    return save;
  }
  save.series = (file.parent() / summary->series()).text();
  if (summary->has_number()) save.number = summary->number();
  const std::scoped_lock lock(mutex);
  known[file] = {version, save};
  return save;
}

absl::StatusOr<std::vector<Save>> SummariesAmong(std::span<const Entry> entries, const Work& work) {
  std::vector<Save> saves;
  for (const Entry& entry : entries) {
    CKPT_RETURN_IF_ERROR(work.CheckNotCancelled());
    if (entry.kind == Entry::Kind::kFile && entry.address.name().ends_with(kSummarySuffix) &&
        !entry.address.name().starts_with("._"))
      saves.push_back(SaveOfSummary(entry.address));
  }
  SortSaves(saves);
  return saves;
}

absl::StatusOr<std::optional<Location>> FindSummaries(const Address& address, const Work& work) {
  if (!IsFolder(address)) {
    if (!address.name().ends_with(kSummarySuffix) || !IsThere(address)) return std::nullopt;
    return WithRestOfRun(SaveOfSummary(address), work);
  }
  const Address folder = address.name().empty() ? address.parent() : address;
  CKPT_ASSIGN_OR_RETURN(std::vector<Save> saves, SavesIn(SummaryFormat(), folder, work));
  return saves.empty() ? std::nullopt
                       : std::optional(Location::OfLongestRun(folder, std::move(saves)));
}

Meaning MeaningIn(const stored::Summary& summary, const stored::Summary::Tensor& tensor) {
  Meaning meaning{.name = tensor.name(),
                  .slot = SharedWord(tensor.slot()),
                  .has_units_first = tensor.has_units_first()};
  meaning.path = tensor.path();
  meaning.Decide(static_cast<Role>(tensor.role()), "the summary");
  if (tensor.has_slot_of() && !summary.tensors(static_cast<int>(tensor.slot_of())).has_slot_of())
    meaning.slot_of = TensorAt(tensor.slot_of());
  return meaning;
}

absl::StatusOr<std::shared_ptr<const Checkpoint>> OpenSummary(const Save& save,
                                                              const Work& /*work*/) {
  CKPT_ASSIGN_OR_RETURN(const stored::Summary summary, ReadSummary(save.address));
  const auto data = std::make_shared<SummaryData>();
  data->location = Address(summary.save().location()).text();
  if (summary.has_global_step()) data->step = summary.global_step();
  Listing listing{.format = "a summary, so statistics only", .data = data};
  if (const absl::Status damage = DamageIn(summary); !damage.ok()) listing.problems = {damage};
  std::vector<KnownStatistics> statistics;
  for (const stored::Summary::Tensor& tensor : summary.tensors()) {
    listing.tensors.push_back({.key = tensor.key(),
                               .dtype = static_cast<DType>(tensor.dtype()),
                               .shape = Shape(tensor.shape().begin(), tensor.shape().end()),
                               .bytes = tensor.bytes()});
    statistics.emplace_back().result = StatisticsIn(summary, tensor);
    data->meanings.push_back(MeaningIn(summary, tensor));
  }
  return std::make_shared<const SummaryCheckpoint>(std::move(listing), std::move(statistics));
}

Description DescribeSummary(const Save& /*save*/, const Checkpoint& checkpoint,
                            const std::shared_ptr<const FormatData>& /*edited*/) {
  const auto& data = dynamic_cast<const SummaryData&>(*checkpoint.listing().data);
  return {.meanings = data.meanings,
          .recorded_step = data.step,
          .note_on_checksums = "The figures are those of the scan that wrote this summary.",
          .remarks = {fmt::format("This is a summary of {}, and holds no values.",
                                  Printable(data.location))}};
}

}  // namespace

const Format& SummaryFormat() {
  static constexpr auto kPatterns = std::to_array<std::string_view>({"*.summary"});
  static const Format kFormat{.title = "summary",
                              .file_patterns = kPatterns,
                              .find = FindSummaries,
                              .saves_among = SummariesAmong,
                              .open = OpenSummary,
                              .describe = DescribeSummary,
                              .holds_summaries = true};
  return kFormat;
}

}  // namespace ckptscope
