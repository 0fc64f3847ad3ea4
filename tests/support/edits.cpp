#include "tests/support/edits.h"

#include <absl/strings/str_join.h>

#include "core/findings/findings.h"

namespace ckptscope::test {

absl::StatusOr<Revision> TryEditing(const fs::path& path, const Recipe& recipe) {
  CKPT_ASSIGN_OR_RETURN(Revision revision, Revision::Of(OpenModel(path)));
  for (const Step& step : recipe) {
    CKPT_ASSIGN_OR_RETURN(revision, Apply(revision, step));
  }
  return revision;
}

std::vector<std::string> KeysOf(const Revision& revision) {
  std::vector<std::string> keys;
  keys.reserve(revision.tensors.size());
  for (const auto& [key, tensor] : revision.tensors)
    keys.emplace_back(revision.model->ShortKey(key));
  return keys;
}

std::string TextOf(const Revision& revision, const std::string& key) {
  return absl::StrJoin(ValuesOf(revision.model->stored(), key), " ");
}

std::vector<std::string> KindsFoundIn(const Model& model) {
  std::vector<std::string> kinds;
  for (const Finding& finding : Must(CheckModel(model))) kinds.push_back(finding.kind);
  return kinds;
}

std::string NpyBytes(const std::string& header, const std::string& values) {
  const std::string dict = "{" + header + "}\n";
  return std::string("\x93NUMPY\x01\0", 8) + static_cast<char>(dict.size()) + '\0' + dict + values;
}

}  // namespace ckptscope::test
