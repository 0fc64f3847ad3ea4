#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "app/cli/console.h"
#include "core/model/model.h"

namespace ckptscope::cli {

// Tensors up to this size are always verified. A checksum covers a whole tensor, which is too much
// to read just to show part of a larger tensor.
inline int64_t AlwaysVerifiedIn(const Model& model) {
  return model.save().address.is_remote() ? 1 << 20 : 256 << 20;
}

struct Input {
  std::shared_ptr<const Model> model;
  const Checkpoint* checkpoint;  // The model's stored tensors.

  std::string prefix() const { return model->save().address.text(); }

  // Returns the tensors whose key or name matches `regex`, or all tensors, in natural order. Fails
  // if `regex` matches nothing.
  absl::StatusOr<std::vector<TensorId>> Select(const std::optional<std::string>& regex) const;

  // Lists the keys that `regex` does not match, although it matches another path to the same
  // tensor. May be empty.
  std::string HintOnOtherPaths(const std::string& regex) const;
  // Keeps only trainable tensors, and only one copy of a weight that is stored twice. Fails if no
  // tensor is left.
  absl::Status KeepTrainable(std::vector<TensorId>& tensors) const;

  // Finds a tensor by its key, by the key as `ls` prints it, or by a name that only one variable
  // has. The error suggests similar keys.
  absl::StatusOr<TensorId> Find(const std::string& key) const;

  // Says on stderr what is wrong with the files.
  void ReportProblems(Console& console) const;
};

// Says on stderr if it had to guess which save to open.
absl::StatusOr<Input> OpenInput(const std::string& path, Console& console);

// Passes for the empty address. A misspelt folder would otherwise cost a full scan.
absl::Status CheckFolderOfSummaries(const Address& folder);

}  // namespace ckptscope::cli
