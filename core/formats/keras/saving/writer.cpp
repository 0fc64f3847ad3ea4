#include "core/formats/keras/saving/writer.h"

#include <algorithm>

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include "core/base/json_writer.h"
#include "core/base/status.h"
#include "core/base/text.h"
#include "core/formats/keras/layouts.h"
#include "core/formats/keras/saves.h"
#include "core/formats/keras/saving/layer_names.h"
#include "core/formats/keras/saving/store_builder.h"
#include "core/output/tensor_stream.h"
#include "core/storage/folder_changes.h"
#include "core/storage/zip_writer.h"

namespace ckptscope {
namespace {

namespace fs = std::filesystem;

enum class KerasForm : std::uint8_t { kArchive, kWeights, kShards, kLegacy, kFolder };
// In the order of KerasForm, with two for the legacy layout.
constexpr auto kKerasSuffixes =
    std::to_array<std::string_view>({".keras", ".weights.h5", kKerasShardMap, ".h5", ".hdf5"});

std::optional<KerasForm> FormOfName(const std::string& name) {
  const auto* found = std::ranges::find_if(
      kKerasSuffixes, [lower = absl::AsciiStrToLower(name)](std::string_view suffix) {
        return lower.ends_with(suffix);
      });
  return found != kKerasSuffixes.end()
             ? std::optional(std::min(static_cast<KerasForm>(found - kKerasSuffixes.begin()),
                                      KerasForm::kLegacy))
             : std::nullopt;
}

bool HoldsInKeras(DType dtype) {
  return IsNumeric(dtype) && (KindOf(dtype) != DTypeKind::kFloat || WidthOf(dtype) > 1);
}

class KerasSaver {
 public:
  KerasSaver(const Checkpoint& checkpoint, const SaveRequest& request, const Work& work)
      : checkpoint_(checkpoint),
        request_(request),
        original_(*request.original),
        contents_(KerasContentsOf(original_.stored())),
        builder_(checkpoint, request, contents_),
        work_(work),
        saved_{.path = request.path} {}

  absl::StatusOr<Saved> Save() && {
    CKPT_RETURN_IF_ERROR(ChooseForm());
    CKPT_RETURN_IF_ERROR(CheckTensors());
    Output output = OutputOfCheckpoint(checkpoint_, request_, work_);
    PlanStores();
    output.path = saved_.path;
    if (form_ == KerasForm::kFolder) {
      output.inputs.Add(original_.save().address);
      ReplaceFolder(output, request_,
                    [](const Address& folder) { return IsThere(folder / kKerasWeights); },
                    {"assets"});
    } else {
      ReplaceFiles(output, request_, [this] { return FilesInTheWay(); });
    }
    output.write = [&](OutputFiles& files) { return Write(output.path, files); };
    CKPT_RETURN_IF_ERROR(WriteOutput(output, work_));
    return std::move(saved_);
  }

 private:
  KerasForm FormOfOriginal() const {
    if (!contents_.members.empty()) return KerasForm::kArchive;
    if (original_.save().address != original_.save().indexes.front()) return KerasForm::kFolder;
    if (FormOfName(original_.save().address.name()) == KerasForm::kShards)
      return KerasForm::kShards;
    return original_.has_positional_keys() ? KerasForm::kWeights : KerasForm::kLegacy;
  }

  // Keras chooses the layout by the suffix, and one cannot be turned into the other without the
  // model.
  absl::Status ChooseForm() {
    using enum KerasForm;
    const std::string& input = original_.save().address.text();
    const std::optional<KerasForm> named = FormOfName(request_.path.filename());
    form_ = named && named != FormOfName(input) ? *named : FormOfOriginal();
    if (request_.shard_bytes > 0 && form_ != kShards) {
      if (named)
        return absl::InvalidArgumentError(
            "Keras reads shards only through a file that ends in .weights.json; give the output "
            "that suffix");
      form_ = kShards;
    }
    if (form_ == kShards && !named) saved_.path += kKerasShardMap;
    if ((form_ == kLegacy) != (FormOfOriginal() == kLegacy))
      return absl::InvalidArgumentError(
          fmt::format("{} has Keras's {} layout, and only the model itself can change that; end "
                      "the output in {}",
                      input, form_ == kLegacy ? "numbered" : "legacy",
                      form_ == kLegacy ? ".weights.h5" : ".h5"));
    if (form_ == kArchive && !contents_.config)
      return absl::InvalidArgumentError(
          input +
          " holds no configuration, which a .keras file needs; end the output in .weights.h5");
    if (contents_.config && form_ != kArchive && form_ != kFolder)
      saved_.notes.emplace_back(
          "The output holds only the weights, without the model's configuration and assets.");
    return absl::OkStatus();
  }

