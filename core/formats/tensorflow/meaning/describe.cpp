#include "core/formats/tensorflow/meaning/describe.h"

#include <algorithm>
#include <set>

#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include "core/base/parallel.h"
#include "core/formats/tensorflow/meaning/groups.h"
#include "core/formats/tensorflow/meaning/keys.h"
#include "core/formats/tensorflow/meaning/roles.h"
#include "core/formats/tensorflow/meaning/tables.h"

namespace ckptscope {
namespace {

std::shared_ptr<const FormatData> ReadBestGraph(const Save& save,
                                                std::vector<absl::Status>& problems) {
  auto data = std::make_shared<GraphData>();
  for (const Address& file : GraphFilesOf(save)) {
    absl::StatusOr<Graph> graph = ReadGraph(file);
    if (graph.ok()) {
      data->graph = *std::move(graph);
      break;
    }
    problems.push_back(graph.status());
  }
  return data;
}

void DescribeTables(const Checkpoint& checkpoint, std::span<const KeyedTable> tables,
                    std::vector<Meaning>& meanings) {
  // A slot table's name may not identify its optimizer, so fall back on the dense slots' optimizer.
  std::set<std::pair<std::string, bool>> optimizers;
  for (size_t i = 0; i < meanings.size() && !tables.empty(); ++i) {
    if (meanings[i].role == Role::kSlot)
      optimizers.emplace(meanings[i].optimizer.str(), meanings[i].is_optimizer_guessed);
  }
  for (const KeyedTable& table : tables) {
    Meaning shared{.name = table.name};
    SlotKind kind{table.optimizer, table.slot, table.optimizer.empty()};
    if (kind.is_guessed && optimizers.size() == 1)
      kind = {optimizers.begin()->first, table.slot, optimizers.begin()->second};
    if (!table.slot.empty()) {
      shared.DecideSlot(std::nullopt, kind,
                        table.slot_of ? "it is a table that is named after another table"
                                      : "it is named as a slot, but its table is not known");
    }
    const bool is_embedding = KindOf(checkpoint.tensor(table.values[0]).dtype) == DTypeKind::kFloat;
    shared.Decide(is_embedding ? Role::kWeight : Role::kOther,
                  "its tensors have the names of a keyed table");
    for (const TensorId member : table.members) meanings[IndexOf(member)] = shared;
  }
}

// A global step inside a scope may belong to an imported model, so use the outermost one.
std::optional<TensorId> FindGlobalStep(const Checkpoint& checkpoint,
                                       std::span<const Meaning> meanings) {
  std::optional<TensorId> found;
  ptrdiff_t least_depth = PTRDIFF_MAX;
  for (size_t i = 0; i < meanings.size(); ++i) {
    if (meanings[i].role != Role::kCounter) continue;
    const std::string_view key = ShortKey(checkpoint.tensors()[i].key);
    const ptrdiff_t depth = std::ranges::count(key, '/');
    const bool is_named =
        LastPart(key) == "global_step" || LastPart(meanings[i].name) == "global_step";
    if (!is_named || depth >= least_depth) continue;
    found = TensorAt(i);
    least_depth = depth;
  }
  return found;
}

bool HasLegacyKerasOptimizer(const Checkpoint& checkpoint, std::span<const Meaning> meanings) {
  for (size_t i = 0; i < meanings.size(); ++i) {
    if (meanings[i].is_optimizer_counter &&
        checkpoint.tensors()[i].key.ends_with("/iter/.ATTRIBUTES/VARIABLE_VALUE"))
      return true;
  }
  return false;
}

DetailTable SignatureDetails(std::span<const Signature> signatures) {
  DetailTable table{"Signatures", {"Signature", "Port", "Type", "Tensor"}};
  for (const Signature& signature : signatures) {
    for (const auto& [direction, ports] :
         {std::pair("in: ", &signature.inputs), {"out: ", &signature.outputs}}) {
      for (const SignaturePort& port : *ports) {
        const std::string shape = port.shape
                                      ? absl::StrReplaceAll(FormatShape(*port.shape), {{"-1", "?"}})
                                      : "of any shape";
        table.rows.push_back({signature.name, direction + port.name,
                              fmt::format("{} {}", DTypeName(port.dtype), shape), port.tensor});
      }
    }
  }
  return table;
}

void AddFactsOfGraph(const Checkpoint& checkpoint, const Graph& graph, Description& description) {
  for (const auto& [key, variable] : graph.variables) {
    const std::optional<TensorId> tensor = checkpoint.Find(key);
    if (tensor && variable.initial_value)
      description.initial_values[*tensor] = *variable.initial_value;
  }
  if (DetailTable table = SignatureDetails(graph.signatures); !table.rows.empty())
    description.details.push_back(std::move(table));
}

}  // namespace

Description DescribeTensorFlow(const Save& save, const Checkpoint& checkpoint,
                               const std::shared_ptr<const FormatData>& edited) {
  Description description{.has_positional_keys = checkpoint.Find(kObjectGraphKey).has_value()};
  description.data = edited ? edited : ReadBestGraph(save, description.problems);
  const std::optional<Graph>& graph = dynamic_cast<const GraphData&>(*description.data).graph;

  std::vector<Meaning>& meanings = description.meanings;
  InParallel(
      [&] {
        meanings = InferMeanings(checkpoint, graph ? &*graph : nullptr, description.problems);
      },
      [&] { description.tables = FindKeyedTables(checkpoint); });
  DescribeTables(checkpoint, description.tables, meanings);
  InParallel([&] { description.groups = FindGroups(checkpoint, meanings); },
             [&] { description.global_step = FindGlobalStep(checkpoint, meanings); });

  if (graph) AddFactsOfGraph(checkpoint, *graph, description);
  if (const std::optional<Address> folder = SavedModelFolderOf(save))
    description.package = {"SavedModel", *folder};
  if (HasLegacyKerasOptimizer(checkpoint, meanings))
    description.remarks.emplace_back(
        "The optimizer has Keras's legacy layout, which the optimizers of Keras 2.11 and later "
        "refuse.");
  return description;
}

const std::optional<Graph>& GraphOf(const Model& model) {
  return dynamic_cast<const GraphData&>(*model.description().data).graph;
}

}  // namespace ckptscope
