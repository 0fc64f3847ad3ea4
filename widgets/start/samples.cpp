#include "widgets/start/samples.h"

#include <QCoreApplication>
#include <QDir>

namespace ckptscope::ui {

std::vector<Sample> bundledSamples() {
  const auto tr = [](const char* text) { return QCoreApplication::translate("samples", text); };
  std::vector<Sample> samples = {
      {tr("A training run"), tr("A text classifier with an embedding, Adam and four saves"),
       u"baseline"_qs},
      {tr("A run that diverged"), tr("The same model; step through the saves to find the NaN"),
       u"diverged"_qs},
      {tr("An untrained model"), tr("Renamed, with a new head"), u"target"_qs},
      {tr("A SavedModel"), tr("A small Keras LSTM"), u"saved_model"_qs},
      {tr("Keyed tables"), tr("Two saves of an embedding stored by id"), u"keyed"_qs},
  };
  const QDir folder(QCoreApplication::applicationDirPath() + u"/../share/ckptscope/samples"_qs);
  std::erase_if(samples, [&](const Sample& sample) { return !folder.exists(sample.path); });
  for (Sample& sample : samples) sample.path = QDir::cleanPath(folder.filePath(sample.path));
  return samples;
}

}  // namespace ckptscope::ui
