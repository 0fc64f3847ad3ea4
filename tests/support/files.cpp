#include "tests/support/files.h"

#include <cstdlib>
#include <fstream>
#include <sstream>

#include "core/formats/formats.h"
#include "core/model/locate.h"
#include "core/tensor/region.h"

namespace ckptscope::test {

namespace {

// Test cases are listed, and fixtures made, before any main could do this.
[[maybe_unused]] const bool kHasFormats = (UseFormats(AllFormats()), true);

}  // namespace

std::vector<fs::path> PathsIn(const fs::path& folder) {
  std::vector<fs::path> paths;
  for (const Entry& entry : IsThere(folder) ? Must(ListFolder(folder)) : std::vector<Entry>())
    paths.push_back(entry.address.path());
  return paths;
}

fs::path Fixture(const std::string& name) {
  return fs::path(CKPTSCOPE_SOURCE_DIR) / "tests/fixtures" / name;
}

fs::path SamplePath(const std::string& name) {
  return fs::path(CKPTSCOPE_SOURCE_DIR) / "resources/samples" / name;
}

TempFolder::TempFolder() {
  std::string pattern = fs::temp_directory_path() / "ckptscope-test-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) throw std::runtime_error("cannot make " + pattern);
  path_ = pattern;
}

TempFolder::~TempFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

fs::path TempFolder::CopyOf(const fs::path& folder, const std::string& name) const {
  fs::create_directories(path_ / name);
  fs::copy(folder, path_ / name, fs::copy_options::recursive);
  return path_ / name;
}

std::string ReadBytes(const fs::path& path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  return bytes.str();
}

void WriteBytes(const fs::path& path, const std::string& bytes) {
  fs::create_directories(path.parent_path());
  std::ofstream(path, std::ios::binary) << bytes;
}

std::map<std::string, std::string> TreeOf(const fs::path& folder) {
  std::map<std::string, std::string> files;
  for (const auto& entry : fs::recursive_directory_iterator(folder))
    files[entry.path()] = entry.is_regular_file() ? ReadBytes(entry.path()) : "";
  return files;
}

void FlipBit(const fs::path& path, int64_t offset) {
  std::string bytes = ReadBytes(path);
  bytes.at(offset) ^= 0x10;
  WriteBytes(path, bytes);
}

absl::StatusOr<std::shared_ptr<const Checkpoint>> TryOpen(const fs::path& path) {
  CKPT_ASSIGN_OR_RETURN(const Location location, Locate(path));
  const Save& save = location.saves.at(location.chosen.value());
  return save.format->open(save, {});
}

std::shared_ptr<const Checkpoint> Open(const fs::path& path) { return Must(TryOpen(path)); }

std::shared_ptr<const Model> OpenModel(const fs::path& path) {
  const Location location = Must(Locate(path));
  return Must(Model::Open(location.saves.at(location.chosen.value())));
}

TensorId IdOf(const Checkpoint& checkpoint, const std::string& key) {
  const std::optional<TensorId> id = checkpoint.Find(key);
  if (!id) throw std::runtime_error("no tensor " + key);
  return *id;
}

std::vector<std::string> ValuesOf(const Checkpoint& checkpoint, const std::string& key) {
  const TensorId id = IdOf(checkpoint, key);
  const Region region = Must(ReadRegion(checkpoint, id, WholeBox(checkpoint.tensor(id).shape)));
  std::vector<std::string> values;
  values.reserve(region.count);
  for (int64_t i = 0; i < region.count; ++i)
    values.push_back(region.IsStored(i) ? region.Format(i, Precision::kExact) : "-");
  return values;
}

testing::Matcher<absl::Status> FailsWith(const std::string& part) {
  return testing::ResultOf(MessageOf, testing::HasSubstr(part));
}

std::vector<std::string> StringsOf(const TextList& list) {
  std::vector<std::string> strings;
  for (const std::string_view text : list.All()) strings.emplace_back(text);
  return strings;
}

}  // namespace ckptscope::test
