// Predicts what init_from_checkpoint does with a map of strings.

#include <algorithm>
#include <ranges>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "core/base/text.h"
#include "core/formats/tensorflow/warmstart/predictors.h"

namespace ckptscope {
namespace {

using Stage = Problem::Stage;

class Assigner {
 public:
  explicit Assigner(Forecast& forecast) : forecast_(forecast), target_(forecast.target) {
    for (const GraphName& name : target_.graph_names()) {
      if (!name.is_in_store) continue;
      const Item& item = target_[name.item];
      // TensorFlow's own slots are stored with a slash at the end; BERT's are plain variables.
      const bool has_slash =
          item.weight && !target_.MeaningOf(name.item).optimizer.str().starts_with("BERT");
      store_[name.name.substr(0, name.name.rfind(':')) + (has_slash ? "/" : "")] = &name;
    }
  }

  void Apply(const std::string& key, const std::string& value) {
    if (const GraphName* variable = Find(value)) {
      Assign(*variable, key, /*checks_shape=*/true);
    } else if (!key.ends_with('/')) {
      Refuse(
          "map_form",
          fmt::format("{} is not a variable from get_variable, so it is read as a scope, and then "
                      "{} must end in \"/\".{}",
                      Quoted(value), Quoted(key),
                      store_.contains(value + "/") ? " A slot's name ends in \"/\" here." : ""));
    } else {
      AssignScope(key, value);
    }
  }

  // Only the last entry for a variable is ever run.
  void CheckValues() {
    for (const auto& [item, loading] : forecast_.result.selected) {
      if (loading.fails) continue;
      const GraphName& first = target_.GraphNamesOf(item).front();
      const bool is_unchecked = first.is_resource && !first.part;
      forecast_.CompareWithOrigin(item, is_unchecked ? std::nullopt : std::optional(Stage::kInit));
    }
    const auto skipped = std::ranges::count_if(
        skipped_, [&](size_t item) { return !forecast_.result.selected.contains(item); });
    if (skipped == 0) return;
    forecast_.result.warnings.push_back(
        {"skips_partitioned_slots",
         fmt::format("A scope entry silently skips the slots of partitioned variables: {} here.",
                     skipped)});
  }

 private:
  const GraphName* Find(const std::string& name) const {
    auto found = store_.find(name);
    if (found == store_.end()) found = store_.find(name + "/part_0");
    return found != store_.end() ? found->second : nullptr;
  }

  void AssignScope(const std::string& key, const std::string& value) {
    const size_t slash = value.rfind('/');
    const std::string scope = slash == std::string::npos ? "" : value.substr(0, slash);
    std::set<std::string> names;
    const std::string prefix = scope.empty() ? "" : scope + "/";
    for (const auto& [name, variable] :
         std::ranges::subrange(store_.lower_bound(prefix), store_.end())) {
      if (!name.starts_with(prefix)) break;
      names.insert(name.substr(0, name.find("/part_")));
      if (variable->part && target_[variable->item].weight) skipped_.insert(variable->item);
    }
    if (names.empty()) {
      forecast_.result.warnings.push_back(
          {"matches_nothing",
           fmt::format(
               "No variable from get_variable is in {}, so that entry silently loads nothing.",
               Quoted(value))});
    }
    for (const std::string& name : names) {
      std::string wanted =
          name.substr(std::min(name.size(), scope.size() + (value == "/" ? 0 : 1)));
      if (key != "/") wanted.insert(0, key);
      if (wanted.ends_with('/')) wanted.pop_back();
      if (const GraphName* variable = Find(name)) {
        Assign(*variable, wanted, /*checks_shape=*/false);
      } else {
        Refuse("missing", fmt::format("TensorFlow cuts names at \"/part_\", and so looks for a "
                                      "variable {} that does not exist.",
                                      Quoted(name)));
      }
    }
  }

  void Assign(const GraphName& variable, const std::string& key, bool checks_shape) {
    std::vector<Problem>& errors = forecast_.result.errors;
    // TensorFlow still fails on the earlier entry, and no change to this variable can fix that.
    for (const size_t earlier : std::exchange(errors_of_[variable.item], {})) {
      errors[earlier].item.reset();
      errors[earlier].is_mismatch = false;
    }
    const size_t first_error = errors.size();
    forecast_.result.selected[variable.item] = {.source_key = key};
    const Item* origin = forecast_.FindOrigin(variable.item, Stage::kLookup);
    if (origin != nullptr && checks_shape && !variable.part &&
        origin->shape != target_[variable.item].shape)
      forecast_.CompareWithOrigin(variable.item, Stage::kLookup);
    for (size_t i = first_error; i < errors.size(); ++i) errors_of_[variable.item].push_back(i);
  }

  void Refuse(std::string kind, std::string message) {
    forecast_.result.AddError({std::move(kind), std::move(message), Stage::kLookup});
  }

  Forecast& forecast_;
  const Side& target_;
  std::map<std::string, const GraphName*> store_;
  std::set<size_t> skipped_;
  std::map<size_t, std::vector<size_t>> errors_of_;  // By item, from its latest entry.
};

}  // namespace

void PredictAssignmentMap(Forecast& forecast) {
  Assigner assigner(forecast);
  for (const auto& [key, value] : forecast.settings.assignment_map) assigner.Apply(key, value);
  assigner.CheckValues();
  std::ranges::stable_sort(forecast.result.errors, {}, &Problem::stage);
}

}  // namespace ckptscope
