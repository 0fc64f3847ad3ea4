#include "core/model/keyed_tables.h"

#include <array>

namespace ckptscope {

const char* KeyedTable::LayoutTitle() const {
  constexpr std::array kTitles = {"DeepRec table", "Recommenders-Addons table", "lookup table",
                                  "dense lookup table, with its empty buckets"};
  return kTitles.at(static_cast<size_t>(layout));
}

}  // namespace ckptscope
