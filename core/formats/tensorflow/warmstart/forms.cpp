#include "core/formats/tensorflow/warmstart/forms.h"

#include <algorithm>

#include <fmt/format.h>

#include "core/base/text.h"
#include "core/formats/tensorflow/files/saves.h"

namespace ckptscope {

std::string TensorFlowPathOf(const Side& source) {
  const Save& save = source.model().save();
  return WithShardPattern(save, std::filesystem::absolute(save.address.path()).lexically_normal());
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

std::string ModuleHeading(const Mapping& mapping, std::string_view usage) {
  const int64_t loaded = std::ssize(mapping.LoadedItems());
  return fmt::format(
      "\"\"\"Warm starts {}; any others stay fresh. Written by ckptscope.\n\n{}\n\"\"\"\n",
      Counted(loaded, "variable"), usage);
}

}  // namespace ckptscope
