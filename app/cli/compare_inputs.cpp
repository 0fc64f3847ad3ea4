#include "app/cli/compare_inputs.h"

#include "app/cli/open_input.h"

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
       PairOption(pair, "key"),
       JsonOption(json)});
  return others;
}

absl::StatusOr<Comparison> OpenComparison(const CompareOptions& options, Console& console) {
  Pairing pairing;
  CKPT_ASSIGN_OR_RETURN(pairing.by,
                        PairByNamed(options.pair.value_or(options.by_name ? "auto" : "key")));
  for (const std::string& text : options.renames) {
    CKPT_ASSIGN_OR_RETURN(pairing.renames.emplace_back(), ParseRename(text));
  }
  CKPT_ASSIGN_OR_RETURN(InventoryPtr a, OpenInventory(options.a, console));
  CKPT_ASSIGN_OR_RETURN(InventoryPtr b, OpenInventory(options.b, console));
  CKPT_ASSIGN_OR_RETURN(Comparison comparison, Comparison::Of(std::move(a), std::move(b), pairing));
  for (const std::string& caveat : comparison.caveats()) console.Report("note: " + caveat);
  return comparison;
}

}  // namespace ckptscope::cli
