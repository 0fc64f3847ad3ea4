#include <set>

#include <fmt/format.h>

#include "core/base/text.h"
#include "core/warmstart/notices/notice_parts.h"

namespace ckptscope {

// Notices for plans that may load the wrong variables, or leave out variables that are needed.
namespace {

Remedy SetPairBy(std::string title, PairBy by) {
  return {std::move(title), [by](Plan& plan) { plan.pair_by = by; }};
}

void AddPairingNotice(const Mapping& mapping, size_t source, std::vector<Notice>& notices) {
  const std::optional<PairingDoubt> doubt =
      FindPairingDoubt(*mapping.inputs.sources[source], mapping.target(),
                       [&](size_t item) -> std::optional<Partner> {
                         const Load& load = mapping.loads[item];
                         if (!load.is_selected || !load.origin || load.source != source)
                           return std::nullopt;
                         // The guesses of Auto-match and of links have a notice of their own.
                         if (load.IsGuessed() && mapping.plan.Guesses()) return std::nullopt;
                         return Partner{*load.origin, load.evidence, load.doubt};
                       });
  if (!doubt || mapping.plan.pair_by != PairBy::kAuto) return;
  notices.push_back(
      {"names_and_keys_disagree",
       doubt->is_serious ? Severity::kWarning : Severity::kNote,
       doubt->message,
       doubt->first_item,
       {SetPairBy("Pair by name", PairBy::kName), SetPairBy("Pair by key", PairBy::kKey)}});
}

}  // namespace

void AddSourceNotices(const Mapping& mapping, std::vector<Notice>& notices) {
  for (size_t source = 0; source < mapping.inputs.sources.size(); ++source) {
    AddPairingNotice(mapping, source, notices);
    if (auto note = NoteOnOutsideRows(mapping.inputs.sources[source]->model().save(), "loaded"))
      notices.push_back({"rows_outside_bundle", Severity::kWarning, *std::move(note)});
  }
}

void AddStatisticsNotice(const Mapping& mapping, std::vector<Notice>& notices) {
  const Side& target = mapping.target();
  const auto layer_of = [&](size_t item) {
    return std::string_view(target[item].path)
        .substr(0, target[item].path.size() - LastPart(target[item].path).size());
  };
  std::set<std::string_view> loaded_layers;
  for (size_t i = 0; i < target.size(); ++i) {
    if (target[i].role == Role::kWeight && mapping.loads[i].is_selected)
      loaded_layers.insert(layer_of(i));
  }
  std::vector<size_t> fresh;
  std::vector<Rule> ticks;
  for (size_t i = 0; i < target.size(); ++i) {
    if (target[i].role != Role::kMovingStatistic || mapping.loads[i].is_selected ||
        !loaded_layers.contains(layer_of(i)))
      continue;
    fresh.push_back(i);
    ticks.push_back({Rule::Action::kTick, target[i].path, mapping.loads[i].source});
  }
  if (fresh.empty()) return;
  const bool is_string = mapping.pasted && mapping.pasted->settings.api == Api::kWarmStart &&
                         mapping.pasted->settings.spelling != Settings::Spelling::kList;
  notices.push_back(
      {"statistics_stay_fresh",
       Severity::kWarning,
       fmt::format(
           "The moving statistics {} stay fresh, although their layers load, so predictions are "
           "off until they catch up.{}",
           ListItems(target, fresh),
           is_string ? " A string matches only trainable variables; a list matches all variables."
                     : ""),
       fresh.front(),
       {AddRules("Load them too", std::move(ticks))}});
}

}  // namespace ckptscope
