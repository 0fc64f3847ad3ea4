#pragma once

#include "core/base/patterns/pattern.h"
#include "core/edit/step.h"
#include "core/model/names/name_matcher.h"

namespace ckptscope {

using MaybeName = std::optional<std::string>;

// Applies a rename step to names. status() holds the first error.
class Renamer {
 public:
  explicit Renamer(const Step& step);

  const absl::Status& status() const { return status_; }
  bool is_pattern() const { return pattern_.has_value(); }

  // Returns nullopt if the name is unchanged.
  MaybeName operator()(std::string_view name);

 private:
  Rename rename_;
  std::optional<Pattern> pattern_;
  absl::Status status_;
};

absl::Status NothingRenamed(const Step& step);

}  // namespace ckptscope
