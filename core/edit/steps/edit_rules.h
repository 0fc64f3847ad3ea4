#pragma once

#include <map>
#include <set>

#include "core/edit/step.h"
#include "core/model/model.h"

namespace ckptscope {

class Editor;
class Renamer;

using NewNames = std::map<std::string, std::string>;

// Keeps the data that a format stores beside its tensors, such as a graph, consistent with an edit.
// Each Editor has its own instance. RecordRules suit a format that has only keys.
class EditRules {
 public:
  EditRules() = default;
  EditRules(const EditRules&) = delete;
  EditRules& operator=(const EditRules&) = delete;
  virtual ~EditRules() = default;

  // Refuses a step that the format cannot hold.
  virtual absl::Status CheckStep(const Editor& /*editor*/, const Step& /*step*/) const {
    return absl::OkStatus();
  }
  // Whether a cast that selects such a variable converts it.
  virtual bool IsCast(const Meaning& /*meaning*/) const { return true; }
  // Sets a number that is stored beside the tensors. Returns false if `key` is not one.
  virtual absl::StatusOr<bool> SetPlainValue(Editor& /*editor*/, const std::string& /*key*/,
                                             const std::string& /*text*/) {
    return false;
  }
  virtual bool IsValidKey(std::string_view key) const { return !key.empty(); }
  // Makes room for a new variable with this name, and returns its key.
  virtual absl::StatusOr<std::string> KeyForNew(Editor& /*editor*/, const std::string& name) {
    return name;
  }
  // Like KeyForNew, for piece `number` of `member`, which is `weight` or one of its slots. Returns
  // nullopt if there is no place for the piece.
  virtual absl::StatusOr<std::optional<std::string>> KeyOfPiece(Editor& editor, VariableId weight,
                                                                VariableId member, int64_t number);

  virtual absl::Status Rename(Editor& editor, const Step& step, Renamer& rename);
  // Called when a step leaves a variable of this dtype stored in several slices.
  virtual void AfterSlicing(Editor& /*editor*/, DType /*dtype*/) {}
  virtual void AfterCast(Editor& /*editor*/, DType /*dtype*/) {}
  virtual void AfterRekey(const NewNames& /*keys*/) {}
  virtual void Untie(const std::string& /*key*/) {}
  virtual void AfterDrop(Editor& /*editor*/, const Step& /*step*/,
                         std::span<const VariableId> /*dropped*/) {}
  // Called after the tensors of `source`, which has the same kind of keys, have been added.
  virtual absl::Status AfterImport(Editor& /*editor*/, Editor& /*source*/) {
    return absl::OkStatus();
  }

  // Adds the variables that belong to an optimizer but have another role, such as a learning rate.
  virtual absl::Status AddOptimizerParts(Editor& /*editor*/, std::set<VariableId>& /*state*/) {
    return absl::OkStatus();
  }
  virtual absl::Status AfterStrippingOptimizer(Editor& /*editor*/) { return absl::OkStatus(); }

  // Updates the format's own records among the editor's tensors, and describes the result.
  virtual absl::StatusOr<std::shared_ptr<const Model>> Finish(Editor& editor) = 0;
  // Adds the format's own records to `tensors`, which hold some of the variables of `original`.
  virtual absl::Status AddBookkeeping(const Model& /*original*/, TensorsByKey& /*tensors*/) {
    return absl::OkStatus();
  }
};

// The rules of the model's format.
std::unique_ptr<EditRules> EditRulesOf(const Model& model);

}  // namespace ckptscope
