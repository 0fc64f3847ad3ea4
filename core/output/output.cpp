#include "core/output/output.h"

#include <array>

#include <fmt/format.h>

#include "core/analysis/reading_plan.h"
#include "core/analysis/scan.h"
#include "core/base/parallel.h"
#include "core/base/status.h"
#include "core/storage/folder_changes.h"
#include "core/storage/overwrite_check.h"
#include "core/storage/storage.h"

namespace ckptscope {
namespace {

namespace fs = std::filesystem;

absl::Status MakeDraftFolder(const fs::path& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  return error ? absl::UnavailableError(
                     fmt::format("cannot make the folder {}: {}", folder.string(), error.message()))
               : absl::OkStatus();
}

// Returns what the output replaces.
absl::StatusOr<Output::Paths> CheckDestination(const Output& output) {
  Output::Paths replaced;
  if (output.find_replaced) {
    CKPT_ASSIGN_OR_RETURN(replaced, output.find_replaced());
  }
  CKPT_RETURN_IF_ERROR(output.inputs.CheckApartFrom(output.path));
  for (const fs::path& old : replaced) CKPT_RETURN_IF_ERROR(output.inputs.CheckApartFrom(old));
  if (output.check_destination) CKPT_RETURN_IF_ERROR(output.check_destination(replaced));
  return replaced;
}

}  // namespace

fs::path OutputFiles::InDraft(const fs::path& path) const {
  return draft_ / path.lexically_relative(output_->path);
}

absl::StatusOr<NewFile*> OutputFiles::Create(const fs::path& path) {
  CKPT_RETURN_IF_ERROR(output_->is_folder ? MakeDraftFolder(InDraft(path).parent_path())
                                          : output_->inputs.CheckApartFrom(path));
  CKPT_ASSIGN_OR_RETURN(std::unique_ptr<NewFile> file,
                        NewFile::Create(output_->is_folder ? InDraft(path) : path));
  return pending_.emplace_back(Pending{std::move(file)}).file.get();
}

absl::Status OutputFiles::Add(const fs::path& path, std::string_view bytes) {
  CKPT_ASSIGN_OR_RETURN(NewFile * file, Create(path));
  return file->Append(bytes);
}

absl::Status OutputFiles::AddUnlessPresent(const fs::path& path, std::string_view bytes,
                                           bool& was_added) {
  was_added = false;
  if (Exists(path)) return absl::OkStatus();
  CKPT_RETURN_IF_ERROR(Add(path, bytes));
  pending_.back().was_added = &was_added;
  return absl::OkStatus();
}

absl::Status OutputFiles::Copy(const Address& source, const fs::path& path, const Work& work) {
  for (std::vector<std::pair<Address, fs::path>> waiting = {{source, path}}; !waiting.empty();) {
    const auto [from, to] = std::move(waiting.back());
    waiting.pop_back();
    if (output_->is_folder && IsFolder(from)) {
      CKPT_ASSIGN_OR_RETURN(const std::vector<Entry> entries, ListFolder(from, work));
      CKPT_RETURN_IF_ERROR(MakeDraftFolder(InDraft(to)));
      for (const Entry& entry : entries)
        waiting.emplace_back(entry.address, to / entry.address.name());
      continue;
    }
    CKPT_ASSIGN_OR_RETURN(NewFile * file, Create(to));
    CKPT_RETURN_IF_ERROR(file->AppendFile(from, work));
    if (!output_->is_folder) continue;
    // A folder may hold more files than can be open at once, and no reader sees the draft.
    CKPT_RETURN_IF_ERROR(file->Commit());
    pending_.pop_back();
  }
  return absl::OkStatus();
}

absl::Status WriteOutput(const Output& output, const Work& work) {
  if (const Address place = output.path; place.is_remote())
    return absl::InvalidArgumentError(place.text() +
                                      " is not on this machine, and outputs must be");
  const fs::path parent = output.path.parent_path();
  FolderChanges changes;
  // Make the parents first, so that a path such as "new/../run" can be checked against the inputs.
  if (output.makes_parent_folders) CKPT_RETURN_IF_ERROR(changes.MakeFolders(parent));
  CKPT_RETURN_IF_ERROR(CheckDestination(output).status());

  // A computed tensor has no checksum, so its inputs are read once to verify and again to compute.
  const OverwriteCheck overwrites(output.checkpoint != nullptr ? output.inputs.read()
                                                               : std::vector<Address>());

  CKPT_ASSIGN_OR_RETURN(fs::path draft,
                        output.is_folder ? changes.StartFolder(output.path) : fs::path());
  OutputFiles files(output, std::move(draft));
  // Writing mostly waits for the disk, so the inputs are verified meanwhile.
  const auto plan = PlanReading(output.checkpoint, output.tensors);
  std::array<absl::Status, 2> outcomes;
  ParallelFor(outcomes.size(), [&](size_t job) {
    if (job == 0) outcomes[0] = output.write(files);
    if (job == 1 && output.checkpoint != nullptr)
      outcomes[1] = VerifyInputs(*output.checkpoint, output.tensors, work);
  });
  CKPT_RETURN_IF_ERROR(outcomes[1]);
  CKPT_RETURN_IF_ERROR(outcomes[0]);
  for (const auto& [file, was_added] : files.pending_)
    CKPT_RETURN_IF_ERROR(output.is_folder ? file->Commit() : file->Sync());

  CKPT_RETURN_IF_ERROR(work.CheckNotCancelled());
  // A training job or another writer may have come meanwhile. One rename needs no lock.
  if (output.check_destination || files.pending_.size() > 1)
    CKPT_RETURN_IF_ERROR(changes.Lock(parent, work));
  CKPT_RETURN_IF_ERROR(overwrites.CheckNoneSince());
  CKPT_ASSIGN_OR_RETURN(const Output::Paths replaced, CheckDestination(output));
  for (const fs::path& old : replaced) CKPT_RETURN_IF_ERROR(changes.MoveAside(old));
  if (output.is_folder) CKPT_RETURN_IF_ERROR(changes.CommitFolder(output.path));
  for (const auto& [file, was_added] : files.pending_) {
    if (output.is_folder || (was_added != nullptr && Exists(file->path()))) continue;
    CKPT_RETURN_IF_ERROR(changes.Commit(*file));
    if (was_added != nullptr) *was_added = true;
  }
  changes.Keep();
  return absl::OkStatus();
}

absl::Status WriteOutput(const fs::path& path, std::string_view bytes, InputFiles inputs) {
  return WriteOutput(
      {path, std::move(inputs), [&](OutputFiles& files) { return files.Add(path, bytes); }});
}

}  // namespace ckptscope
