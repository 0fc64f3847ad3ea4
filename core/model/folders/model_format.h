#pragma once

#include "core/model/folders/model_config.h"
#include "core/model/folders/model_locate.h"
#include "core/model/folders/model_open.h"
#include "core/model/names/dotted_names.h"

namespace ckptscope {

// Fills in how a format with this layout finds, opens and describes its saves.
template <const ModelLayout& Layout>
Format WithModelLayout(Format format) {
  format.find = [](const Address& address, const Work& work) {
    return FindModel(Layout, address, work);
  };
  format.saves_among = [](std::span<const Entry> entries, const Work& work) {
    return ModelSavesAmong(Layout, entries, work);
  };
  format.likely_files = [](const Address& folder) {
    std::vector<Address> files;
    for (const std::string_view name : Layout.weights_names) files.push_back(folder / name);
    return files;
  };
  format.open = [](const Save& save, const Work& work) {
    return OpenModelSave(Layout, save, work);
  };
  format.describe = [](const Save& save, const Checkpoint& checkpoint,
                       const std::shared_ptr<const FormatData>&) {
    return DescribeModelSave(Layout, save, checkpoint);
  };
  format.path_of = PathOfDottedName;
  return format;
}

}  // namespace ckptscope
