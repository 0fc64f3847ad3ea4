#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/formats/pytorch/pickle.h"
#include "core/tensor/checkpoint.h"

namespace ckptscope {

// Adds the nodes with which torch.save spells values and tensors.
class NodeMaker {
 public:
  using Id = Pickle::Id;

  explicit NodeMaker(Pickle& pickle) : pickle_(pickle) {}

  Id Text(std::string text) { return pickle_.Add({Pickle::Kind::kText, 0, std::move(text)}); }
  Id Integer(int64_t number) { return pickle_.Add({Pickle::Kind::kInteger, number}); }
  Id Tuple(std::vector<Id> items) {
    return pickle_.Add({.kind = Pickle::Kind::kTuple, .items = std::move(items)});
  }
  Id Dict() { return pickle_.Add({Pickle::Kind::kDict}); }
  // Keeps the type of `like`, if that is a NumPy scalar.
  Id Value(const PlainValue& value, Id like = 0);

  // A row-major tensor that fills the storage. It takes its class, its device and its flags from
  // `like`.
  Id Tensor(const TensorInfo& info, const std::string& storage, Id like = 0);
  // The dtype must have a code in NumPy.
  Id NumpyArray(const TensorInfo& info, const std::string& bytes);

 private:
  Id Bool(bool value) { return pickle_.Add({Pickle::Kind::kBool, value ? 1 : 0}); }
  Id Global(const std::string& module, const std::string& name);
  Id Call(Id callee, std::vector<Id> arguments);
  Id Sizes(const Shape& sizes);
  Id Bytes(const std::string& bytes);
  Id NumpyType(DType dtype);
  Id PlainTensor(const TensorInfo& info, const std::string& storage, std::string_view function,
                 std::vector<Id> like);

  Pickle& pickle_;
  std::map<std::pair<std::string, std::string>, Id> globals_;
};

}  // namespace ckptscope
