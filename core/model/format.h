#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include <absl/status/statusor.h>

#include "core/model/description.h"
#include "core/model/location.h"
#include "core/storage/storage.h"
#include "core/tensor/assembled.h"

namespace ckptscope {

class Model;
enum class VariableId : uint32_t;

// Later folders define these, each beside the code that uses it.
struct Inspection;      // findings/checks.h
struct ArrayWriter;     // output/array_writer.h
struct Writer;          // output/writer.h
class EditRules;        // edit/steps/edit_rules.h
struct WarmStartRules;  // warmstart/plan/rules.h

// A file that holds one array without a name.
struct StoredArray {
  TensorHandle values;         // Its key is the file's address.
  bool is_transposed = false;  // The axes of `values` are in reverse.
};

// All that the program knows about one file format: a row of the table in core/formats/formats.cpp.
// Only the title is required. What a format leaves empty is refused, with a message that names it.
struct Format {
  std::string_view title;  // As in "a TensorFlow checkpoint".
  // Patterns for the names of its files, such as "*.index". File dialogs are built from them.
  std::span<const std::string_view> file_patterns;
  // Tells a file by its name and first bytes. A format that we do not read needs nothing more.
  bool (*recognizes)(std::string_view name, std::string_view head) = nullptr;

  // Reading checkpoints takes the next four.

  // What an address stands for. None if it is not of this format.
  absl::StatusOr<std::optional<Location>> (*find)(const Address&, const Work&) = nullptr;
  // The saves among the entries of one folder, in the order of SortSaves.
  absl::StatusOr<std::vector<Save>> (*saves_among)(std::span<const Entry>, const Work&) = nullptr;
  // For a server that lists no folders: the files that may tell what `address` stands for.
  std::vector<Address> (*likely_files)(const Address& address) = nullptr;
  // Reads the index only.
  absl::StatusOr<std::shared_ptr<const Checkpoint>> (*open)(const Save&, const Work&) = nullptr;
  // Opens a file that lies beside another format's weights, such as optimizer.pt, with its keys
  // below `root`.
  absl::StatusOr<std::shared_ptr<const Checkpoint>> (*open_side_file)(const Address&,
                                                                      const std::string& root,
                                                                      const Work&) = nullptr;
  // `edited` is null unless the tensors were edited. The files then no longer describe them.
  Description (*describe)(const Save&, const Checkpoint&,
                          const std::shared_ptr<const FormatData>& edited) = nullptr;

  // Its saves only stand for others, whose figures they keep.
  bool holds_summaries = false;
  std::string_view key_suffix;  // Variables' keys may end in it, and people leave it out.
  // Spells a key or a scope with "/" between its parts, if the format uses something else.
  std::string (*path_of)(std::string_view key) = nullptr;
  // For each tensor, the other paths by which a program reaches it.
  std::vector<std::vector<std::string>> (*other_paths)(const Checkpoint&) = nullptr;
  // Java that reads the variable's values from a served model. It may be empty.
  std::string (*fetch_code)(const Model&, VariableId) = nullptr;
  void (*check)(Inspection&) = nullptr;

  absl::StatusOr<StoredArray> (*open_array)(const Address&) = nullptr;
  std::vector<const ArrayWriter*> array_writers;
  // Exports from this format turn 8-bit floats into float32, even where the output could hold them.
  bool exports_plain_dtypes = false;

  // Without a writer, an edit must be saved in another format. Without rules, an edit changes only
  // keys and values.
  const Writer* writer = nullptr;
  std::unique_ptr<EditRules> (*edit_rules)(const Model&) = nullptr;
  const WarmStartRules* warm_start = nullptr;

  // Respells a key or a scope that a user typed with "/" between its parts.
  std::string AsPath(std::string_view typed) const {
    return path_of != nullptr ? path_of(typed) : std::string(typed);
  }
};

using Formats = std::span<const Format* const>;

// A program hands the table over once, before it opens anything. Earlier rows are asked first.
void UseFormats(Formats formats);
Formats KnownFormats();

// "TensorFlow and safetensors", or with another word in place of "and".
std::string ReadableFormatTitles(std::string_view conjunction);
// The format that a file belongs to by its name and first bytes. Null if none recognizes it.
const Format* RecognizeFile(const Address& file);
// Fails, with the format's name, if the file is of a format that we recognize but do not open.
absl::Status CheckNotOfUnreadFormat(const Address& file);
bool IsCheckpointFileName(const std::string& name);
absl::StatusOr<StoredArray> OpenArray(const Address& file);

// For a graph alone, or a summary.
absl::Status HasNoValues(const Save& save);

}  // namespace ckptscope
