#pragma once

#include <map>
#include <set>
#include <string>

#include <object_graph.pb.h>

#include "core/tensor/assembled.h"

namespace ckptscope {

// Changes to an object graph. An object's number is its position, so none is ever removed. A path
// is the names of edges from the root, spelt as in a key.

absl::StatusOr<wire::ObjectGraph> ReadObjects(const TensorHandle& stored);

// Takes out the variables whose keys are not in `kept`, with the edges and slot links to them: a
// restore would fail on those. Returns whether there were any.
bool PruneObjects(const TensorsByKey& kept, wire::ObjectGraph& graph);

// The keys of the values that only an optimizer leads to.
std::set<std::string> KeysBehindOptimizers(const wire::ObjectGraph& graph);
// Cuts the edges to optimizers, unless one is the only way to a value in `kept`.
void CutOptimizers(const TensorsByKey& kept, wire::ObjectGraph& graph);

// object_paths.cpp

// What comes before "/.ATTRIBUTES/".
std::string_view ObjectPathOf(std::string_view key);
// The path that a variable with this name would have.
std::string PathForName(std::string_view name);

// `paths` maps every variable's path to its new one, or to itself. Whole objects move where they
// can, so that other ways to them stay. Returns how many edges moved.
absl::StatusOr<int> MoveObjects(const std::map<std::string, std::string>& paths,
                                wire::ObjectGraph& graph);

struct EdgeRename {
  std::string from;
  std::string to;
  int depth = 0;  // The most edges that lie between it and a variable.

  auto operator<=>(const EdgeRename&) const = default;
};
// Renames such edges above the variables with these paths. Returns how many there were.
absl::StatusOr<int> RenameEdges(const EdgeRename& rename, const std::set<std::string>& paths,
                                wire::ObjectGraph& graph);

// Of the root's children.
std::vector<std::string> TopPaths(const wire::ObjectGraph& graph);
bool HasObject(const wire::ObjectGraph& graph, std::string_view path);
// Returns the key that its tensor must have.
absl::StatusOr<std::string> AddVariableObject(const std::string& path, const std::string& name,
                                              wire::ObjectGraph& graph);
// Joins the roots, and the scopes that both have.
absl::Status MergeObjects(const wire::ObjectGraph& added, wire::ObjectGraph& graph);

}  // namespace ckptscope
