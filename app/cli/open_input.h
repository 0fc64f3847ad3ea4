#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "app/cli/console.h"
#include "core/model/model.h"

namespace ckptscope::cli {

// A checksum covers a whole tensor, which is too much to read for a glance at a large one.
constexpr int64_t kAlwaysVerified = 256 << 20;

struct Input {
  std::shared_ptr<const Model> model;
  const Checkpoint* checkpoint;  // The model's stored tensors.

  std::string prefix() const { return model->save().address.text(); }

  // Those whose key or name holds a match of `regex`, or all, in natural order. Matching none is an
  // error.
  absl::StatusOr<std::vector<TensorId>> Select(const std::optional<std::string>& regex) const;

  // Names the keys that `regex` misses, although it fits another path to them. May be empty.
  std::string HintOnOtherPaths(const std::string& regex) const;
  // Of a weight that is stored twice, one copy is kept. Keeping none is an error.
  absl::Status KeepTrainable(std::vector<TensorId>& tensors) const;

  // By its key, also as `ls` prints it, or by a name that only one variable has.
  // The error suggests keys that are close.
  absl::StatusOr<TensorId> Find(const std::string& key) const;

  // Says on stderr what is wrong with the files.
  void ReportProblems(Console& console) const;
};

// Says on stderr if it had to guess which save is meant.
absl::StatusOr<Input> OpenInput(const std::string& path, Console& console);

}  // namespace ckptscope::cli
