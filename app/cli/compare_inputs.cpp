#include "app/cli/compare_inputs.h"

#include <algorithm>

#include "app/cli/open_input.h"
#include "app/cli/progress_line.h"
#include "core/base/text.h"
#include "core/model/locate.h"
#include "core/summaries/summaries.h"

namespace ckptscope::cli {
namespace {

absl::StatusOr<InventoryPtr> OpenInventory(const std::string& path, Console& console) {
  CKPT_ASSIGN_OR_RETURN(const Input input, OpenInput(path, console));
  input.ReportProblems(console);
  auto inventory = std::make_shared<const Inventory>(input.model, Inventory::Coverage::kEveryKey);
  CKPT_RETURN_IF_ERROR(inventory->CheckHasValues());
  return inventory;
}

}  // namespace

std::vector<Option> CompareOptions::Declare(std::vector<Option> others) {
  others.insert(
      others.begin(),
      {{"A", "", "A checkpoint: its prefix, any of its files, a run folder or a SavedModel", &a},
       {"B", "", "The checkpoint to compare with A", &b}});
  others.insert(
      others.end(),
      {{"--rename", "A_SCOPE=B_SCOPE", "A scope or variable that has another name in B", &renames},
       {"--by-name", "", "The same as --pair auto, as for TF1 against TF2", &by_name},
       {"--auto", "", "Also pair TensorFlow's and PyTorch's names, and transpose kernels",
        &translates},
       PairOption(pair, "key"),
       JsonOption(json)});
  return others;
}

absl::StatusOr<Comparison> OpenComparison(const CompareOptions& options, Console& console) {
  Pairing pairing{.translation = options.translates ? Translation::kAlways : Translation::kNever};
  CKPT_ASSIGN_OR_RETURN(pairing.by,
                        PairByNamed(options.pair.value_or(options.PairsByName() ? "auto" : "key")));
  for (const std::string& text : options.renames) {
    CKPT_ASSIGN_OR_RETURN(pairing.renames.emplace_back(), ParseRename(text));
  }
  CKPT_ASSIGN_OR_RETURN(InventoryPtr a, OpenInventory(options.a, console));
  CKPT_ASSIGN_OR_RETURN(InventoryPtr b, OpenInventory(options.b, console));
  CKPT_ASSIGN_OR_RETURN(Comparison comparison, Comparison::Of(std::move(a), std::move(b), pairing));
  for (const std::string& caveat : comparison.caveats()) console.Report("note: " + caveat);
  const auto is_paired = [](const ItemPair& pair) { return pair.a && pair.b; };
  if (pairing.by == PairBy::kKey && !options.translates &&
      std::ranges::none_of(comparison.pairs(), is_paired))
    console.Report("note: no key is in both; try --auto, which pairs by name, or --rename");
  return comparison;
}

absl::StatusOr<size_t> FindItem(const Inventory& items, const std::string& name) {
  if (const std::optional<size_t> item = items.FindKey(name)) return *item;
  if (const std::optional<size_t> item = items.FindPath(name)) return *item;
  CKPT_ASSIGN_OR_RETURN(const TensorId tensor,
                        (Input{items.shared_model(), &items.model().stored()}.Find(name)));
  return std::ranges::find(items.items(), items.model().VariableOf(tensor), &Item::variable) -
         items.items().begin();
}

absl::StatusOr<std::vector<Save>> FindRun(const std::string& path, Console& console) {
  CKPT_ASSIGN_OR_RETURN(Location location, Locate(path));
  if (const Save& first = location.saves.front();
      !first.has_values && !first.format->holds_summaries)
    return absl::InvalidArgumentError(path + " holds a graph, but no saves");
  const std::vector<Address> runs = location.LatestOfEachRun();
  const std::string series = location.saves[location.chosen.value_or(0)].series;
  if (std::erase_if(location.saves, [&](const Save& save) { return save.series != series; }) > 0) {
    if (!location.chosen) {
      const auto name_at = [&](size_t i) { return Printable(runs[i].text()); };
      return absl::InvalidArgumentError(path + " holds several runs; name a save of one, such as " +
                                        ListNames(runs.size(), name_at));
    }
    console.Report("the folder holds several runs; following " + series);
  }
  std::ranges::stable_sort(location.saves, {}, &Save::number);
  return std::move(location.saves);
}

absl::StatusOr<History> ReadRun(const std::string& path, Console& console,
                                const Address& summaries) {
  CKPT_ASSIGN_OR_RETURN(const std::vector<Save> saves, FindRun(path, console));
  CKPT_RETURN_IF_ERROR(CheckFolderOfSummaries(summaries));
  const SnapshotSource source = SourceOfSnapshots({summaries}, saves);
  History history;
  do {
    CKPT_ASSIGN_OR_RETURN(history, Advance(history, saves, ProgressLine(console, "Reading").work(),
                                           {std::chrono::milliseconds(500)}, source));
  } while (history.waiting > 0);

  return history;
}

}  // namespace ckptscope::cli
