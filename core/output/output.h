#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "core/output/input_files.h"
#include "core/storage/new_file.h"
#include "core/tensor/checkpoint.h"

namespace ckptscope {

class OutputFiles;

// Something to write: a file, several files that belong together, or a folder.
struct Output {
  using Paths = std::vector<std::filesystem::path>;

  std::filesystem::path path;
  InputFiles inputs;
  std::function<absl::Status(OutputFiles&)> write;

  // The tensors that are written, if any are. What they are computed from is verified too, and
  // the inputs must not change until the end.
  const Checkpoint* checkpoint = nullptr;
  std::vector<TensorId> tensors;

  bool is_folder = false;
  bool makes_parent_folders = false;

  // These two are asked before writing, and again under the folder's lock.
  // The old files that must all go before any new file appears. Other files are renamed over.
  std::function<absl::StatusOr<Paths>()> find_replaced;
  // Refuses a destination that must not be written. It is given what `find_replaced` found.
  std::function<absl::Status(const Paths&)> check_destination;
};

// Writes every output of the program. It refuses to touch an input, verifies the tensors, writes
// under temporary names, syncs and renames. If it fails or is cancelled, the disk is as it was.
absl::Status WriteOutput(const Output& output, const Work& work = {});

// For an output that is one small file.
absl::Status WriteOutput(const std::filesystem::path& path, std::string_view bytes,
                         InputFiles inputs = {});

// Makes the files of one output. They are renamed into place in the order of their creation.
class OutputFiles {
 public:
  // The file lasts until the output is complete.
  absl::StatusOr<NewFile*> Create(const std::filesystem::path& path);
  absl::Status Add(const std::filesystem::path& path, std::string_view bytes);
  // The file is left out if another of that name has appeared by the end.
  absl::Status AddUnlessPresent(const std::filesystem::path& path, std::string_view bytes,
                                bool& was_added);
  // Copies a file, or in a folder output a whole folder. Links are followed, so the copy stands
  // alone.
  absl::Status Copy(const Address& source, const std::filesystem::path& path, const Work& work);

 private:
  friend absl::Status WriteOutput(const Output& output, const Work& work);

  struct Pending {
    std::unique_ptr<NewFile> file;
    bool* was_added = nullptr;  // Non-null if the file is skipped when its name exists.
  };

  OutputFiles(const Output& output, std::filesystem::path draft)
      : output_(&output), draft_(std::move(draft)) {}

  // Where a path within a folder output is until the folder gets its name.
  std::filesystem::path InDraft(const std::filesystem::path& path) const;

  const Output* output_;
  std::filesystem::path draft_;
  std::vector<Pending> pending_;
};

}  // namespace ckptscope
