#include <algorithm>
#include <array>

#include "core/findings/checks.h"

namespace ckptscope {
namespace {

const char* AdviceOn(Fault fault) {
  constexpr std::array kAdvice = {
      "A restore fails on this tensor. Copy the checkpoint again, or use another save.",
      "A restore fails on the tensors past the end. The save or a copy was interrupted: copy it "
      "again, or use an earlier save.",
      "A restore fails on the tensors in that file. Copy all the files of the checkpoint.",
      "The repository was cloned without its large files, so nothing can be restored from this "
      "file.",
      "A restore fails, or skips the lost tensors without an error. Copy the file again, or use "
      "another save."};
  return kAdvice.at(static_cast<size_t>(fault));
}

Finding FindingOf(const absl::Status& error, std::string subject) {
  const std::optional<Fault> fault = FaultOf(error);
  return {.kind = std::string(fault ? FaultName(*fault) : "unreadable"),
          .subject = std::move(subject),
          .message = MessageOf(error),
          .advice = fault ? AdviceOn(*fault)
                          : "A restore fails in the same way. Check the file and its permissions."};
}

// An edited checkpoint has no files of its own, so its problems are collected from its tensors.
std::vector<absl::Status> ProblemsOf(const Checkpoint& checkpoint) {
  std::vector<absl::Status> problems(checkpoint.problems().begin(), checkpoint.problems().end());
  if (!problems.empty()) return problems;
  for (const TensorInfo& tensor : checkpoint.tensors()) {
    if (!tensor.problem.ok() && std::ranges::count(problems, FaultOf(tensor.problem), FaultOf) == 0)
      problems.push_back(tensor.problem);
  }
  return problems;
}

}  // namespace

void CheckFiles(Inspection& inspection) {
  const Model& model = inspection.model;
  for (const absl::Status& problem : ProblemsOf(model.stored()))
    inspection.findings.push_back(FindingOf(problem, model.save().address.text()));
  for (size_t i = 0; i < model.stored().tensors().size(); ++i) {
    const TensorInfo& tensor = model.stored().tensors()[i];
    const absl::Status& status = inspection.options.known[i]->status();
    // A problem that the index shows is reported once, for the file.
    if (!tensor.problem.ok() || status.ok()) continue;
    inspection.findings.push_back(FindingOf(status, tensor.key));
    inspection.findings.back().tensor = TensorAt(i);
  }
  if (model.format().check != nullptr) model.format().check(inspection);
}

}  // namespace ckptscope
