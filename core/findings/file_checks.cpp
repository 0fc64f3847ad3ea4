#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "core/base/text.h"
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
  const char* unread = absl::IsUnimplemented(error)
                           ? "Only this tensor is affected. Its own framework may still read it."
                           : "A restore fails in the same way. Check the file and its permissions.";
  return {.kind = std::string(fault ? FaultName(*fault) : "unreadable"),
          .subject = std::move(subject),
          .message = MessageOf(error),
          .advice = fault ? AdviceOn(*fault) : unread};
}

// An edited checkpoint has no files of its own, so its problems are collected from its tensors.
std::vector<absl::Status> ProblemsOf(const Checkpoint& checkpoint) {
  std::vector<absl::Status> problems(checkpoint.problems().begin(), checkpoint.problems().end());
  if (!problems.empty()) return problems;
  for (const TensorInfo& tensor : checkpoint.tensors()) {
    if (!tensor.problem.ok() && !absl::IsUnimplemented(tensor.problem) &&
        std::ranges::count(problems, FaultOf(tensor.problem), FaultOf) == 0)
      problems.push_back(tensor.problem);
  }
  return problems;
}

void CheckSideFiles(Inspection& inspection) {
  const Model& model = inspection.model;
  for (const std::string& global : model.stored().listing().foreign_globals) {
    inspection.findings.push_back(
        {.kind = "foreign_global",
         .severity = Severity::kWarning,
         .subject = global,
         .message = fmt::format("loading this file with Python would import {}, and may run it",
                                Quoted(global)),
         .advice = "ckptscope ran nothing. torch.load refuses the file with weights_only=True, so "
                   "load it only if you trust its source, or export its tensors as safetensors."});
  }
  for (const absl::Status& problem : model.description().config_problems) {
    inspection.findings.push_back({.kind = "unreadable_config",
                                   .severity = Severity::kWarning,
                                   .subject = model.save().address.text(),
                                   .message = MessageOf(problem),
                                   .advice =
                                       "The weights are not affected, but a program that loads "
                                       "the model needs this file. Copy it again."});
  }
}

}  // namespace

void ReportUnreadableGraphs(Inspection& inspection) {
  const Model& model = inspection.model;
  for (const absl::Status& problem : model.description().problems) {
    inspection.findings.push_back({.kind = "unreadable_graph",
                                   .severity = Severity::kWarning,
                                   .subject = model.save().address.text(),
                                   .message = MessageOf(problem),
                                   .advice = "The values are not affected, but roles here are "
                                             "guessed from names. Copy the file again."});
  }
}

void CheckFiles(Inspection& inspection) {
  const Model& model = inspection.model;
  for (const absl::Status& problem : ProblemsOf(model.stored()))
    inspection.findings.push_back(FindingOf(problem, model.save().address.text()));
  for (size_t i = 0; i < model.stored().tensors().size(); ++i) {
    const TensorInfo& tensor = model.stored().tensors()[i];
    const absl::Status& status = inspection.options.known[i]->status();
    // Damage that the index shows is reported once, for the file. A tensor that is stored in a way
    // that we do not read is reported by itself.
    if (status.ok() || !(tensor.problem.ok() || absl::IsUnimplemented(tensor.problem))) continue;
    inspection.findings.push_back(FindingOf(status, tensor.key));
    inspection.findings.back().tensor = TensorAt(i);
  }
  CheckSideFiles(inspection);
  if (model.format().check != nullptr) model.format().check(inspection);
}

}  // namespace ckptscope
