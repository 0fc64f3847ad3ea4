#include "core/formats/pytorch/pickle.h"

#include <algorithm>
#include <bit>

#include <absl/container/flat_hash_map.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include "core/base/numbers.h"
#include "core/base/status.h"

namespace ckptscope {

class PickleMachine {
 public:
  using Id = Pickle::Id;
  using Kind = Pickle::Kind;

  explicit PickleMachine(FileCursor& cursor) : cursor_(cursor), start_(cursor.position()) {
    nodes_.emplace_back();
  }

  absl::StatusOr<Pickle> Run(const std::string& path, const Work& work) && {
    for (int64_t step = 0; cursor_.ok() && fault_.empty(); ++step) {
      if (step % 65536 == 0) CKPT_RETURN_IF_ERROR(work.CheckNotCancelled());
      if (std::max({nodes_.size(), stack_.size(), marks_.size(), memo_.size()}) >
              Pickle::kMostNodes ||
          step > 10 * int64_t{Pickle::kMostNodes} || is_too_large_)
        return absl::ResourceExhaustedError(
            fmt::format("the pickle in {} is beyond the limit of {} objects or {}", path,
                        FormatCount(Pickle::kMostNodes), FormatBytes(Pickle::kLargest)));
      if (!Has(1)) break;
      const auto opcode = opcode_ = static_cast<uint8_t>(cursor_.ReadFixed(1));
      if (opcode == '.' && !stack_.empty()) {
        Pickle pickle;
        pickle.root_ = stack_.back();
        pickle.protocol_ = protocol_;
        pickle.nodes_ = std::move(nodes_);
        return pickle;
      }
      if (!PushValue(opcode) && !Construct(opcode) && !MoveAround(opcode))
        fault_ = fmt::format("it has the unknown opcode {:#04x}", opcode);
    }
    if (is_cut_)
      return FaultError(Fault::kTruncated,
                        path + " is truncated within its pickle, which lists the tensors");
    CKPT_RETURN_IF_ERROR(cursor_.status());
    return FaultError(Fault::kDamagedIndex,
                      fmt::format("the pickle in {} is damaged at byte {}: {}", path,
                                  cursor_.position() - start_, fault_));
  }

 private:
  bool Has(uint64_t bytes) {
    is_cut_ = is_cut_ || std::cmp_greater(bytes, cursor_.remaining());
    if (is_cut_) fault_ = "it ends early";
    is_too_large_ =
        is_too_large_ ||
        (!is_cut_ && std::cmp_greater(bytes + cursor_.position() - start_, Pickle::kLargest));
    return !is_cut_ && !is_too_large_;
  }

  uint64_t Number(int width) { return Has(width) ? cursor_.ReadFixed(width) : 0; }

  std::string Bytes(uint64_t size) {
    std::string bytes;
    if (Has(size)) cursor_.AppendTo(bytes, size);
    return bytes;
  }

  std::string Line() {
    std::string line;
    for (uint64_t byte = Number(1); byte != '\n' && cursor_.ok() && Has(0); byte = Number(1))
      line += static_cast<char>(byte);
    return line;
  }

  bool Push(Pickle::Node node) {
    node.opcode = opcode_;
    stack_.push_back(static_cast<Id>(nodes_.size()));
    nodes_.push_back(std::move(node));
    return true;
  }

  Id Top() {
    if (stack_.size() > (marks_.empty() ? 0 : marks_.back())) return stack_.back();
    fault_ = "it uses an empty stack";
    return 0;
  }

  Id Pop() {
    const Id top = Top();
    if (fault_.empty()) stack_.pop_back();
    return top;
  }

  std::vector<Id> PopSome(size_t count) {
    std::vector<Id> items(count);
    for (size_t i = count; i-- > 0;) items[i] = Pop();
    return items;
  }

  std::vector<Id> PopMarked() {
    if (marks_.empty()) {
      fault_ = "it lacks a mark";
      return {};
    }
    std::vector<Id> items = PopSome(stack_.size() - marks_.back());
    marks_.pop_back();
    return items;
  }

