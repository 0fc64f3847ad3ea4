#include "core/formats/keras/saving/store_builder.h"

#include <absl/strings/numbers.h>
#include <fmt/format.h>

#include "core/base/status.h"
#include "core/base/text.h"
#include "core/formats/keras/layouts.h"
#include "core/formats/keras/saving/hdf5_attributes.h"
#include "core/formats/keras/saving/layer_names.h"
#include "core/model/inventory.h"

namespace ckptscope {

struct StoreBuilder::Source {
  const File* file;
  Hdf5Id opened;
  Hdf5Texts texts;

  // Each part of the path must be a hard link, since any other could lead to another file.
  Hdf5Id Open(const std::string& path) const {
    for (size_t end = path.find('/'); !path.empty(); end = path.find('/', end + 1)) {
      H5L_info_t link{};
      if (H5Lget_info(*opened, path.substr(0, end).c_str(), &link, H5P_DEFAULT) < 0 ||
          link.type != H5L_TYPE_HARD)
        return Hdf5Id();
      if (end == std::string::npos) break;
    }
    return Hdf5Id(H5Oopen(*opened, path.empty() ? "/" : path.c_str(), H5P_DEFAULT));
  }

  absl::Status About(const std::string& path, const absl::Status& status) const {
    return status.ok()
               ? status
               : WithContext(status, fmt::format("{} in {}", Quoted('/' + path), file->path()));
  }
};

StoreBuilder::StoreBuilder(const Checkpoint& checkpoint, const SaveRequest& request,
                           const KerasContents& contents)
    : checkpoint_(checkpoint),
      original_(request.original->stored()),
      contents_(contents),
      record_(*request.record),
      is_legacy_(HasLegacyLayout(contents)) {
  for (const TensorInfo& info : checkpoint.tensors()) {
    if (const std::optional<TensorId> place = record_.PlaceOf(info.key))
      by_old_key_[original_.tensor(*place).key] = TensorAt(paths_.size());
    paths_.push_back(info.key);
  }
  is_legacy_ ? FindEmptiedLayers() : CloseGaps();
}

// Keras numbers the variables of a layer or an optimizer from 0, without gaps.
void StoreBuilder::CloseGaps() {
  std::map<std::string, std::map<int, size_t>> lists;
  for (size_t i = 0; i < paths_.size(); ++i) {
    const std::string group = paths_[i].substr(0, paths_[i].rfind('/') + 1);
    if (int number = 0; group.ends_with("/vars/") &&

                        absl::SimpleAtoi(paths_[i].substr(group.size()), &number))
      lists[group][number] = i;
  }
  for (const auto& [group, list] : lists) {
    for (int next = 0; const auto& [number, tensor] : list)
      paths_[tensor] = group + std::to_string(next++);
  }
}

// Keras loads a layer that is listed, even by name, only if all its weights are there.
void StoreBuilder::FindEmptiedLayers() {
  for (const std::string scope : {"", "model_weights"}) {
    for (const std::string& layer : contents_.ListOf(scope, "layer_names")) {
      const std::string group = scope.empty() ? layer : fmt::format("{}/{}", scope, layer);
      const auto kept = by_old_key_.lower_bound(group + '/');
      if (!contents_.ListOf(group, "weight_names").empty() &&
          (kept == by_old_key_.end() || !IsInScope(kept->first, group)))
        record_.removed.insert(group);
    }
  }
}

std::string StoreBuilder::GroupAfter(const std::string& group) const {
  if (!is_legacy_ || group.empty() || group == "optimizer_weights") return group;
  std::string path = LegacyPathAfter(group + '/', record_.layers);
  path.pop_back();
  return path;
}

absl::Status StoreBuilder::UpdateTexts(const std::string& group, const std::string& attribute,
                                       std::vector<std::string>& texts) const {
  const std::string scope = group.empty() ? group : group + '/';
  if (attribute.starts_with("weight_names")) {
    std::erase_if(texts, [&](const std::string& name) {
      return original_.Find(scope + name) && !by_old_key_.contains(scope + name);
    });
    for (std::string& name : texts) {
      if (const auto tensor = by_old_key_.find(scope + name); tensor != by_old_key_.end())
        name = PathOf(tensor->second).substr(GroupAfter(group).size() + (group.empty() ? 0 : 1));
    }
  }
  const bool lists_layers = attribute.starts_with("layer_names");
  if (lists_layers)
    std::erase_if(texts,
                  [&](const std::string& name) { return record_.removed.contains(scope + name); });
  for (std::string& text : texts) {
    if ((lists_layers || (attribute == "name" && group.ends_with("/vars"))) &&
        record_.layers.contains(text))
      text = record_.layers.at(text);
    if (IsAnyOf(attribute, {"model_config", "training_config"}) && !record_.layers.empty()) {
      CKPT_ASSIGN_OR_RETURN(
          text, ConfigAfter(text, contents_.TextOf("", "model_config"), record_.layers));
    }
  }
  return absl::OkStatus();
}

// Keras 2 needs the empty groups too, and Keras 3 looks for them in whichever shard is open.
absl::Status StoreBuilder::CopyGroups(Source& source, Hdf5Draft& draft) const {
  for (const auto& [path, attributes] : contents_.groups) {
    const Hdf5Id old = record_.IsRemoved(path) ? Hdf5Id() : source.Open(path);
    if (!old.ok()) continue;
    const auto update = [&, &group = path](
                            const std::string& name,
                            std::vector<std::string>& texts) -> absl::StatusOr<bool> {
      CKPT_RETURN_IF_ERROR(UpdateTexts(group, name, texts));
      return true;
    };
    CKPT_RETURN_IF_ERROR(source.About(
        path, CopyAttributes(*old, source.texts, *draft.AddGroup(GroupAfter(path)), update)));
  }
  return absl::OkStatus();
}

absl::Status StoreBuilder::AddTensor(TensorId tensor, std::span<Source> sources,
                                     Hdf5Draft& draft) const {
  constexpr hsize_t kLargestUnknown = 256 << 20;
  const TensorInfo& info = checkpoint_.tensor(tensor);
  const std::optional<TensorId> place = record_.PlaceOf(info.key);
  const std::string& old_key = place ? original_.tensor(*place).key : info.key;
  const auto home = std::ranges::find_if(
      sources, [&](const Source& source) { return place && source.Open(old_key).ok(); });
  const auto refuse = [&] {
    return absl::InvalidArgumentError(
        fmt::format("{} cannot be written into a Keras file", Quoted(info.key)));
  };
  if (!IsNumeric(info.dtype)) {
    if (home == sources.end() || H5Dget_storage_size(*home->Open(old_key)) > kLargestUnknown)
      return refuse();
    return H5Ocopy(*home->opened, old_key.c_str(), draft.file(), PathOf(tensor).c_str(),
                   H5P_DEFAULT, H5P_DEFAULT) >= 0
               ? absl::OkStatus()
               : refuse();
  }
  const Hdf5Id dataset = draft.AddDataset(PathOf(tensor), info, tensor);
  if (!dataset.ok()) return refuse();
  const bool is_cast = !place || original_.tensor(*place).dtype != info.dtype;
  if (is_cast && info.dtype == DType::kBFloat16) AddTextAttribute(*dataset, "dtype", "bfloat16");
  if (home == sources.end()) return absl::OkStatus();
  const auto is_kept = [&](const std::string& name, std::vector<std::string>& /*texts*/) {
    return name != "dtype" || !is_cast;
  };
  return home->About(old_key, CopyAttributes(*home->Open(old_key), home->texts, *dataset, is_kept));
}

absl::StatusOr<StoreBuilder::Store> StoreBuilder::Build(std::span<const TensorId> tensors,
                                                        const Work& work) const {
  const auto lock = LockHdf5();
  std::vector<Source> sources;
  for (const std::shared_ptr<const File>& file : contents_.stores) {
    CKPT_ASSIGN_OR_RETURN(Hdf5Id opened, OpenHdf5(*file));
    Hdf5Texts texts(*file, *opened);
    sources.push_back({file.get(), std::move(opened), std::move(texts)});
  }
  Store store{std::make_unique<Hdf5Draft>()};
  for (Source& source : sources) CKPT_RETURN_IF_ERROR(CopyGroups(source, *store.draft));
  for (const TensorId tensor : tensors) {
    CKPT_RETURN_IF_ERROR(work.CheckNotCancelled());
    CKPT_RETURN_IF_ERROR(AddTensor(tensor, sources, *store.draft));
  }
  CKPT_ASSIGN_OR_RETURN(store.size, store.draft->Close());
  return store;
}

}  // namespace ckptscope
