#include "core/output/model_files.h"

#include <algorithm>
#include <ranges>
#include <set>

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include "core/base/json_writer.h"
#include "core/base/status.h"
#include "core/base/text.h"
#include "core/model/folders/shard_index.h"
#include "core/model/inventory.h"
#include "core/model/location.h"
#include "core/output/tensor_stream.h"
#include "core/storage/folder_changes.h"
#include "core/storage/json_reader.h"

namespace ckptscope {
namespace {

namespace fs = std::filesystem;

struct NamedTensorFile {
  std::string name;
  TensorFile contents;
};

bool HoldsCheckpoints(const Address& folder) {
  return std::ranges::any_of(
      ListFolder(folder).value_or(std::vector<Entry>()),
      [](const Entry& entry) { return IsCheckpointFileName(entry.address.name()); });
}

// The dtype of all floating-point weights, if they have one.
std::optional<DType> DTypeOfWeights(const Checkpoint& checkpoint, const Model& original,
                                    const EditRecord& record) {
  std::set<DType> dtypes;
  for (const TensorInfo& info : checkpoint.tensors()) {
    const std::optional<TensorId> place = record.PlaceOf(info.key);
    if (KindOf(info.dtype) == DTypeKind::kFloat &&
        (!place || original.meaning(*place).role == Role::kWeight))
      dtypes.insert(info.dtype);
  }
  return dtypes.size() == 1 ? std::optional(*dtypes.begin()) : std::nullopt;
}

class ModelSaver {
 public:
  ModelSaver(const ModelLayout& layout, const Checkpoint& checkpoint, const SaveRequest& request,
             const Work& work)
      : layout_(layout),
        checkpoint_(checkpoint),
        request_(request),
        original_(*request.original),
        work_(work),
        is_same_format_(&original_.format() == &layout.format()),
        saved_{.path = request.path} {}

  absl::StatusOr<Saved> Save() && {
    for (const TensorInfo& info : checkpoint_.tensors()) CKPT_RETURN_IF_ERROR(info.problem);
    const std::string name = absl::AsciiStrToLower(request_.path.filename().native());
    const bool has_suffix =
        std::ranges::any_of(layout_.format().writer->suffixes,
                            [&](std::string_view suffix) { return name.ends_with(suffix); });
    const bool was_several = IsFolder(original_.save().address) || !parts().empty();
    if (!has_suffix && is_same_format_ && !IsRewritable())
      return absl::InvalidArgumentError(
          fmt::format("{} is a {}, which ckptscope only reads; give the output a suffix, such as "
                      ".pt or .safetensors",
                      original_.save().address.text(), original_.stored().format()));
    is_folder_ =
        !has_suffix && (was_several || request_.shard_bytes > 0 || !request_.path.has_filename());

    Output output = OutputOfCheckpoint(checkpoint_, request_, work_);
    PlanFiles();
    if (is_folder_) {
      CKPT_RETURN_IF_ERROR(FindOtherFiles());
      if (IsFolder(original_.save().address)) output.inputs.Add(original_.save().address);
      std::set<std::string> subfolders;
      for (const Address& other : others_) subfolders.insert(other.name());
      ReplaceFolder(output, request_, IsModelFolder, std::move(subfolders));
    } else {
      ReplaceFiles(output, request_, [this] { return FilesInTheWay(); });
      if (!index_name_.empty()) saved_.path.replace_filename(index_name_);
    }
    output.write = [&](OutputFiles& files) {
      return Write(is_folder_ ? output.path : output.path.parent_path(), files);
    };
    CKPT_RETURN_IF_ERROR(WriteOutput(output, work_));
    return std::move(saved_);
  }

 private:
  static bool IsModelFolder(const Address& folder) {
    return std::ranges::any_of(KnownFormats(), [&](const Format* format) {
      const auto found = format->path_of != nullptr && format->writer != nullptr
                             ? format->find(folder, {}).value_or(std::nullopt)
                             : std::nullopt;
      return found && found->chosen && found->saves[*found->chosen].address == folder;
    });
  }

  const std::vector<CheckpointPart>& parts() const { return original_.stored().listing().parts; }

  bool IsRewritable() const {
    return !parts().empty() || original_.stored().listing().data != nullptr;
  }

  // The original's file that holds the tensor's place, unless a rename has moved it out.
  const CheckpointPart* PartOf(const std::string& key) const {
    const std::optional<TensorId> place = request_.record->PlaceOf(key);
    if (!place) return nullptr;
    for (const CheckpointPart& part : std::views::reverse(parts())) {
      if (part.checkpoint->Find(original_.stored().tensor(*place).key))
        return IsInScope(key, part.root) ? &part : nullptr;
    }
    return nullptr;
  }

