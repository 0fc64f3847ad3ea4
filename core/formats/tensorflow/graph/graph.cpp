#include "core/formats/tensorflow/graph/graph.h"

#include <algorithm>
#include <functional>

#include <fmt/format.h>

#include "core/formats/tensorflow/graph/graph_variables.h"
#include "core/storage/message_file.h"
#include "core/storage/storage.h"

namespace ckptscope {
namespace {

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

bool IsSavedModel(const Address& path) { return path.path().stem() == "saved_model"; }

absl::StatusOr<wire::MetaGraph> ReadMetaGraph(const Address& path) {
  wire::MetaGraph meta;
  if (IsSavedModel(path)) {
    wire::SavedModel model;
    CKPT_RETURN_IF_ERROR(ReadMessageFile(path, model));
    for (wire::MetaGraph& candidate : *model.mutable_meta_graphs()) {
      const auto& tags = candidate.meta_info_def().tags();
      if (!meta.has_graph_def() || (tags.size() == 1 && tags[0] == "serve"))
        meta = std::move(candidate);
    }
  } else if (path.text().ends_with(".pbtxt")) {
    CKPT_RETURN_IF_ERROR(ReadMessageFile(path, *meta.mutable_graph_def()));
  } else {
    CKPT_RETURN_IF_ERROR(ReadMessageFile(path, meta));
  }
  if (meta.graph_def().node().empty())
    return absl::DataLossError(fmt::format("{} holds no graph", path.text()));
  return meta;
}

class ValuelessCheckpoint final : public Checkpoint {
 public:
  explicit ValuelessCheckpoint(Listing listing) : Checkpoint(std::move(listing)) {}

 private:
  // Never called, because no tensor has a slice.

  absl::Status DoReadElements(SliceRef /*slice*/, int64_t /*first*/, std::span<std::byte> /*out*/,
                              Checksum* /*crc*/) const override {
    return absl::NotFoundError("a graph holds no values");
  }
};

}  // namespace

std::vector<Address> PossibleGraphFiles(const Address& prefix) {
  const Address folder = prefix.parent();
  std::vector<Address> files;
  if (prefix.name() == "variables") {
    const Address model = folder.name() == "variables" ? folder.parent() : folder / "..";
    files = {model / "saved_model.pb", model / "saved_model.pbtxt"};
  }
  files.push_back(prefix.WithSuffix(".meta"));
  files.push_back(folder / "graph.pbtxt");
  return files;
}

std::vector<Address> GraphFilesOf(const Save& save) {
  if (!save.has_values) return save.indexes;
  std::vector<Address> files = PossibleGraphFiles(save.address);
  std::erase_if(files, std::not_fn(IsThere));
  return files;
}

std::optional<Address> SavedModelFolderOf(const Save& save) {
  const std::vector<Address> graphs = GraphFilesOf(save);
  if (graphs.empty() || !IsSavedModel(graphs.front())) return std::nullopt;
  return graphs.front().parent().empty() ? "." : graphs.front().parent();
}

absl::StatusOr<Graph> ReadGraph(const Address& path) {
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

absl::StatusOr<std::shared_ptr<const Checkpoint>> OpenGraphAlone(const Address& path) {
  CKPT_ASSIGN_OR_RETURN(const Graph graph, ReadGraph(path));
  Listing listing{.format = "a graph with no checkpoint, so names and shapes only"};
  for (const auto& [key, variable] : graph.variables) {
    TensorInfo& info =
        listing.tensors.emplace_back(TensorInfo{.key = key, .dtype = variable.dtype});
    if (IsValidShape(variable.shape)) {
      info.shape = variable.shape;
    } else {
      info.problem = absl::NotFoundError(fmt::format("{} does not give its shape", path.text()));
    }
  }
  return std::make_shared<const ValuelessCheckpoint>(std::move(listing));
}

}  // namespace ckptscope
