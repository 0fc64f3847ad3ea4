#include "core/output/writer.h"

#include <algorithm>
#include <numeric>

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include "core/base/status.h"
#include "core/base/text.h"
#include "core/model/variable_view.h"
#include "core/output/tensor_stream.h"
#include "core/storage/folder_changes.h"
#include "core/storage/storage.h"
#include "core/tensor/assembled.h"

namespace ckptscope {
namespace {

const Format* FormatBySuffix(const std::filesystem::path& path) {
  const std::string name = absl::AsciiStrToLower(path.filename().native());
  for (const Format* format : WritableFormats()) {
    const auto is_ending = [&](std::string_view suffix) { return name.ends_with(suffix); };
    if (std::ranges::any_of(format->writer->suffixes, is_ending)) return format;
  }
  return nullptr;
}

std::string WriterNames() {
  std::vector<std::string> names;
  for (const Format* format : WritableFormats()) names.emplace_back(format->writer->name);
  return JoinWords(names, "or");
}

// The tensors as another format gets them.
struct ForOtherFormat {
  TensorsByKey tensors;
  EditRecord record;
  std::vector<std::string> left_out;
};

ForOtherFormat ConvertedFor(const Writer& writer,
                            const std::shared_ptr<const Checkpoint>& checkpoint,
                            const SaveRequest& request) {
  const Model& original = *request.original;
  // Keras's keys only number the variables of a layer, and mean nothing elsewhere.
  const bool takes_names = original.description().has_partial_names;
  const VariableView view(original);
  ForOtherFormat other{.record = *request.record};
  other.record.places.clear();
  for (size_t i = 0; i < checkpoint->tensors().size(); ++i) {
    const TensorInfo& info = checkpoint->tensors()[i];
    if (original.IsBookkeeping(info.key)) continue;
    if (info.problem.ok() &&
        (!writer.holds(info.dtype) ||
         (!writer.takes_prefix && info.StoredElementCount() < ElementCount(info.shape)))) {
      other.left_out.push_back(
          fmt::format("{} ({})", Printable(info.key),
                      writer.holds(info.dtype) ? "stored in part" : info.TypeName()));
      continue;
    }
    const std::optional<TensorId> place = request.record->PlaceOf(info.key);
    std::string key =
        takes_names && place
            ? WithLayersRenamed(view.PathOf(original.VariableOf(*place)), request.record->layers)
            : info.key;
    if (other.tensors.contains(key)) key = info.key;
    if (place) other.record.places[key] = *place;
    other.tensors[key] = {checkpoint, TensorAt(i)};
  }
  return other;
}

absl::StatusOr<Saved> SaveInOtherFormat(const Format& format,
                                        const std::shared_ptr<const Checkpoint>& checkpoint,
                                        SaveRequest request, const Work& work) {
  const Model& original = *request.original;
  if (!format.writer->takes_other_formats)
    return absl::InvalidArgumentError(
        fmt::format("{} is a {} checkpoint, and a {} file needs its model's layers; save that "
                    "model once, and warm start it from this checkpoint",
                    original.save().address.text(), original.format().title, format.title));
  const ForOtherFormat other = ConvertedFor(*format.writer, checkpoint, request);
  if (other.tensors.empty())
    return absl::InvalidArgumentError(fmt::format("{} has no tensor that {} can hold",
                                                  original.save().address.text(), format.title));
  request.record = &other.record;
  CKPT_ASSIGN_OR_RETURN(Saved saved, format.writer->save(Assemble(other.tensors), request, work));
  if (!other.left_out.empty())
    saved.notes.push_back(
        fmt::format("{} cannot hold these tensors, so they are left out: {}.", format.title,
                    ListNames(other.left_out.size(), [&](size_t i) { return other.left_out[i]; })));
  if (format.writer->takes_prefix && !original.stored().listing().values.empty())
    saved.notes.emplace_back(kNoteOnLostValues);
  if (format.writer->takes_prefix &&
      IsSameFile(saved.path.parent_path() / ".", original.save().address.parent() / "."))
    saved.notes.push_back(
        fmt::format("The folder now opens as this {} checkpoint. To open its {} saves, name one of "
                    "their files.",
                    format.title, original.format().title));
  if ((original.format().path_of == nullptr) != (format.path_of == nullptr))
    saved.notes.emplace_back(
        "The tensors keep their names and their axes. To fill a model of another framework, use a "
        "warm start.");
  const auto has_other_name = [](const Meaning& meaning) {
    return !meaning.name.empty() && !meaning.slot_of;
  };
  if (original.format().writer == nullptr && original.format().path_of != nullptr &&
      std::ranges::any_of(original.description().meanings, has_other_name))
    saved.notes.push_back(
        fmt::format("The tensors keep the keys and the order of rows that they have in {}. To fill "
                    "a Hugging Face model, use a warm start.",
                    original.format().title));
  return saved;
}

}  // namespace

std::vector<const Format*> WritableFormats() {
  std::vector<const Format*> formats;
  std::ranges::copy_if(KnownFormats(), std::back_inserter(formats),
                       [](const Format* format) { return format->writer != nullptr; });
  return formats;
}

absl::StatusOr<const Format*> OutputFormatOf(const Model& original, const Destination& to) {
  if (!to.format.empty()) {
    for (const Format* format : WritableFormats()) {
      if (format->writer->name == to.format) return format;
    }
    return absl::InvalidArgumentError(fmt::format("{} is not a format that can be written; use {}",
                                                  Quoted(to.format), WriterNames()));
  }
  const Writer* own = original.format().writer;
  const Format* named = FormatBySuffix(to.path);
  if (named != nullptr &&
      (own == nullptr || !own->takes_prefix || named->writer->has_unmistakable_suffix))
    return named;
  if (own != nullptr) return &original.format();
  return absl::InvalidArgumentError(
      fmt::format("{} is a {} file, and ckptscope only reads those; save it as {}",
                  original.save().address.text(), original.format().title, WriterNames()));
}

absl::StatusOr<Saved> SaveCheckpoint(const std::shared_ptr<const Checkpoint>& checkpoint,
                                     SaveRequest request, const Work& work) {
  const Model& original = *request.original;
  CKPT_ASSIGN_OR_RETURN(const Format* format, OutputFormatOf(original, request));
  for (const std::filesystem::path& file : request.other_inputs) request.inputs.Add(file);
  EditRecord by_keys;
  if (request.record == nullptr) {
    by_keys = EditRecord::ByKeys(original.stored(), *checkpoint);
    request.record = &by_keys;
  }
  CKPT_ASSIGN_OR_RETURN(Saved saved, format == &original.format()
                                         ? format->writer->save(checkpoint, request, work)
                                         : SaveInOtherFormat(*format, checkpoint, request, work));
  if (const Format* named = FormatBySuffix(request.path);
      named != nullptr && named != format && request.format.empty())
    saved.notes.push_back(fmt::format(
        "The name suggests {}, but this is a {} checkpoint. Choose the format {} to convert it.",
        named->title, format->title, named->writer->name));
  return saved;
}

void ReplaceFiles(Output& output, const SaveRequest& request,
                  std::function<absl::StatusOr<Output::Paths>()> find_replaced) {
  output.find_replaced = std::move(find_replaced);
  output.check_destination = [may_replace = request.may_replace](const Output::Paths& existing) {
    for (const std::filesystem::path& file : existing) {
      if (IsFolder(file)) return absl::InvalidArgumentError(file.string() + " is a folder");
      if (!IsCheckpointFileName(file.filename()) && RecognizeFile(file) == nullptr)
        return absl::InvalidArgumentError(file.string() +
                                          " is in the way, and is not a checkpoint");
    }
    return existing.empty() || may_replace
               ? absl::OkStatus()
               : absl::AlreadyExistsError(existing.front().string() + " exists already");
  };
}

void ReplaceFolder(Output& output, const SaveRequest& request,
                   std::function<bool(const Address&)> is_checkpoint,
                   std::set<std::string> subfolders) {
  if (!output.path.has_filename()) output.path = output.path.parent_path();
  const std::filesystem::path folder = output.path;
  output.is_folder = true;
  output.find_replaced = [folder] {
    return Exists(folder) ? Output::Paths{folder} : Output::Paths();
  };
  output.check_destination = [folder, may_replace = request.may_replace,
                              is_checkpoint = std::move(is_checkpoint),
                              subfolders = std::move(subfolders)](const Output::Paths& existing) {
    if (!folder.has_filename() || folder.filename() == "." || folder.filename() == "..")
      return absl::InvalidArgumentError("the new folder needs a name");
    if (existing.empty()) return absl::OkStatus();
    absl::Status other = absl::InvalidArgumentError(
        folder.string() + " exists, and is something other than one model's folder");
    if (std::error_code error; !is_directory(symlink_status(folder, error))) return other;
    CKPT_ASSIGN_OR_RETURN(const std::vector<Entry> entries, ListFolder(folder));
    if (entries.empty()) return absl::OkStatus();
    // Replacing the folder deletes it, with any saves of a run that lie inside.
    const auto is_foreign = [&](const Entry& entry) {
      return entry.kind == Entry::Kind::kFolder && !subfolders.contains(entry.address.name());
    };
    if (!is_checkpoint(folder) || std::ranges::any_of(entries, is_foreign)) return other;
    return may_replace ? absl::OkStatus()
                       : absl::AlreadyExistsError(folder.string() + " exists already");
  };
}

std::vector<std::vector<TensorId>> CutIntoShards(const Checkpoint& checkpoint,
                                                 std::span<const TensorId> tensors,
                                                 int64_t most_bytes) {
  std::vector<std::vector<TensorId>> shards(1);
  int64_t room = most_bytes;
  for (const TensorId tensor : tensors) {
    const int64_t bytes = StreamedSize(checkpoint.tensor(tensor));
    if (most_bytes > 0 && bytes > room && !shards.back().empty()) {
      shards.emplace_back();
      room = most_bytes;
    }
    shards.back().push_back(tensor);
    room -= std::min(room, bytes);
  }
  return shards;
}

std::vector<TensorId> InCreationOrder(const Checkpoint& checkpoint, const SaveRequest& request) {
  const std::vector<ObjectFacts>& objects = request.original->stored().listing().objects;
  std::vector<TensorId> tensors;
  std::vector<int64_t> orders;
  for (const TensorInfo& info : checkpoint.tensors()) {
    const std::optional<TensorId> place = request.record->PlaceOf(info.key);
    tensors.push_back(TensorAt(tensors.size()));
    orders.push_back(place && !objects.empty() ? objects[IndexOf(*place)].order : INT64_MAX);
  }
  std::ranges::sort(tensors, [&](TensorId a, TensorId b) {
    return orders[IndexOf(a)] != orders[IndexOf(b)]
               ? orders[IndexOf(a)] < orders[IndexOf(b)]
               : NaturalLess(checkpoint.tensor(a).key, checkpoint.tensor(b).key);
  });
  return tensors;
}

Output OutputOfCheckpoint(const Checkpoint& checkpoint, const SaveRequest& request,
                          const Work& work) {
  Output output{.path = request.path,
                .inputs = request.inputs,
                .checkpoint = &checkpoint,
                .makes_parent_folders = true};
  for (const TensorInfo& tensor : checkpoint.tensors()) {
    work.Expect(StreamedSize(tensor));
    output.tensors.push_back(TensorAt(output.tensors.size()));
  }
  return output;
}

}  // namespace ckptscope
