#pragma once

#include <vector>

#include <QString>

namespace ckptscope::ui {

struct Sample {
  QString title;
  QString description;
  QString path;
};

// Those that are installed beside the program.
std::vector<Sample> bundledSamples();

}  // namespace ckptscope::ui
