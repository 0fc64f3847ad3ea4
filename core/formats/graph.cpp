#include "core/formats/graph.h"

#include <algorithm>

#include <fmt/format.h>

#include "core/formats/graph_variables.h"
#include "core/storage/message_file.h"

namespace ckptscope {
namespace {

namespace fs = std::filesystem;

std::vector<SignaturePort> PortsOf(
    const google::protobuf::RepeatedPtrField<wire::Signature::Port>& ports) {
  std::vector<SignaturePort> all;
  for (const auto& port : ports) {
    all.push_back({port.key(), port.value().name(), DTypeOf(port.value().dtype()),
                   ShapeOf(port.value().tensor_shape())});
  }
  std::ranges::sort(all, {}, &SignaturePort::name);
  return all;
}

bool IsSavedModel(const fs::path& path) { return path.stem() == "saved_model"; }

absl::StatusOr<wire::MetaGraph> ReadMetaGraph(const fs::path& path) {
  wire::MetaGraph meta;
  if (IsSavedModel(path)) {
    wire::SavedModel model;
    CKPT_RETURN_IF_ERROR(ReadMessageFile(path, model));
    for (wire::MetaGraph& candidate : *model.mutable_meta_graphs()) {
      const auto& tags = candidate.meta_info_def().tags();
      if (!meta.has_graph_def() || (tags.size() == 1 && tags[0] == "serve"))
        meta = std::move(candidate);
    }
  } else if (path.extension() == ".pbtxt") {
    CKPT_RETURN_IF_ERROR(ReadMessageFile(path, *meta.mutable_graph_def()));
  } else {
    CKPT_RETURN_IF_ERROR(ReadMessageFile(path, meta));
  }
  if (meta.graph_def().node().empty())
    return absl::DataLossError(fmt::format("{} holds no graph", path.string()));
  return meta;
}

class ValuelessCheckpoint final : public Checkpoint {
 public:
  explicit ValuelessCheckpoint(Listing listing) : Checkpoint(std::move(listing)) {}

  // No tensor has a slice that these could be called on.
  absl::Status CheckCrc(SliceRef /*slice*/, const Crc32c& /*crc*/) const override {
    return NoValues();
  }
  absl::Status VerifyEncoded(SliceRef /*slice*/) const override { return NoValues(); }

 private:
  static absl::Status NoValues() { return absl::NotFoundError("a graph holds no values"); }

  absl::Status DoReadElements(SliceRef /*slice*/, int64_t /*first*/, std::span<std::byte> /*out*/,
                              Crc32c* /*crc*/) const override {
    return NoValues();
  }
  absl::StatusOr<std::vector<StringValue>> DoReadStrings(SliceRef /*slice*/, Extent /*elements*/,
                                                         int64_t /*max_bytes*/) const override {
    return NoValues();
  }
};

}  // namespace

std::vector<fs::path> GraphFilesOf(const Save& save) {
  if (save.is_graph_only) return save.tables;
  const fs::path folder = save.prefix.parent_path();
  std::vector<fs::path> files;
  if (save.prefix.filename() == "variables") {
    const fs::path model = folder.filename() == "variables" ? folder.parent_path() : folder / "..";
    files = {model / "saved_model.pb", model / "saved_model.pbtxt"};
  }
  files.emplace_back(save.prefix.native() + ".meta");
  files.push_back(folder / "graph.pbtxt");
  std::erase_if(files, [](const fs::path& file) {
    std::error_code ignored;
    return !fs::exists(file, ignored);
  });
  return files;
}

absl::StatusOr<Graph> ReadGraph(const fs::path& path) {
  CKPT_ASSIGN_OR_RETURN(const wire::MetaGraph meta, ReadMetaGraph(path));
  Graph graph{.path = path,
              .is_saved_model = IsSavedModel(path),
              .tags = {meta.meta_info_def().tags().begin(), meta.meta_info_def().tags().end()}};
  CollectVariables(meta, graph);
  for (int number = 0; number < meta.object_graph_def().nodes_size(); ++number) {
    const auto& object = meta.object_graph_def().nodes(number);
    if (object.has_variable())
      graph.objects[number] = {object.variable().name(), object.variable().trainable()};
  }
  for (const wire::Signature& signature : meta.signature_def()) {
    if (signature.key().starts_with("__saved_model")) continue;
    graph.signatures.push_back({signature.key(), PortsOf(signature.value().inputs()),
                                PortsOf(signature.value().outputs())});
  }
  std::ranges::sort(graph.signatures, {}, &Signature::name);
  return graph;
}

absl::StatusOr<std::shared_ptr<const Checkpoint>> OpenGraphAlone(const fs::path& path) {
  CKPT_ASSIGN_OR_RETURN(const Graph graph, ReadGraph(path));
  Listing listing{.format = "a graph with no checkpoint, so names and shapes only"};
  for (const auto& [key, variable] : graph.variables) {
    TensorInfo& info =
        listing.tensors.emplace_back(TensorInfo{.key = key, .dtype = variable.dtype});
    if (IsValidShape(variable.shape)) {
      info.shape = variable.shape;
    } else {
      info.problem = absl::NotFoundError(fmt::format("{} does not give its shape", path.string()));
    }
  }
  return std::make_shared<const ValuelessCheckpoint>(std::move(listing));
}

}  // namespace ckptscope
