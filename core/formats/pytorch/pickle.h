#pragma once

#include <string>
#include <vector>

#include <absl/status/statusor.h>

#include "core/base/work.h"
#include "core/storage/file_cursor.h"

namespace ckptscope {

// The objects that a pickle describes. A pickle is a program, but nothing in it is imported or
// called here: a global stays a name, and a call stays its callee and its arguments.
class Pickle {
 public:
  static constexpr int64_t kLargest = 512 << 20;
  static constexpr size_t kMostNodes = 3'000'000;

  using Id = uint32_t;
  enum class Kind : std::uint8_t {
    kNone,
    kBool,
    kInteger,
    kFloat,
    kText,
    kBytes,
    kTuple,
    kList,
    kSet,
    kDict,
    kGlobal,
    kCall,
    kPersistent
  };
  struct Node {
    Kind kind = Kind::kNone;
    int64_t number = 0;  // The bits of a float. An integer that does not fit is kept as its bytes.
    std::string text;    // For a global, "module.name".
    std::vector<Id> items;    // For a call, what was appended to its result.
    std::vector<Id> entries;  // Keys and values in turn.
    // Id 0 is None.
    Id callee = 0;
    Id arguments = 0;  // For a persistent id, its tuple.
    Id state = 0;
    // The opcode that made it, which tells such things as a set from a frozenset. A global keeps
    // its module in `callee` and its name in `arguments`, as the file spells them. A call keeps its
    // named arguments in `number`.
    uint8_t opcode = 0;
  };

  // Reads up to and with the STOP opcode. Errors name `path`.
  static absl::StatusOr<Pickle> Read(FileCursor& cursor, const std::string& path, const Work& work);

  const Node& root() const { return nodes_[root_]; }
  const Node& operator[](Id id) const { return nodes_[id]; }
  const std::vector<Node>& nodes() const { return nodes_; }

  Id root_id() const { return root_; }
  int protocol() const { return protocol_; }

  // For building and changing a pickle. Adding a node invalidates references to the others.
  Id Add(Node node);
  Node& At(Id id) { return nodes_[id]; }
  void set_root(Id root) { root_ = root; }

  // These return None for what is not there.
  const Node& Item(const Node& sequence, size_t position) const;
  const Node& Argument(const Node& call, size_t position) const {
    return Item(nodes_[call.arguments], position);
  }
  // Of a dict, or of an object's state.
  const Node& Field(const Node& node, std::string_view name) const;
  // The global that a call calls. Empty for anything else.
  std::string_view CalleeOf(const Node& call) const;

 private:
  friend class PickleMachine;

  std::vector<Node> nodes_ = std::vector<Node>(1);
  Id root_ = 0;
  int protocol_ = 2;
};

}  // namespace ckptscope