  void PlanFiles() {
    std::vector<TensorId> weights;
    std::map<const CheckpointPart*, std::vector<TensorId>> in_part;
    for (const TensorId tensor : InCreationOrder(checkpoint_, request_)) {
      const CheckpointPart* part = PartOf(checkpoint_.tensor(tensor).key);
      if (!is_folder_ || part == nullptr || part->root.empty()) weights.push_back(tensor);
      in_part[part].push_back(tensor);
    }
    std::vector<const CheckpointPart*> shards;
    for (const CheckpointPart& part : parts()) {
      if (part.root.empty() && in_part.contains(&part)) shards.push_back(&part);
      if (!part.root.empty() && is_folder_ && !request_.record->IsRemoved(part.root)) {
        side_files_.push_back(
            {part.file_name,
             {checkpoint_, request_, in_part[&part], part.checkpoint.get(), part.root}});
      }
    }
    if (is_folder_ && request_.shard_bytes == 0 && !shards.empty()) {
      std::ranges::copy(in_part[nullptr], std::back_inserter(in_part[shards.back()]));
      for (const CheckpointPart* shard : shards)
        weights_.push_back({shard->file_name,
                            {checkpoint_, request_, in_part[shard],
                             is_same_format_ ? shard->checkpoint.get() : nullptr}});
    } else {
      for (std::vector<TensorId>& shard : CutIntoShards(checkpoint_, weights, request_.shard_bytes))
        weights_.push_back({"", {checkpoint_, request_, std::move(shard)}});
    }
    if (weights_.size() == 1 && is_same_format_ && parts().empty())
      weights_.front().contents.pattern = &original_.stored();
    for (NamedTensorFile& file : weights_) file.contents.has_side_files = !side_files_.empty();
    NameWeights();
  }

  // The name of the weights if they are one file.
  std::string WholeName() const {
    if (!is_folder_) return request_.path.filename();
    const std::string old = original_.save().indexes.front().name();
    if (is_same_format_ && old.find(layout_.suffix) != std::string::npos &&
        old.find("-of-") == std::string::npos &&
        (IsFolder(original_.save().address) || layout_.IsIndexName(old)))
      return old.substr(0, old.rfind(layout_.suffix) + layout_.suffix.size());
    const auto family = std::ranges::find_if(layout_.weights_names, [&](std::string_view name) {
      return name.substr(0, name.find('.')) == old.substr(0, old.find('.'));
    });
    return std::string(family != layout_.weights_names.end() && !family->starts_with('.')
                           ? *family
                           : layout_.weights_names.front());
  }

  void NameWeights() {
    const fs::path whole = WholeName();
    const std::string old_index = original_.save().indexes.front().name();
    const bool keeps_shards =
        is_same_format_ && !weights_.front().name.empty() && layout_.IsIndexName(old_index) &&
        std::ranges::count(parts(), "", &CheckpointPart::root) == std::ssize(weights_);
    if (keeps_shards) {
      index_name_ = old_index;
    } else if (weights_.size() == 1) {
      weights_.front().name = whole;
    } else {
      index_name_ = fmt::format("{}{}.index.json", whole.stem().native(), layout_.suffix);
      for (size_t i = 0; i < weights_.size(); ++i)
        weights_[i].name = fmt::format("{}-{:05}-of-{:05}{}", whole.stem().native(), i + 1,
                                       weights_.size(), layout_.suffix);
    }
  }

  // A loader prefers one whole file to an index, so shards replace that too.
  absl::StatusOr<Output::Paths> FilesInTheWay() const {
    const fs::path folder = request_.path.parent_path();
    std::set<fs::path> paths = {request_.path};
    for (const NamedTensorFile& file : weights_) paths.insert(folder / file.name);
    if (!index_name_.empty()) {
      paths.insert(folder / index_name_);
      for (const Address& shard :
           ReadShardIndex(folder / index_name_, {}).value_or(ShardIndex()).shards)
        paths.insert(shard.path());
    }
    std::erase_if(paths, [](const fs::path& path) { return !Exists(path); });
    Output::Paths replaced(paths.begin(), paths.end());
    // The index goes first, so that it never lists a shard that is gone.
    std::ranges::stable_partition(
        replaced, [&](const fs::path& path) { return path.filename() == index_name_; });
    return replaced;
  }

  // Other weights in the folder would be stale, and a loader might prefer them.
  absl::Status FindOtherFiles() {
    const ckptscope::Save& save = original_.save();
    if (!IsFolder(save.address) || original_.format().path_of == nullptr) {
      std::ranges::copy_if(save.files, std::back_inserter(others_), [](const Address& file) {
        return std::ranges::count(kModelConfigNames, file.name()) > 0 && IsThere(file);
      });
      return absl::OkStatus();
    }
    CKPT_ASSIGN_OR_RETURN(const std::vector<Entry> entries, ListFolder(save.address, work_));
    std::vector<std::string> left_out;
    for (const Entry& entry : entries) {
      const Address& address = entry.address;
      const Entry::Kind kind = entry.kind;
      const std::string name = address.name();
      const bool is_read = std::ranges::count(save.files, address) > 0;
      if (name.starts_with('.') ||
          (is_read && (!name.ends_with(".json") || address == save.indexes.front())))
        continue;
      const bool has_weights = kind == Entry::Kind::kFolder
                                   ? HoldsCheckpoints(address)
                                   : kind == Entry::Kind::kOther || (IsCheckpointFileName(name) &&
                                                                     name != "training_args.bin");
      has_weights ? left_out.push_back(Printable(name)) : others_.push_back(address);
    }
    if (!left_out.empty())
      saved_.notes.push_back(
          fmt::format("These hold other weights and were not copied: {}.",
                      ListNames(left_out.size(), [&](size_t i) { return left_out[i]; })));
    return absl::OkStatus();
  }