  // Why the model that the configuration describes could not load the tensors. Empty if it could.
  std::string FirstMisfit() const {
    std::map<TensorId, const TensorInfo*> now;
    for (const auto& [key, place] : request_.record->places)
      now[place] = &checkpoint_.tensor(checkpoint_.Find(key).value());
    for (size_t i = 0; i < original_.stored().tensors().size(); ++i) {
      const Meaning& meaning = original_.meaning(TensorAt(i));
      if (meaning.role != Role::kWeight && meaning.role != Role::kMovingStatistic) continue;
      if (!now.contains(TensorAt(i))) return Quoted(meaning.name) + " is gone";
      if (now[TensorAt(i)]->shape != original_.stored().tensors()[i].shape)
        return Quoted(meaning.name) + " has another shape";
    }
    return {};
  }

  absl::Status CheckTensors() {
    for (const TensorInfo& info : checkpoint_.tensors()) {
      CKPT_RETURN_IF_ERROR(info.problem);
      const std::optional<TensorId> place = request_.record->PlaceOf(info.key);
      if (place && original_.stored().tensor(*place).dtype == info.dtype) continue;
      if (!HoldsInKeras(info.dtype) ||
          (form_ == KerasForm::kLegacy && info.dtype == DType::kBFloat16))
        return absl::InvalidArgumentError(fmt::format(
            "Keras cannot load {} from such a file, so {} cannot be written; use float16",
            DTypeName(info.dtype), Quoted(info.key)));
    }
    const std::string misfit = FirstMisfit();
    if (misfit.empty()) return absl::OkStatus();
    if (form_ == KerasForm::kArchive || form_ == KerasForm::kFolder)
      return absl::InvalidArgumentError(
          fmt::format("the model in {} would no longer load, since {}; end the output in "
                      ".weights.h5, and load that into a model that your code builds",
                      original_.save().address.text(), misfit));
    if (!contents_.TextOf("", "model_config").empty())
      saved_.notes.push_back(fmt::format(
          "load_model will fail, since {}. Use load_weights on a model that your code builds.",
          misfit));
    return absl::OkStatus();
  }

  void PlanStores() {
    const std::vector<TensorId> tensors = InCreationOrder(checkpoint_, request_);
    const std::vector<CheckpointPart>& parts = original_.stored().listing().parts;
    if (form_ != KerasForm::kShards || request_.shard_bytes > 0 || parts.empty()) {
      stores_ = CutIntoShards(checkpoint_, tensors, request_.shard_bytes);
      return;
    }
    stores_.resize(parts.size());
    for (const TensorId tensor : tensors) {
      const auto holds = [&](const CheckpointPart& part) {
        return part.checkpoint->Find(checkpoint_.tensor(tensor).key).has_value();
      };
      stores_[(std::ranges::find_if(parts, holds) - parts.begin()) % parts.size()].push_back(
          tensor);
    }
    std::erase(stores_, std::vector<TensorId>());
  }

  fs::path ShardPath(size_t number) const {
    const std::string& map = saved_.path.native();
    return fmt::format("{}_{:05}.weights.h5", map.substr(0, map.size() - kKerasShardMap.size()),
                       number);
  }

  absl::StatusOr<Output::Paths> FilesInTheWay() const {
    Output::Paths paths = {saved_.path};
    for (size_t i = 0; form_ == KerasForm::kShards && (i < stores_.size() || Exists(ShardPath(i)));
         ++i)
      paths.push_back(ShardPath(i));
    std::erase_if(paths, [](const fs::path& path) { return !Exists(path); });
    return paths;
  }

  std::string ShardMapText() const {
    std::vector<std::string> groups;
    std::map<std::string, std::set<size_t>> shards_of;
    int64_t bytes = 0;
    for (size_t shard = 0; shard < stores_.size(); ++shard) {
      for (const TensorId tensor : stores_[shard]) {
        const std::string group =
            '/' + builder_.PathOf(tensor).substr(0, builder_.PathOf(tensor).rfind('/'));
        if (!shards_of.contains(group)) groups.push_back(group);
        shards_of[group].insert(shard);
        bytes += StreamedSize(checkpoint_.tensor(tensor));
      }
    }
    std::string text;
    JsonWriter json([&](std::string_view part) { text += part; });
    json.BeginObject()
        .Key("metadata")
        .BeginObject()
        .Key("total_size")
        .Integer(bytes)
        .EndObject()
        .Key("weight_map")
        .BeginObject();
    for (const std::string& group : groups) {
      json.Key(group).BeginArray();
      for (const size_t shard : shards_of[group]) json.String(ShardPath(shard).filename().native());
      json.EndArray();
    }
    json.EndObject().EndObject();
    return text;
  }

  absl::Status WriteStore(size_t number, const fs::path& path, OutputFiles& files) const {
    CKPT_ASSIGN_OR_RETURN(NewFile * file, files.Create(path));
    CKPT_ASSIGN_OR_RETURN(const StoreBuilder::Store store, builder_.Build(stores_[number], work_));
    return store.draft
        ->Stream(
            checkpoint_, ChecksumKind::kNone,
            [&](std::string_view bytes) { return file->Append(bytes); }, work_)
        .status();
  }