  bool PushLong(const std::string& bytes) {
    if (bytes.size() > sizeof(int64_t)) return Push({Kind::kBytes, 0, bytes});
    uint64_t number = !bytes.empty() && static_cast<int8_t>(bytes.back()) < 0 ? ~uint64_t{0} : 0;
    for (size_t i = bytes.size(); i-- > 0;) number = (number << 8) | static_cast<uint8_t>(bytes[i]);
    return Push({Kind::kInteger, static_cast<int64_t>(number)});
  }

  bool PushDecimal(std::string line) {
    if (line.ends_with('L')) line.pop_back();
    int64_t number = 0;
    if (!absl::SimpleAtoi(line, &number)) return Push({Kind::kBytes, 0, line});
    return Push({line == "00" || line == "01" ? Kind::kBool : Kind::kInteger, number});
  }

  bool PushGlobal(const std::string& module, const std::string& name) {
    constexpr size_t kLongest = 1000;
    if (module.size() + name.size() > kLongest) fault_ = "it names an impossible global";
    if (!fault_.empty()) return true;
    const std::string spelled =
        absl::StrReplaceAll(module, {{"__builtin__", "builtins"}, {"numpy._core", "numpy.core"}});
    Pickle::Node global{Kind::kGlobal, 0, spelled + '.' + name};
    global.callee = static_cast<Id>(nodes_.size());
    global.arguments = global.callee + 1;
    nodes_.insert(nodes_.end(), {{Kind::kText, 0, module}, {Kind::kText, 0, name}});
    return Push(std::move(global));
  }

  bool PushValue(uint8_t opcode) {
    switch (opcode) {
      case 'N':
        return Push({});
      case 0x88:
      case 0x89:
        return Push({Kind::kBool, opcode == 0x88 ? 1 : 0});
      case 'J':
        return PushLong(Bytes(4));
      case 'K':
        return Push({Kind::kInteger, static_cast<int64_t>(Number(1))});
      case 'M':
        return Push({Kind::kInteger, static_cast<int64_t>(Number(2))});
      case 0x8a:
        return PushLong(Bytes(Number(1)));
      case 0x8b:
        return PushLong(Bytes(Number(4)));
      case 'I':
      case 'L':
        return PushDecimal(Line());
      case 'G':
        return Push({Kind::kFloat, static_cast<int64_t>(__builtin_bswap64(Number(8)))});
      // Python 2 wrote its texts as byte strings.
      case 'U':
      case 0x8c:
        return Push({Kind::kText, 0, Bytes(Number(1))});
      case 'T':
      case 'X':
        return Push({Kind::kText, 0, Bytes(Number(4))});
      case 0x8d:
        return Push({Kind::kText, 0, Bytes(Number(8))});
      case 'C':
        return Push({Kind::kBytes, 0, Bytes(Number(1))});
      case 'B':
        return Push({Kind::kBytes, 0, Bytes(Number(4))});
      case 0x8e:
      case 0x96:
        return Push({Kind::kBytes, 0, Bytes(Number(8))});
      case 'c': {
        const std::string module = Line();
        return PushGlobal(module, Line());
      }
      case 0x93: {
        const std::vector<Id> parts = PopSome(2);
        return PushGlobal(nodes_[parts[0]].text, nodes_[parts[1]].text);
      }
      default:
        return false;
    }
  }

  bool Attach(const std::vector<Id>& more, std::vector<Id> Pickle::Node::* list) {
    const Id target = Top();
    if (list == &Pickle::Node::entries && more.size() % 2 != 0) fault_ = "a key has no value";
    if (fault_.empty())
      (nodes_[target].*list).insert((nodes_[target].*list).end(), more.begin(), more.end());
    return true;
  }

