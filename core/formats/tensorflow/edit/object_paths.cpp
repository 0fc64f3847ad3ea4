// Changes to the edges of an object graph. A restore follows these edges.

#include <algorithm>

#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include "core/base/text.h"
#include "core/formats/tensorflow/edit/objects.h"

namespace ckptscope {
namespace {

using Object = wire::ObjectGraph::Object;
using Edge = wire::ObjectGraph::Edge;
using Paths = std::map<std::string, std::string>;

std::vector<std::string> EdgesOf(const std::string& path) {
  std::vector<std::string> names = absl::StrSplit(path, '/');
  for (std::string& name : names) absl::StrReplaceAll({{"..", "."}, {".S", "/"}}, &name);
  return names;
}

std::optional<int> ChildOf(const wire::ObjectGraph& graph, int parent, std::string_view name) {
  const auto& edges = graph.objects(parent).children();
  const auto edge = std::ranges::find(edges, name, &Edge::name);
  if (edge == edges.end() || std::cmp_greater_equal(edge->object(), graph.objects_size()))
    return std::nullopt;
  return static_cast<int>(edge->object());
}

std::optional<int> Follow(const wire::ObjectGraph& graph, std::span<const std::string> names) {
  std::optional<int> number = 0;
  for (const std::string& name : names) {
    if (number) number = ChildOf(graph, *number, name);
  }
  return number;
}

int NewObject(wire::ObjectGraph& graph) {
  graph.add_objects()->mutable_has_values();
  return graph.objects_size() - 1;
}

void Link(wire::ObjectGraph& graph, int parent, const std::string& name, int child) {
  Edge& edge = *graph.mutable_objects(parent)->add_children();
  edge.set_name(name);
  edge.set_object(child);
}

absl::Status Clash(std::string_view name) {
  return absl::AlreadyExistsError(fmt::format("an object is already saved as {}", Quoted(name)));
}

// Links `object` at `path`, and creates any missing parent scopes.
absl::Status Place(int object, const std::string& path, wire::ObjectGraph& graph) {
  const std::vector<std::string> names = EdgesOf(path);
  int parent = 0;
  for (const std::string& name : std::span(names).first(names.size() - 1)) {
    if (!ChildOf(graph, parent, name)) Link(graph, parent, name, NewObject(graph));
    parent = ChildOf(graph, parent, name).value();
  }
  if (ChildOf(graph, parent, names.back())) return Clash(path);
  Link(graph, parent, names.back(), object);
  return absl::OkStatus();
}

bool MovesAsAWhole(const Paths& paths, const std::string& from, const std::string& to) {
  const std::string scope = from + "/";
  for (auto each = paths.lower_bound(scope); each != paths.end() && each->first.starts_with(scope);
       ++each) {
    if (each->second != to + each->first.substr(from.size())) return false;
  }
  return true;
}

using PathChange = std::pair<std::string_view, std::string_view>;

// Returns `move`, followed by the moves of each enclosing scope that would have the same effect.
std::vector<PathChange> EquivalentMoves(PathChange move) {
  std::vector<PathChange> moves = {move};
  for (auto [from, to] = move; from.find('/') != std::string_view::npos &&
                               to.find('/') != std::string_view::npos &&
                               from.ends_with(to.substr(to.rfind('/')));) {
    from = from.substr(0, from.rfind('/'));
    to = to.substr(0, to.rfind('/'));
    moves.emplace_back(from, to);
  }
  return moves;
}

// Finds the highest objects that can move together with everything below them.
Paths FewestMoves(const Paths& paths, const wire::ObjectGraph& graph) {
  Paths moves;
  std::map<PathChange, bool> tried;
  const auto is_possible = [&](const PathChange& move) {
    const auto [verdict, is_new] = tried.try_emplace(move);
    if (is_new)
      verdict->second = !HasObject(graph, move.second) &&
                        MovesAsAWhole(paths, std::string(move.first), std::string(move.second));
    return verdict->second;
  };
  for (const auto& [old_path, new_path] : paths) {
    if (old_path == new_path) continue;
    const std::vector<PathChange> candidates = EquivalentMoves({old_path, new_path});
    // Try the highest scope first. Moving the object itself is the fallback, and needs no test.
    moves.emplace(*std::find_if(candidates.rbegin(), candidates.rend() - 1, is_possible));
  }
  return moves;
}

}  // namespace

std::string_view ObjectPathOf(std::string_view key) {
  return key.substr(0, key.rfind("/.ATTRIBUTES/"));
}

std::string PathForName(std::string_view name) {
  return absl::StrReplaceAll(std::string(name), {{".", ".."}});
}

std::vector<std::string> TopPaths(const wire::ObjectGraph& graph) {
  std::vector<std::string> paths;
  for (const Edge& edge : graph.objects(0).children())
    paths.push_back(absl::StrReplaceAll(edge.name(), {{".", ".."}, {"/", ".S"}}));
  return paths;
}

bool HasObject(const wire::ObjectGraph& graph, std::string_view path) {
  return Follow(graph, EdgesOf(std::string(path))).has_value();
}

absl::StatusOr<int> MoveObjects(const Paths& paths, wire::ObjectGraph& graph) {
  // Remove all the old edges before adding any, and place a scope before its contents.
  std::multimap<std::string, int> additions;
  std::vector<std::pair<int, std::string>> removals;
  for (const auto& [from, to] : FewestMoves(paths, graph)) {
    const std::vector<std::string> names = EdgesOf(from);
    const std::optional<int> object = Follow(graph, names);
    if (!object) continue;
    removals.emplace_back(Follow(graph, std::span(names).first(names.size() - 1)).value(),
                          names.back());
    additions.emplace(to, *object);
  }
  for (const auto& [parent, name] : removals) {
    auto& edges = *graph.mutable_objects(parent)->mutable_children();
    if (const auto edge = std::ranges::find(edges, name, &Edge::name); edge != edges.end())
      edges.erase(edge);
  }
  for (const auto& [path, object] : additions) CKPT_RETURN_IF_ERROR(Place(object, path, graph));
  return static_cast<int>(additions.size());
}

absl::StatusOr<int> RenameEdges(const EdgeRename& rename, const std::set<std::string>& paths,
                                wire::ObjectGraph& graph) {
  std::set<uint32_t> level;
  for (int number = 0; number < graph.objects_size(); ++number) {
    for (const auto& value : graph.objects(number).values()) {
      if (paths.contains(std::string(ObjectPathOf(value.key())))) level.insert(number);
    }
  }
  int renamed = 0;
  for (int depth = 0; depth <= rename.depth; ++depth) {
    std::set<uint32_t> parents;
    for (int number = 0; number < graph.objects_size(); ++number) {
      for (Edge& edge : *graph.mutable_objects(number)->mutable_children()) {
        if (!level.contains(edge.object())) continue;
        if (edge.name() != rename.from) {
          parents.insert(number);
          continue;
        }
        if (ChildOf(graph, number, rename.to)) return Clash(rename.to);
        edge.set_name(rename.to);
        ++renamed;
      }
    }
    level = std::move(parents);
  }
  return renamed;
}

absl::StatusOr<std::string> AddVariableObject(const std::string& path, const std::string& name,
                                              wire::ObjectGraph& graph) {
  const int number = NewObject(graph);
  auto& value = *graph.mutable_objects(number)->add_values();
  value.set_kind("VARIABLE_VALUE");
  value.set_variable_name(name);
  value.set_key(path + "/.ATTRIBUTES/VARIABLE_VALUE");
  CKPT_RETURN_IF_ERROR(Place(number, path, graph));
  return value.key();
}

absl::Status MergeObjects(const wire::ObjectGraph& added, wire::ObjectGraph& graph) {
  const int first = graph.objects_size();
  for (const Object& object : added.objects()) {
    Object& copy = *graph.add_objects() = object;
    for (Edge& edge : *copy.mutable_children()) edge.set_object(edge.object() + first);
    for (auto& link : *copy.mutable_slots()) {
      link.set_weight(link.weight() + first);
      link.set_slot(link.slot() + first);
    }
  }
  // Each added object is emptied as it is merged, so the loop ends even on a cycle.
  for (std::vector<std::pair<int, int>> waiting = {{0, first}}; !waiting.empty();) {
    const auto [own, other] = waiting.back();
    waiting.pop_back();
    Object& merged = *graph.mutable_objects(other);
    const Object taken = std::exchange(merged, {});
    graph.mutable_objects(own)->mutable_slots()->MergeFrom(taken.slots());
    for (const Edge& edge : taken.children()) {
      if (std::cmp_greater_equal(edge.object(), graph.objects_size())) continue;
      const auto child = static_cast<int>(edge.object());
      const std::optional<int> same_name = ChildOf(graph, own, edge.name());
      if (!same_name) {
        Link(graph, own, edge.name(), child);
      } else if (!graph.objects(child).values().empty()) {
        return Clash(edge.name());
      } else if (child >= first) {
        waiting.emplace_back(*same_name, child);
      }
    }
  }
  return absl::OkStatus();
}

}  // namespace ckptscope