  // The files of the original beside its weights, by their names within the model.
  absl::StatusOr<std::vector<KerasContents::Member>> OtherMembers() const {
    std::vector<KerasContents::Member> members = contents_.members;
    const Address& folder = original_.save().address;
    for (std::vector<std::string> waiting(members.empty() ? 1 : 0); !waiting.empty();) {
      const std::string scope = std::move(waiting.back());
      waiting.pop_back();
      CKPT_ASSIGN_OR_RETURN(const std::vector<Entry> entries, ListFolder(folder / scope, work_));
      for (const Entry& entry : entries) {
        const std::string name = scope + entry.address.name();
        if (entry.kind == Entry::Kind::kFolder && name.starts_with("assets"))
          waiting.push_back(name + '/');
        if (entry.kind != Entry::Kind::kFile) continue;
        CKPT_ASSIGN_OR_RETURN(members.emplace_back(name).file, OpenFile(entry.address, work_));
      }
    }
    std::erase_if(members, [](const KerasContents::Member& member) {
      return LastPart(member.name) == kKerasWeights;
    });
    for (KerasContents::Member& member : members) {
      if (LastPart(member.name) != "config.json" || request_.record->layers.empty()) continue;
      CKPT_ASSIGN_OR_RETURN(const std::string old, ModelConfigOf(contents_));
      CKPT_ASSIGN_OR_RETURN(std::string text, ConfigAfter(old, old, request_.record->layers));
      member.file = MemoryFile(member.name, std::move(text));
    }
    return members;
  }

  absl::Status WriteArchive(const fs::path& path, OutputFiles& files) const {
    CKPT_ASSIGN_OR_RETURN(NewFile * file, files.Create(path));
    CKPT_ASSIGN_OR_RETURN(const std::vector<KerasContents::Member> members, OtherMembers());
    CKPT_ASSIGN_OR_RETURN(const StoreBuilder::Store store, builder_.Build(stores_.front(), work_));
    ZipWriter zip(*file);
    std::string name(kKerasWeights);
    for (const KerasContents::Member& member : contents_.members) {
      if (LastPart(member.name) == kKerasWeights) name = member.name;
    }
    for (const KerasContents::Member& member : members)
      CKPT_RETURN_IF_ERROR(zip.Add(member.name, *member.file, std::nullopt, {work_.stop}));
    CKPT_RETURN_IF_ERROR(zip.Add(name, store.size, [&]() -> absl::StatusOr<uint32_t> {
      CKPT_ASSIGN_OR_RETURN(
          const Checksum crc,
          store.draft->Stream(
              checkpoint_, ChecksumKind::kCrc32,
              [&](std::string_view bytes) { return file->Append(bytes); }, work_));
      return crc.value();
    }));
    return zip.Finish();
  }

  absl::Status WriteFolder(const fs::path& folder, OutputFiles& files) const {
    CKPT_ASSIGN_OR_RETURN(const std::vector<KerasContents::Member> members, OtherMembers());
    for (const KerasContents::Member& member : members) {
      if (member.name != "config.json") {
        CKPT_RETURN_IF_ERROR(
            files.Copy(original_.save().address / member.name, folder / member.name, work_));
        continue;
      }
      CKPT_ASSIGN_OR_RETURN(const std::string text,
                            member.file->ReadString({0, member.file->size()}));
      CKPT_RETURN_IF_ERROR(files.Add(folder / member.name, text));
    }
    return WriteStore(0, folder / kKerasWeights, files);
  }

  absl::Status Write(const fs::path& path, OutputFiles& files) const {
    if (form_ == KerasForm::kArchive) return WriteArchive(path, files);
    if (form_ == KerasForm::kFolder) return WriteFolder(path, files);
    if (form_ != KerasForm::kShards) return WriteStore(0, path, files);
    for (size_t i = 0; i < stores_.size(); ++i)
      CKPT_RETURN_IF_ERROR(WriteStore(i, ShardPath(i), files));
    return files.Add(path, ShardMapText());
  }

  const Checkpoint& checkpoint_;
  const SaveRequest& request_;
  const Model& original_;
  KerasContents contents_;
  StoreBuilder builder_;
  const Work& work_;
  KerasForm form_ = KerasForm::kWeights;
  std::vector<std::vector<TensorId>> stores_;
  Saved saved_;
};

}  // namespace

const Writer kKerasWriter{
    .name = "keras",
    .suffixes = kKerasSuffixes,
    .takes_other_formats = false,
    .holds = HoldsInKeras,
    .save = [](const std::shared_ptr<const Checkpoint>& checkpoint, const SaveRequest& request,
               const Work& work) { return KerasSaver(*checkpoint, request, work).Save(); }};

}  // namespace ckptscope
