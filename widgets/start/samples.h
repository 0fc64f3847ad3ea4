#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include <QString>

#include "widgets/common/page.h"

namespace ckptscope::ui {

// An example task that uses the checkpoints bundled with the program.
struct Sample {
  QString title;
  QString description;
  QString nextSteps;
  std::filesystem::path path;
  PageId page = PageId::Browse;
  std::filesystem::path second;  // B, or the target of a warm start.
  std::string selected;
  QString tab;
};

// Returns the samples that are installed next to the program.
std::vector<Sample> bundledSamples();

}  // namespace ckptscope::ui
