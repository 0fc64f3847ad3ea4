#include "core/formats/tensorflow/meaning/object_tree.h"

#include <algorithm>
#include <deque>

#include <absl/strings/numbers.h>
#include <absl/strings/str_replace.h>

#include "core/base/status.h"
#include "core/base/text.h"
#include "core/formats/tensorflow/meaning/keys.h"
#include "core/model/meaning.h"

namespace ckptscope {

absl::StatusOr<ObjectTree> ObjectTree::Read(const Checkpoint& checkpoint) {
  constexpr int64_t kLargest = 512 << 20;
  ObjectTree tree;
  const std::optional<TensorId> id = checkpoint.Find(kObjectGraphKey);
  if (!id || !checkpoint.tensor(*id).problem.ok()) return tree;
  CKPT_ASSIGN_OR_RETURN(const auto strings, checkpoint.ReadStrings({*id, 0}, {0, 1}, kLargest));
  if (strings[0].size > kLargest)
    return absl::ResourceExhaustedError(Quoted(kObjectGraphKey) + " is past the limit of 512 MiB");
  if (!tree.graph_.ParseFromString(strings[0].head))
    return absl::DataLossError(Quoted(kObjectGraphKey) + " cannot be parsed");

  for (const Object& object : tree.graph_.objects()) {
    std::optional<TensorId>& tensor = tree.tensors_.emplace_back();
    for (const auto& value : object.values()) {
      if (!tensor && value.kind() == "VARIABLE_VALUE") tensor = checkpoint.Find(value.key());
    }
  }
  return tree;
}

const ObjectTree::Object& ObjectTree::operator[](size_t number) const {
  return number < size() ? graph_.objects(static_cast<int>(number)) : Object::default_instance();
}

std::optional<TensorId> ObjectTree::TensorOf(size_t number) const {
  return number < size() ? tensors_[number] : std::nullopt;
}

std::optional<size_t> ObjectTree::Child(const Object& object, std::string_view name) {
  const auto edge = std::ranges::find(object.children(), name, &wire::ObjectGraph::Edge::name);
  return edge != object.children().end() ? std::optional<size_t>(edge->object()) : std::nullopt;
}

// An edge's name is its index in the list; items that are not variables have no edge.
ObjectTree::Items ObjectTree::ItemsOf(const Object& object, std::string_view list) const {
  Items items;
  for (const auto& edge : (*this)[Child(object, list).value_or(SIZE_MAX)].children()) {
    size_t place = 0;
    if (!absl::SimpleAtoi(edge.name(), &place) || place >= size()) continue;
    items.resize(std::max(items.size(), place + 1));
    items[place] = TensorOf(edge.object());
  }
  return items;
}

void ObjectTree::ForEachPath(int most, absl::FunctionRef<bool(const Object&)> is_barred,
                             absl::FunctionRef<void(TensorId, std::string)> visit) const {
  // Paths share prefixes, so without a limit a small graph could produce any amount of text.
  constexpr size_t kLongestPath = 1024;
  std::vector<int> visits(size());
  std::deque<std::pair<size_t, std::string>> waiting = {{0, ""}};
  for (; !waiting.empty(); waiting.pop_front()) {
    const auto& [number, path] = waiting.front();
    if (const std::optional<TensorId> tensor = TensorOf(number)) visit(*tensor, path);
    if (is_barred((*this)[number])) continue;
    for (const auto& edge : (*this)[number].children()) {
      if (edge.object() >= size() || visits[edge.object()] == most ||
          path.size() + edge.name().size() > kLongestPath)
        continue;
      ++visits[edge.object()];
      waiting.emplace_back(edge.object(),
                           (path.empty() ? "" : path + "/") +
                               absl::StrReplaceAll(edge.name(), {{".", ".."}, {"/", ".S"}}));
    }
  }
}

}  // namespace ckptscope
