#pragma once

#include "core/edit/steps/edit_rules.h"
#include "core/output/edit_record.h"

namespace ckptscope {

// The rules for a format whose writer works from the original's files. They keep an EditRecord.
// Each tensor keeps its meaning, so a guessed tie is never guessed anew.
class RecordRules : public EditRules {
 public:
  explicit RecordRules(const Model& model);

  absl::Status CheckStep(const Editor& editor, const Step& step) const override;
  // bfloat16 cannot count past 256.
  bool IsCast(const Meaning& meaning) const override { return meaning.role != Role::kCounter; }
  absl::StatusOr<bool> SetPlainValue(Editor& editor, const std::string& key,
                                     const std::string& text) override;
  absl::StatusOr<std::optional<std::string>> KeyOfPiece(Editor& editor, VariableId weight,
                                                        VariableId member, int64_t number) override;
  // Takes "/" and "." as separators.
  absl::Status Rename(Editor& editor, const Step& step, Renamer& rename) override;
  void Untie(const std::string& key) override;
  void AfterRekey(const NewNames& keys) override;
  absl::Status AddOptimizerParts(Editor& editor, std::set<VariableId>& state) override;
  absl::StatusOr<std::shared_ptr<const Model>> Finish(Editor& editor) override;

 protected:
  EditRecord& record() { return record_; }
  const EditRecord& record() const { return record_; }
  // Brings the names in `meaning` up to date for a tensor that now has `key`.
  virtual void Respell(const Model& original, const std::string& key, TensorId place,
                       Meaning& meaning) const;

 private:
  // The scope of the optimizer that holds the tensor, as the original spells it.
  std::optional<std::string> OptimizerOf(const Model& original, const std::string& key) const;
  void UpdateMentions(Editor& editor, const std::vector<std::optional<TensorId>>& now);

  EditRecord record_;
};

}  // namespace ckptscope
