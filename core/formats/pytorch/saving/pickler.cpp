#include "core/formats/pytorch/saving/pickler.h"

#include <algorithm>

#include "core/base/status.h"

namespace ckptscope {
namespace {

// NOLINTBEGIN(misc-no-recursion): the depth is bounded.
class Pickler {
 public:
  using Id = Pickle::Id;
  using Kind = Pickle::Kind;
  using Node = Pickle::Node;

  explicit Pickler(const Pickle& pickle) : pickle_(pickle), memo_(pickle.nodes().size()) {}

  absl::StatusOr<Pickled> Write() && {
    Put(0x80, 1, std::clamp(pickle_.protocol(), 2, 5));
    Save(pickle_.root_id());
    Put('.');
    if (depth_ >= kDeepest)
      return absl::ResourceExhaustedError("its objects nest too deep to be written");
    return std::move(out_);
  }

 private:
  static constexpr int kDeepest = 1000;

  void Put(uint8_t opcode, size_t width = 0, uint64_t number = 0) {
    out_.bytes.append(1, static_cast<char>(opcode))
        .append(reinterpret_cast<const char*>(&number), width);
  }

  void PutBytes(uint8_t opcode, size_t width, const std::string& bytes) {
    Put(opcode, width, bytes.size());
    out_.bytes += bytes;
  }

  void PutInteger(int64_t number) {
    if (number >= 0 && number <= UINT8_MAX) {
      Put('K', 1, number);
    } else if (number >= INT32_MIN && number <= INT32_MAX) {
      Put('J', 4, number);
    } else {
      PutBytes(0x8a, 1, {reinterpret_cast<const char*>(&number), sizeof number});
    }
  }

  // Texts, Python 2's strings, bytes, and integers beyond 64 bits.
  void PutString(const Node& node) {
    const bool is_short = node.text.size() <= UINT8_MAX;
    switch (node.opcode) {
      case 'U':
      case 'T':
        PutBytes(is_short ? 'U' : 'T', is_short ? 1 : 4, node.text);
        break;
      case 0x8a:
      case 0x8b:
        PutBytes(is_short ? 0x8a : 0x8b, is_short ? 1 : 4, node.text);
        break;
      case 'I':
      case 'L':
        out_.bytes += 'L' + node.text + "L\n";
        break;
      case 0x96:
        PutBytes(0x96, 8, node.text);
        break;
      default:
        PutBytes(node.kind == Kind::kText ? 'X' : 'B', 4, node.text);
    }
  }

  bool Recall(Id id) {
    if (memo_[id] == 0) return false;
    Put('j', 4, memo_[id] - 1);
    return true;
  }

  void SaveAll(const std::vector<Id>& ids, uint8_t opcode) {
    Put('(');
    for (const Id id : ids) Save(id);
    Put(opcode);
  }

  // Leaves the object on the stack, without what is added to it once it exists. Returns whether its
  // items are still to be added.
  bool Create(const Node& node) {
    switch (node.kind) {
      case Kind::kTuple:
        node.items.empty() ? Put(')') : SaveAll(node.items, 't');
        return false;
      case Kind::kList:
        Put(']');
        break;
      case Kind::kDict:
        Put('}');
        break;
      case Kind::kSet:
        node.opcode == 0x91 ? SaveAll(node.items, 0x91) : Put(0x8f);
        return node.opcode != 0x91;
      case Kind::kGlobal:
        out_.bytes += 'c' + pickle_[node.callee].text + '\n' + pickle_[node.arguments].text + '\n';
        break;
      case Kind::kPersistent:
        Save(node.arguments);
        Put('Q');
        break;
      case Kind::kCall:
        Save(node.callee);
        Save(node.arguments);
        if (node.opcode == 0x92) Save(static_cast<Id>(node.number));
        Put(node.opcode != 0 ? node.opcode : 'R');
        break;
      default:
        PutString(node);
    }
    return true;
  }

  void SaveObject(Id id) {
    const Node& node = pickle_[id];
    const bool lacks_items = Create(node);
    // A tuple may lead back to itself, and then exists already.
    if (memo_[id] != 0) {
      Put('0');
      Recall(id);
      return;
    }
    Put('r', 4, remembered_);
    memo_[id] = ++remembered_;
    if (node.kind == Kind::kPersistent) out_.persistent.push_back(id);
    if (lacks_items && !node.items.empty())
      SaveAll(node.items, node.kind == Kind::kSet ? 0x90 : 'e');
    if (!node.entries.empty()) SaveAll(node.entries, 'u');
    if (node.state == 0) return;
    Save(node.state);
    Put('b');
  }

  void Save(Id id) {
    const Node& node = pickle_[id];
    if (depth_ >= kDeepest || Recall(id)) return;
    switch (node.kind) {
      case Kind::kNone:
        Put('N');
        break;
      case Kind::kBool:
        Put(node.number != 0 ? 0x88 : 0x89);
        break;
      case Kind::kInteger:
        PutInteger(node.number);
        break;
      case Kind::kFloat:
        Put('G', 8, __builtin_bswap64(node.number));
        break;
      default:
        ++depth_;
        SaveObject(id);
        if (depth_ < kDeepest) --depth_;
    }
  }

  const Pickle& pickle_;
  std::vector<uint32_t> memo_;  // For each node, one more than its number in the pickle's memo.
  uint32_t remembered_ = 0;
  int depth_ = 0;  // It stays at the limit once it has reached it.
  Pickled out_;
};
// NOLINTEND(misc-no-recursion)

}  // namespace

absl::StatusOr<Pickled> WritePickle(const Pickle& pickle) { return Pickler(pickle).Write(); }

}  // namespace ckptscope
