#include "core/formats/pytorch/format.h"

#include <algorithm>
#include <map>
#include <mutex>

#include "core/formats/pytorch/distributed.h"
#include "core/formats/pytorch/reader.h"
#include "core/formats/pytorch/saving/writer.h"
#include "core/formats/pytorch/torch_form.h"
#include "core/model/folders/model_format.h"
#include "core/output/model_files.h"

namespace ckptscope {
namespace {

constexpr auto kTorchSuffixes = std::to_array<std::string_view>(
    {".pt", ".pth", ".bin", ".ckpt", ".tar", ".pkl", ".th", ".model", ".chkpt", ".checkpoint"});

// History lists a live run again and again, so each version of a file is read once.
std::optional<int64_t> StoredStepOf(const Address& file, const Work& work) {
  static std::mutex mutex;
  static std::map<Address, std::pair<std::string, std::optional<int64_t>>> known;
  const std::string version = VersionOf(file);
  if (const std::scoped_lock lock(mutex); known.contains(file) && known[file].first == version)
    return known[file].second;
  const auto checkpoint = OpenTorchFile(file, "", work);
  const std::optional<int64_t> step = checkpoint.ok() ? RecordedStepOf(**checkpoint) : std::nullopt;
  if (const std::scoped_lock lock(mutex); work.CheckNotCancelled().ok())
    known[file] = {version, step};
  return step;
}

// The numbers in the names may be something else, such as a loss. So use the stored steps, if every
// save of the run has one.
void NumberByStoredSteps(std::span<Save> saves, const Work& work) {
  std::map<std::string, std::vector<Save*>> runs;
  for (Save& save : saves) runs[save.series].push_back(&save);
  for (const auto& [series, run] : runs) {
    std::vector<int64_t> steps;
    for (size_t i = 0; run.size() > 1 && i == steps.size() && i < run.size(); ++i) {
      if (const std::optional<int64_t> step = StoredStepOf(run[i]->address, work))
        steps.push_back(*step);
    }
    for (size_t i = 0; steps.size() == run.size() && i < run.size(); ++i) run[i]->number = steps[i];
  }
}

std::vector<Save> TorchFilesAmong(std::span<const Entry> files, bool is_named, const Work& work) {
  std::vector<Address> found;
  for (const Entry& entry : files) {
    const Address& file = entry.address;
    const bool has_suffix =
        std::ranges::count(kTorchSuffixes, file.path().extension().native()) > 0;
    if (is_named || (has_suffix && file.name() != "training_args.bin")) found.push_back(file);
  }
  if (!is_named)
    KeepByContent(found,
                  [](const Address& file) { return RecognizeFile(file) == &PyTorchFormat(); });
  std::vector<Save> saves;
  saves.reserve(found.size());
  for (const Address& file : found)
    saves.push_back(
        {.format = &PyTorchFormat(), .address = file, .indexes = {file}, .files = {file}});
  NumberByPattern(saves);
  // Opening every save of a remote run would take too long.
  if (!found.empty() && !found.front().is_remote()) NumberByStoredSteps(saves, work);
  return saves;
}

absl::StatusOr<std::shared_ptr<const Checkpoint>> OpenTorchWeights(const Address& file,
                                                                   const Work& work) {
  return file.name() == kDistributedIndex ? OpenDistributed(file, work)
                                          : OpenTorchFile(file, "", work);
}

constexpr auto kTorchWeights = std::to_array<std::string_view>(
    {"pytorch_model.bin", "pytorch_model.bin.index.json", "adapter_model.bin",
     "diffusion_pytorch_model.bin", kDistributedIndex});
constexpr ModelLayout kTorchLayout{.format = PyTorchFormat,
                                   .suffix = ".bin",
                                   .weights_names = kTorchWeights,
                                   .single_files = TorchFilesAmong,
                                   .open_file = OpenTorchWeights};

constexpr auto kTorchOutputSuffixes = std::to_array<std::string_view>({".pt", ".pth", ".bin"});
constexpr Writer kTorchWriter{
    .name = "pytorch",
    .suffixes = kTorchOutputSuffixes,
    .holds = HoldsInTorch,
    .save =
        [](const std::shared_ptr<const Checkpoint>& checkpoint, const SaveRequest& request,
           const Work& work) { return SaveModelFiles(kTorchLayout, *checkpoint, request, work); },
    .write_file = WriteTorchFile};

}  // namespace

const Format& PyTorchFormat() {
  static constexpr auto kPatterns = std::to_array<std::string_view>(
      {"*.pt", "*.pth", "*.pth.tar", "*.bin", "*.ckpt", "*.bin.index.json", "*.distcp"});
  static const Format kFormat = WithModelLayout<kTorchLayout>(
      {.title = "PyTorch",
       .file_patterns = kPatterns,
       .recognizes = [](std::string_view /*name*/,
                        std::string_view head) { return StartsLikeTorchFile(head); },
       .open_side_file = OpenTorchFile,
       .writer = &kTorchWriter,
       .warm_start = &kTorchWarmStart});
  return kFormat;
}

}  // namespace ckptscope
