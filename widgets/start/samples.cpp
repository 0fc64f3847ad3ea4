#include "widgets/start/samples.h"

#include <QCoreApplication>
#include <QDir>

#include "widgets/common/text.h"

namespace ckptscope::ui {

std::vector<Sample> bundledSamples() {
  const auto tr = [](const char* text) { return QCoreApplication::translate("samples", text); };
  const QDir folder(QCoreApplication::applicationDirPath() + u"/../share/ckptscope/samples"_qs);
  if (!folder.exists()) return {};
  const std::filesystem::path home = toPath(folder.canonicalPath());
  return {
      {.title = tr("See what is wrong with a model"),
       .description = tr("A small transformer with three faults in its training"),
       .nextSteps = tr("Click a marked cell of the layer map to see the evidence. History shows "
                       "when the largest fault began."),
       .path = home / "transformer"},
      {.title = tr("Shrink a checkpoint"),
       .description = tr("A text classifier whose checkpoint is 3× the model's size"),
       .nextSteps = tr("Adam's slots take two thirds of this checkpoint. Choose Edit ▸ Optimizer ▸ "
                       "Strip the Optimizer, and then File ▸ Save As."),
       .path = home / "baseline"},
      {.title = tr("Find where a run diverged"),
       .description = tr("Four saves, and a NaN that spreads"),
       .nextSteps = tr("The heading names the first bad save and layer. Double-click a marked cell "
                       "to see what that save changed."),
       .path = home / "diverged",
       .page = PageId::History},
      {.title = tr("Warm start a changed model"),
       .description = tr("The classifier, renamed and with a new head"),
       .nextSteps = tr("Accept the suggested rename and leave the new head fresh. Then copy the "
                       "code from the Export tab."),
       .path = home / "baseline",
       .page = PageId::WarmStart,
       .second = home / "target"},
      {.title = tr("See which embeddings moved"),
       .description = tr("Two saves of a table that is stored by id"),
       .nextSteps = tr("The Rows tab lists the rows that moved most, with their Adam moments. "
                       "Select a row to see its neighbours."),
       .path = home / "keyed/model.ckpt-3",
       .page = PageId::Compare,
       .second = home / "keyed/model.ckpt-300",
       .selected = "encoder/embedding"},
      {.title = tr("Export a SavedModel's weights"),
       .description = tr("A small Keras LSTM"),
       .nextSteps = tr("Change “All roles” to “Trainable”, and choose File ▸ Export All Shown."),
       .path = home / "saved_model"},
  };
}

}  // namespace ckptscope::ui
