#include "core/formats/tensorflow/warmstart/forms.h"

#include <algorithm>

#include <fmt/format.h>

#include "core/base/text.h"
#include "core/formats/tensorflow/files/saves.h"

namespace ckptscope {

std::string TensorFlowPathOf(const Side& source) {
  const Save& save = source.model().save();
  if (save.address.is_remote()) return WithShardPattern(save, save.address.text());
  return WithShardPattern(save, save.address.Absolute().path().lexically_normal());
}

std::pair<std::string, std::string> AddCompanions(const VocabularyPtr& vocabulary,
                                                  const std::string& stem, Draft& draft) {
  const auto at = static_cast<size_t>(
      std::ranges::find(draft.companions, vocabulary, &Draft::Companion::vocabulary) -
      draft.companions.begin());
  if (at == draft.companions.size()) {
    const std::string number = at == 0 ? "" : fmt::format("_{}", (at / 2) + 1);
    draft.companions.push_back({fmt::format("{}.old_vocab{}.txt", stem, number), vocabulary, true});
    draft.companions.push_back(
        {fmt::format("{}.new_vocab{}.txt", stem, number), vocabulary, false});
  }
  return {draft.companions[at].name, draft.companions[at + 1].name};
}

std::string ObstacleInSource(const Mapping& mapping) {
  for (const size_t item : mapping.LoadedItems()) {
    const Load& load = mapping.loads[item];
    const std::string name = Quoted(mapping.target()[item].path);
    if (!mapping.SourceOf(item).is_of_tensorflow())
      return fmt::format("reads only TensorFlow checkpoints, and the source is a {} checkpoint",
                         mapping.SourceOf(item).model().format().title);
    if (load.conversion) return "cannot change the layout of " + name;
    if (load.vocabulary &&
        (load.vocabulary->old_tokens.HasByte('\n') || load.vocabulary->new_tokens.HasByte('\n')))
      return fmt::format("cannot remap {}, since a token holds a line break", name);
    if (load.FillsWithMean()) return fmt::format("cannot fill {} with a mean", name);
  }
  return {};
}

}  // namespace ckptscope
