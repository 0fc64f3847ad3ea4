#pragma once

#include <map>
#include <set>
#include <string>

#include <object_graph.pb.h>

#include "core/tensor/assembled.h"

namespace ckptscope {

// Changes to an object graph. An object's number is its position, so objects are never removed. A
// path is the sequence of edge names from the root, escaped as in a key.

absl::StatusOr<wire::ObjectGraph> ReadObjects(const TensorHandle& stored);

// Removes the variables whose keys are not in `kept`, with the edges and slot links to them,
// because a restore would fail on them. Returns whether any variable was removed.
bool PruneObjects(const TensorsByKey& kept, wire::ObjectGraph& graph);

// The keys of the values that can be reached only through an optimizer.
std::set<std::string> KeysBehindOptimizers(const wire::ObjectGraph& graph);
// Removes the edges to each optimizer, unless it is the only way to reach a value in `kept`.
void CutOptimizers(const TensorsByKey& kept, wire::ObjectGraph& graph);

// object_paths.cpp

// The part of the key before "/.ATTRIBUTES/".
std::string_view ObjectPathOf(std::string_view key);
// The path that a variable with this name would have.
std::string PathForName(std::string_view name);

// `paths` maps every variable's path to its new path, or to itself. Whole objects move where
// possible, so that other paths to them stay valid. Returns how many edges moved.
absl::StatusOr<int> MoveObjects(const std::map<std::string, std::string>& paths,
                                wire::ObjectGraph& graph);

struct EdgeRename {
  std::string from;
  std::string to;
  int depth = 0;  // The maximum number of edges between this edge and a variable.

  auto operator<=>(const EdgeRename&) const = default;
};
// Renames the matching edges above the variables at `paths`. Returns how many were renamed.
absl::StatusOr<int> RenameEdges(const EdgeRename& rename, const std::set<std::string>& paths,
                                wire::ObjectGraph& graph);

// The paths of the root's children.
std::vector<std::string> TopPaths(const wire::ObjectGraph& graph);
bool HasObject(const wire::ObjectGraph& graph, std::string_view path);
// Returns the key that the new variable's tensor must have.
absl::StatusOr<std::string> AddVariableObject(const std::string& path, const std::string& name,
                                              wire::ObjectGraph& graph);
// Merges the two roots, and the scopes that both graphs have.
absl::Status MergeObjects(const wire::ObjectGraph& added, wire::ObjectGraph& graph);

}  // namespace ckptscope
