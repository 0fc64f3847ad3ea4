#include "core/labels/find_labels.h"

#include <algorithm>

#include <absl/strings/ascii.h>
#include <graph.pb.h>

#include "core/base/status.h"
#include "core/labels/json_vocabulary.h"
#include "core/storage/message_file.h"
#include "core/storage/storage.h"

namespace ckptscope {
namespace {

namespace fs = std::filesystem;

bool HasNameOfLabels(const fs::path& file) {
  const std::string name = absl::AsciiStrToLower(file.filename().string());
  const auto has = [&](const char* word) { return name.find(word) != std::string::npos; };
  if (name.ends_with(".json")) return has("vocab") || name == "tokenizer.json";
  return name.ends_with(".tsv") || name.ends_with(".csv") ||
         (name.ends_with(".txt") && (has("vocab") || has("label") || has("token") || has("word")));
}

// Stops counting past `most`, since a training set may lie beside the checkpoint.
absl::StatusOr<int64_t> CountLabels(const Entry& entry, int64_t most) {
  constexpr int64_t kLongestLine = 4 << 10;
  constexpr int64_t kChunk = 1 << 20;
  if (entry.address.name().ends_with(".json")) {
    CKPT_ASSIGN_OR_RETURN(const Labels labels, ReadJsonVocabulary(entry.address.path(), INT64_MAX));
    return labels.count;
  }
  CKPT_ASSIGN_OR_RETURN(const auto file, OpenFile(entry.address));
  if (file->size() / kLongestLine > most) return INT64_MAX;
  int64_t lines = 0;
  for (int64_t at = 0; at < file->size() && lines <= most; at += kChunk) {
    CKPT_ASSIGN_OR_RETURN(const std::string chunk,
                          file->ReadString({at, std::min(kChunk, file->size() - at)}));
    lines += std::ranges::count(chunk, '\n');
  }
  return lines;
}

// A matrix is often padded, or has rows for unknown tokens.
bool HasAboutAsMany(const Entry& entry, int64_t rows) {
  const int64_t most = rows + (rows / 100) + 2;
  const int64_t count = CountLabels(entry, most).value_or(-1);
  return count >= rows - (rows / 10) - 1 && count <= most;
}

}  // namespace

absl::StatusOr<std::optional<fs::path>> FindProjectorLabels(const fs::path& folder,
                                                            const std::vector<std::string>& names) {
  wire::Projector config;
  const absl::Status read = ReadMessageFile(folder / "projector_config.pbtxt", config);
  if (absl::IsNotFound(read)) return std::nullopt;
  CKPT_RETURN_IF_ERROR(read);
  for (const auto& embedding : config.embeddings()) {
    const std::string& given = embedding.metadata_path();
    const auto is_meant = [&](const std::string& name) {
      return embedding.tensor_name() == name || embedding.tensor_name() == name + ":0";
    };
    if (given.empty() || std::ranges::none_of(names, is_meant)) continue;
    // The path is often stale, as in a state file.
    const fs::path beside = folder / given.substr(given.find_last_of("/\\") + 1);
    return IsThere(beside) ? beside : folder / given;
  }
  return std::nullopt;
}

std::vector<fs::path> FindLabelFiles(const fs::path& folder, std::optional<int64_t> rows) {
  constexpr int kMostTried = 12;
  const Address whole = Address(folder / "").Absolute();
  const Address own =
      (whole.is_remote() ? whole : Address(whole.path().lexically_normal())).parent();
  std::vector<fs::path> files;
  int tried = 0;
  for (const Address& place : {own, own.parent()}) {
    for (const Entry& entry : ListFolder(place).value_or(std::vector<Entry>())) {
      const fs::path& file = entry.address.path();
      if (entry.kind != Entry::Kind::kFile || !HasNameOfLabels(file)) continue;
      if (++tried > kMostTried) return files;
      // Counting the lines of a remote file would download it.
      if (std::ranges::count(files, file) == 0 &&
          (!rows || place.is_remote() || HasAboutAsMany(entry, *rows)))
        files.push_back(file);
    }
  }
  return files;
}

}  // namespace ckptscope
