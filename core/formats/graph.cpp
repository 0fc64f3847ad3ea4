#include "core/formats/graph.h"

#include <algorithm>

#include <absl/container/flat_hash_map.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include "core/formats/message_file.h"
#include "core/formats/restore_wiring.h"

namespace ckptscope {
namespace {

namespace fs = std::filesystem;

DType DTypeOf(wire::GraphType type) {
  return static_cast<DType>(type % 100);
}  // References add 100.

std::optional<Shape> ShapeOf(const wire::GraphShape& shape) {
  if (shape.unknown_rank()) return std::nullopt;
  Shape sizes;
  for (const auto& axis : shape.dim()) sizes.push_back(axis.size());
  return sizes;
}

Shape FullShapeOf(const std::string& slice) {
  Shape shape;
  for (const absl::string_view word : absl::StrSplit(slice, ' ')) {
    if (int64_t size = 0; absl::SimpleAtoi(word, &size)) shape.push_back(size);
  }
  return shape;
}

// Turns what a graph says about nodes into what it says about keys.
class VariableCollector {
 public:
  explicit VariableCollector(const wire::MetaGraph& meta) : meta_(meta) {
    for (const wire::Node& node : meta.graph_def().node()) by_name_[node.name()] = &node;
  }

  std::map<std::string, GraphVariable> Collect() && {
    for (const Wire& wire : TraceRestore(meta_.graph_def(), meta_.saver_def().restore_op_name())) {
      Add(wire.node, wire.key,
          wire.slice.empty() ? std::nullopt : std::optional(FullShapeOf(wire.slice)));
    }
    if (variables_.empty()) AddUnderOwnNames();
    ForEachCollected("variables", [](GraphVariable& variable, const wire::CollectedVariable& item) {
      variable.trainable = false;
      if (item.has_save_slice_info_def()) variable.name = item.save_slice_info_def().full_name();
    });
    ForEachCollected("trainable_variables",
                     [](GraphVariable& variable, const auto&) { variable.trainable = true; });
    ForEachCollected("global_step",
                     [](GraphVariable& variable, const auto&) { variable.is_global_step = true; });
    for (const wire::Node& node : meta_.graph_def().node()) {
      NotePlacement(node);
      NoteTrainingOp(node);
    }
    return std::move(variables_);
  }

 private:
  void Add(const std::string& node_name, const std::string& key,
           const std::optional<Shape>& full_shape) {
    const auto found = by_name_.find(node_name);
    if (found == by_name_.end()) return;
    const wire::Node& node = *found->second;
    const bool is_resource = node.op() == "VarHandleOp";
    if (!is_resource && node.op() != "VariableV2" && node.op() != "Variable") return;
    if (!key_of_node_.try_emplace(node.name(), key).second) return;  // A second Saver.

    const auto [place, is_new] = variables_.try_emplace(key);
    GraphVariable& variable = place->second;
    const std::string fetch = is_resource ? node_name + "/Read/ReadVariableOp" : node_name;
    variable.fetch = is_new && by_name_.contains(fetch) ? fetch : "";
    variable.name = full_shape ? key : node_name;
    variable.dtype = DTypeOf(AttributeOf(node, "dtype").type());
    variable.shape =
        full_shape.value_or(ShapeOf(AttributeOf(node, "shape").shape()).value_or(Shape{-1}));
  }

  // With no Saver in the graph, these are the keys that a new one would use.
  void AddUnderOwnNames() {
    for (const wire::CollectedVariable& item : Collected("variables")) {
      if (!item.has_save_slice_info_def()) continue;
      const auto& whole = item.save_slice_info_def();
      Add(std::string(NodeOfInput(item.variable_name())), whole.full_name(),
          Shape(whole.full_shape().begin(), whole.full_shape().end()));
    }
    for (const wire::Node& node : meta_.graph_def().node())
      Add(node.name(), node.name(), std::nullopt);
  }

  std::vector<wire::CollectedVariable> Collected(std::string_view name) const {
    std::vector<wire::CollectedVariable> items;
    for (const wire::Collection& collection : meta_.collection_def()) {
      if (collection.key() != name) continue;
      for (const std::string& bytes : collection.value().bytes_list().value()) {
        if (!items.emplace_back().ParseFromString(bytes)) items.pop_back();
      }
    }
    return items;
  }

  void ForEachCollected(std::string_view name, auto visit) {
    for (const wire::CollectedVariable& item : Collected(name)) {
      if (const std::string* key = KeyOf(item.variable_name())) visit(variables_[*key], item);
    }
  }

  const std::string* KeyOf(std::string_view input) const {
    const auto found = key_of_node_.find(NodeOfInput(input));
    return found != key_of_node_.end() ? &found->second : nullptr;
  }

  void NotePlacement(const wire::Node& node) {
    constexpr std::string_view kMark = "loc:@";
    const std::string* key = KeyOf(node.name());
    if (key == nullptr) return;
    for (const std::string_view place : AttributeOf(node, "_class").list().s()) {
      const std::string* other =
          place.starts_with(kMark) ? KeyOf(place.substr(kMark.size())) : nullptr;
      if (other != nullptr && *other != *key) variables_[*key].placed_with = *other;
    }
  }

  // Such an op takes the weight, then its slots, then other things.
  void NoteTrainingOp(const wire::Node& node) {
    constexpr std::string_view kMark = "Apply";
    const size_t mark = node.op().find(kMark);
    const std::string* weight =
        mark != std::string::npos && node.input_size() > 0 ? KeyOf(node.input(0)) : nullptr;
    if (weight == nullptr) return;
    for (int input = 1; input < node.input_size() && KeyOf(node.input(input)) != nullptr; ++input) {
      GraphVariable& slot = variables_[*KeyOf(node.input(input))];
      slot.applied_by = node.op().substr(mark + kMark.size());
      slot.applied_position = input - 1;
      slot.applied_to = *weight;
    }
  }

  const wire::MetaGraph& meta_;
  absl::flat_hash_map<std::string_view, const wire::Node*> by_name_;
  absl::flat_hash_map<std::string_view, std::string> key_of_node_;
  std::map<std::string, GraphVariable> variables_;
};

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
              .tags = {meta.meta_info_def().tags().begin(), meta.meta_info_def().tags().end()},
              .variables = VariableCollector(meta).Collect()};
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
