#include "core/warmstart/shares.h"

#include "core/base/numbers.h"

namespace ckptscope {

Shares SharesOf(const Mapping& mapping) {
  Shares shares;
  for (size_t i = 0; i < mapping.loads.size(); ++i) {
    if (!mapping.target()[i].IsModelState()) continue;
    const Load& load = mapping.loads[i];
    // A loaded keyed table takes its size from the source.
    const bool is_filled_table = load.IsLoaded() && mapping.target()[i].table != nullptr;
    const int64_t count =
        ElementCount(is_filled_table ? mapping.OriginOf(i).shape : mapping.target()[i].shape);
    shares.all = SaturatingAdd(shares.all, count);
    if (load.IsLoaded()) shares.loaded = SaturatingAdd(shares.loaded, mapping.LoadedElements(i));
    if (load.conflict != Conflict::kNone)
      shares.in_conflict = SaturatingAdd(shares.in_conflict, count);
  }
  return shares;
}

}  // namespace ckptscope
