#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <string>

#include <gmock/gmock.h>

#include "core/base/text_list.h"
#include "core/model/model.h"

namespace ckptscope::test {

namespace fs = std::filesystem;

fs::path Fixture(const std::string& name);
fs::path SamplePath(const std::string& name);

// A new folder that is deleted with all it holds.
class TempFolder {
 public:
  TempFolder();
  TempFolder(const TempFolder&) = delete;
  TempFolder& operator=(const TempFolder&) = delete;
  ~TempFolder();

  const fs::path& path() const { return path_; }
  fs::path operator/(const fs::path& name) const { return path_ / name; }
  // Copies a folder into this one, under `name`.
  fs::path CopyOf(const fs::path& folder, const std::string& name = "run") const;

 private:
  fs::path path_;
};

std::string ReadBytes(const fs::path& path);
void WriteBytes(const fs::path& path, const std::string& bytes);
// Every file and folder below it, with its bytes.
std::map<std::string, std::string> TreeOf(const fs::path& folder);
// In natural order. Empty if there is no such folder.
std::vector<fs::path> PathsIn(const fs::path& folder);
void FlipBit(const fs::path& path, int64_t offset);

// These throw on failure, which fails the test.
template <typename T>
T Must(absl::StatusOr<T> result) {
  if (!result.ok()) throw std::runtime_error(result.status().ToString());
  return *std::move(result);
}
std::shared_ptr<const Checkpoint> Open(const fs::path& path);
std::shared_ptr<const Model> OpenModel(const fs::path& path);
TensorId IdOf(const Checkpoint& checkpoint, const std::string& key);

absl::StatusOr<std::shared_ptr<const Checkpoint>> TryOpen(const fs::path& path);

// Every element as exact text; "-" where nothing is stored.
std::vector<std::string> ValuesOf(const Checkpoint& checkpoint, const std::string& key);

std::vector<std::string> StringsOf(const TextList& list);

// Matches a failed absl::Status whose message holds `part`.
testing::Matcher<absl::Status> FailsWith(const std::string& part);

}  // namespace ckptscope::test