  std::string IndexText() const {
    std::map<std::string_view, std::string_view> file_of;
    int64_t bytes = 0;
    for (const auto& [name, contents] : weights_) {
      for (const TensorId tensor : contents.tensors) {
        file_of[checkpoint_.tensor(tensor).key] = name;
        bytes += StreamedSize(checkpoint_.tensor(tensor));
      }
    }
    std::string text;
    JsonWriter json([&](std::string_view part) { text += part; });
    json.BeginObject().Key("metadata").BeginObject().Key("total_size").Integer(bytes).EndObject();
    json.Key("weight_map").BeginObject();
    for (const auto& [key, name] : file_of) json.Key(key).String(name);
    json.EndObject().EndObject();
    return text;
  }

  // The dtype that a cast has given to all weights.
  std::optional<DType> NewDType() const {
    const Checkpoint& stored = original_.stored();
    const std::optional<DType> dtype = DTypeOfWeights(checkpoint_, original_, *request_.record);
    return dtype != DTypeOfWeights(stored, original_, EditRecord::ByKeys(stored, stored))
               ? dtype
               : std::nullopt;
  }

  // from_pretrained converts the weights to the dtype that the configuration names.
  absl::Status AddConfig(const Address& config, DType dtype, const fs::path& path,
                         OutputFiles& files) {
    constexpr int64_t kLargestConfig = 16 << 20;
    CKPT_ASSIGN_OR_RETURN(const std::string bytes, ReadWholeFile(config, kLargestConfig));
    const std::string old = DecodeTextFile(bytes);
    CKPT_ASSIGN_OR_RETURN(const std::string text,
                          ReplaceJsonStrings(old, config.text(), [&](const JsonString& string) {
                            const bool is_dtype =
                                !string.is_key && !string.path.empty() &&
                                IsAnyOf(string.path.back(), {"dtype", "torch_dtype"}) &&
                                string.path.front() != "quantization_config";
                            return is_dtype ? std::optional(DTypeName(dtype)) : std::nullopt;
                          }));
    if (text != old)
      saved_.notes.push_back(fmt::format("config.json now names the dtype {}.", DTypeName(dtype)));
    return files.Add(path, text);
  }

  absl::Status WriteFile(const Format& format, const NamedTensorFile& planned,
                         const fs::path& folder, OutputFiles& files) {
    CKPT_ASSIGN_OR_RETURN(NewFile * file, files.Create(folder / planned.name));
    std::vector<std::string> notes;
    CKPT_RETURN_IF_ERROR(format.writer->write_file(planned.contents, *file, notes, work_));
    for (std::string& note : notes) {
      if (std::ranges::count(saved_.notes, note) == 0) saved_.notes.push_back(std::move(note));
    }
    return absl::OkStatus();
  }

  absl::Status Write(const fs::path& folder, OutputFiles& files) {
    for (const NamedTensorFile& file : weights_)
      CKPT_RETURN_IF_ERROR(WriteFile(layout_.format(), file, folder, files));
    const Format* of_side_files = *std::ranges::find_if(
        KnownFormats(), [](const Format* format) { return format->open_side_file != nullptr; });
    for (const NamedTensorFile& file : side_files_)
      CKPT_RETURN_IF_ERROR(WriteFile(*of_side_files, file, folder, files));
    for (const Address& other : others_) {
      const std::optional<DType> dtype = other.name() == "config.json" ? NewDType() : std::nullopt;
      CKPT_RETURN_IF_ERROR(dtype && WidthOf(*dtype) > 1
                               ? AddConfig(other, *dtype, folder / other.name(), files)
                               : files.Copy(other, folder / other.name(), work_));
    }
    return index_name_.empty() ? absl::OkStatus() : files.Add(folder / index_name_, IndexText());
  }

  const ModelLayout& layout_;
  const Checkpoint& checkpoint_;
  const SaveRequest& request_;
  const Model& original_;
  const Work& work_;
  bool is_same_format_;
  bool is_folder_ = false;
  std::vector<NamedTensorFile> weights_;
  std::vector<NamedTensorFile> side_files_;
  std::string index_name_;       // Empty if the weights are one file.
  std::vector<Address> others_;  // What is copied into a folder.
  Saved saved_;
};

}  // namespace

absl::StatusOr<Saved> SaveModelFiles(const ModelLayout& layout, const Checkpoint& checkpoint,
                                     const SaveRequest& request, const Work& work) {
  return ModelSaver(layout, checkpoint, request, work).Save();
}

}  // namespace ckptscope