  bool Construct(uint8_t opcode) {
    switch (opcode) {
      case ')':
        return Push({Kind::kTuple});
      case ']':
        return Push({Kind::kList});
      case '}':
        return Push({Kind::kDict});
      case 0x8f:
        return Push({Kind::kSet});
      case 't':
        return Push({.kind = Kind::kTuple, .items = PopMarked()});
      case 'l':
        return Push({.kind = Kind::kList, .items = PopMarked()});
      case 0x91:
        return Push({.kind = Kind::kSet, .items = PopMarked()});
      case 0x85:
      case 0x86:
      case 0x87:
        return Push({.kind = Kind::kTuple, .items = PopSome(opcode - 0x84)});
      case 'a':
        return Attach(PopSome(1), &Pickle::Node::items);
      case 'e':
      case 0x90:
        return Attach(PopMarked(), &Pickle::Node::items);
      case 's':
        return Attach(PopSome(2), &Pickle::Node::entries);
      case 'u':
        return Attach(PopMarked(), &Pickle::Node::entries);
      case 'R':
      case 0x81:
      case 0x92: {
        const std::vector<Id> parts = PopSome(opcode == 0x92 ? 3 : 2);
        return Push({.kind = Kind::kCall,
                     .number = opcode == 0x92 ? parts[2] : 0,
                     .callee = parts[0],
                     .arguments = parts[1]});
      }
      case 'b': {
        const Id state = Pop();
        if (const Id target = Top(); fault_.empty()) nodes_[target].state = state;
        return true;
      }
      case 'Q':
        return Push({.kind = Kind::kPersistent, .arguments = Pop()});
      default:
        return false;
    }
  }

  bool Recall(uint64_t number) {
    const auto found = memo_.find(number);
    if (found == memo_.end()) fault_ = "it refers to an object that it never stored";
    stack_.push_back(found != memo_.end() ? found->second : 0);
    return true;
  }

  bool Remember(uint64_t number) {
    memo_[number] = Top();
    return true;
  }

  bool MoveAround(uint8_t opcode) {
    switch (opcode) {
      case 'h':
        return Recall(Number(1));
      case 'j':
        return Recall(Number(4));
      case 'q':
        return Remember(Number(1));
      case 'r':
        return Remember(Number(4));
      case 0x94:
        return Remember(memo_.size());
      case 0x80:
        protocol_ = static_cast<int>(Number(1));
        break;
      case 0x95:
        Number(8);
        break;  // The size of a frame.
      case '(':
        marks_.push_back(stack_.size());
        break;
      case '0':
        Pop();
        break;
      case '1':
        PopMarked();
        break;
      case '2':
        stack_.push_back(Top());
        break;
      default:
        return false;
    }
    return true;
  }

  FileCursor& cursor_;
  int64_t start_;
  std::vector<Pickle::Node> nodes_;
  std::vector<Id> stack_;
  std::vector<size_t> marks_;
  absl::flat_hash_map<uint64_t, Id> memo_;
  std::string fault_;
  uint8_t opcode_ = 0;
  int protocol_ = 2;
  bool is_cut_ = false;
  bool is_too_large_ = false;
};

absl::StatusOr<Pickle> Pickle::Read(FileCursor& cursor, const std::string& path, const Work& work) {
  return PickleMachine(cursor).Run(path, work);
}

Pickle::Id Pickle::Add(Node node) {
  nodes_.push_back(std::move(node));
  return static_cast<Id>(nodes_.size() - 1);
}

const Pickle::Node& Pickle::Item(const Node& sequence, size_t position) const {
  return nodes_[position < sequence.items.size() ? sequence.items[position] : 0];
}

const Pickle::Node& Pickle::Field(const Node& node, std::string_view name) const {
  for (const Node* dict : {&node, &nodes_[node.state]}) {
    for (size_t i = 0; i < dict->entries.size(); i += 2) {
      if (nodes_[dict->entries[i]].text == name) return nodes_[dict->entries[i + 1]];
    }
  }
  return nodes_[0];
}

std::string_view Pickle::CalleeOf(const Node& call) const {
  const Node* callee = &nodes_[call.callee];
  // A legacy file stores a module's class with its source, as ("module", class, file, source).
  if (callee->kind == Kind::kPersistent) callee = &Argument(*callee, 1);
  return callee->kind == Kind::kGlobal ? std::string_view(callee->text) : "";
}

}  // namespace ckptscope
