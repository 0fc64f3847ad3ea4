#include "app/cli/open_input.h"

#include <algorithm>

#include <absl/strings/str_join.h>
#include <fmt/format.h>

#include "core/base/merge_runs.h"
#include "core/base/patterns/pattern.h"
#include "core/base/text.h"
#include "core/model/inventory.h"
#include "core/model/locate.h"

namespace ckptscope::cli {
namespace {

constexpr size_t kMostListed = 8;

std::string ListSome(std::vector<std::string> items) {
  if (items.size() > kMostListed) {
    const size_t more = items.size() - kMostListed;
    items.resize(kMostListed);
    items.push_back(fmt::format("and {} more", more));
  }
  return absl::StrJoin(items, ", ");
}

// The last save of each series.
std::string ListChoices(const Location& location) {
  std::vector<std::string> names;
  for (size_t i = 0; i < location.saves.size(); ++i) {
    const Save& save = location.saves[i];
    if (i + 1 == location.saves.size() || location.saves[i + 1].series != save.series) {
      names.push_back(location.NameOf(save));
    }
  }
  return ListSome(std::move(names));
}

}  // namespace

absl::StatusOr<std::vector<TensorId>> Input::Select(const std::optional<std::string>& regex) const {
  std::optional<Pattern> pattern;
  if (regex) {
    CKPT_ASSIGN_OR_RETURN(pattern, Pattern::Regex(*regex));
  }
  std::vector<TensorId> selected;
  for (size_t i = 0; i < checkpoint->tensors().size(); ++i) {
    CKPT_ASSIGN_OR_RETURN(const bool matches,
                          pattern ? model->Matches(TensorAt(i), *pattern) : true);
    if (matches) selected.push_back(TensorAt(i));
  }
  if (regex && selected.empty()) {
    const std::string hint = HintOnOtherPaths(*regex);
    return absl::NotFoundError(fmt::format("no tensor of {} matches {}{}{}", prefix(),
                                           Quoted(*regex), hint.empty() ? "" : "; ", hint));
  }
  SortByMergingRuns(selected, [&](TensorId a, TensorId b) {
    return NaturalLess(checkpoint->tensor(a).key, checkpoint->tensor(b).key);
  });
  return selected;
}

std::string Input::HintOnOtherPaths(const std::string& regex) const {
  const absl::StatusOr<Pattern> pattern = Pattern::Regex(regex);
  const std::vector<std::vector<std::string>> others = model->OtherPaths();
  std::vector<std::string> hints;
  for (size_t i = 0; i < others.size() && pattern.ok(); ++i) {
    const auto path = std::ranges::find_if(
        others[i], [&](const std::string& each) { return pattern->Search(each).value_or(false); });
    if (path != others[i].end() && !model->Matches(TensorAt(i), *pattern).value_or(true))
      hints.push_back(
          fmt::format("{} is stored as {}", Quoted(*path), Quoted(checkpoint->tensors()[i].key)));
  }
  return hints.empty() ? ""
                       : "other paths in the object graph match: " + ListSome(std::move(hints));
}

absl::StatusOr<TensorId> Input::Find(const std::string& key) const {
  for (const std::string& spelling : {key, key + std::string(model->format().key_suffix)}) {
    if (const std::optional<TensorId> found = checkpoint->Find(spelling)) return *found;
  }
  std::vector<TensorId> named;
  for (const Variable& variable : model->variables()) {
    const TensorId first =
        variable.table != nullptr ? variable.table->values.front() : variable.tensors.front();
    if (model->meaning(first).name == key) named.push_back(first);
  }
  if (named.size() == 1) return named.front();
  // Try the path that the window shows.
  const Inventory inventory(model);
  if (const std::optional<size_t> item = inventory.FindPath(key)) return inventory[*item].tensor;

  const auto part = Pattern::Literal(key, Pattern::Case::kIgnored);
  std::vector<std::string> close;
  for (size_t i = 0; i < checkpoint->tensors().size(); ++i) {
    const std::string& candidate = checkpoint->tensors()[i].key;
    if (Printable(candidate) == key || ValidUtf8(candidate) == key || candidate + ":0" == key) {
      return TensorAt(i);
    }
    if (!part.ok() || !model->Matches(TensorAt(i), *part).value_or(false)) continue;
    const VariableId variable = model->VariableOf(TensorAt(i));
    if (model->variable(variable).tensors.front() == TensorAt(i))
      close.push_back(Quoted(model->SubjectOf(variable)));
  }
  return absl::NotFoundError(fmt::format(
      "{} has {} tensor {}; {}", prefix(), named.empty() ? "no" : "more than one", Quoted(key),
      close.empty() ? "\"ckpt ls\" lists the keys"
                    : "similar names: " + ListSome(std::move(close))));
}

absl::Status Input::KeepTrainable(std::vector<TensorId>& tensors) const {
  const auto is_trainable = [&](TensorId id) { return model->meaning(id).trainable == true; };
  const bool is_recorded = std::ranges::any_of(
      tensors, [&](TensorId id) { return model->meaning(id).trainable.has_value(); });
  std::vector<bool> is_taken(model->variables().size());
  std::erase_if(tensors, [&](TensorId id) {
    const size_t variable = IndexOf(model->VariableOf(id));
    if (!is_trainable(id) || (model->variables()[variable].has_copies && is_taken[variable]))
      return true;
    is_taken[variable] = true;
    return false;
  });
  if (!tensors.empty()) return absl::OkStatus();
  return absl::NotFoundError(fmt::format(
      fmt::runtime(is_recorded
                       ? "none of the selected tensors of {} is trainable"
                       : "the files of {} do not record what is trainable; choose with --match"),
      prefix()));
}

void Input::ReportProblems(Console& console) const {
  for (const absl::Status& problem : model->description().problems)
    console.Report(MessageOf(problem));
  const auto problems = checkpoint->problems();
  for (const absl::Status& problem : problems.first(std::min(problems.size(), kMostListed))) {
    console.Report(MessageOf(problem));
  }
  if (problems.size() > kMostListed) {
    console.Report(fmt::format("and {} more such problems", problems.size() - kMostListed));
  }
}

absl::StatusOr<Input> OpenInput(const std::string& path, Console& console) {
  CKPT_ASSIGN_OR_RETURN(const Location location, Locate(path));
  if (!location.chosen) {
    return absl::InvalidArgumentError(
        fmt::format("{} holds several checkpoints; name one of {}", path, ListChoices(location)));
  }
  const Save& save = location.saves[*location.chosen];
  if (!location.note.empty()) {
    console.Report(fmt::format("{}; using {}", location.note, location.NameOf(save)));
  } else if (location.is_ambiguous) {
    console.Report(fmt::format("{} holds several checkpoints ({}); using {}", path,
                               ListChoices(location), location.NameOf(save)));
  }
  CKPT_ASSIGN_OR_RETURN(const auto model, Model::Open(save));
  if (!save.address.is_remote()) console.KeepUntilExit(model);
  return Input{model, &model->stored()};
}

absl::Status CheckFolderOfSummaries(const Address& folder) {
  return folder.empty() ? absl::OkStatus() : ListFolder(folder).status();
}

}  // namespace ckptscope::cli
