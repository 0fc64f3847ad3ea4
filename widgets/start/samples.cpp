#include "widgets/start/samples.h"

#include <QCoreApplication>
#include <QDir>

#include "widgets/common/text.h"
#include "widgets/jobs/string_literals.h"

namespace ckptscope::ui {

std::vector<Sample> bundledSamples() {
  const auto tr = [](const char* text) { return QCoreApplication::translate("samples", text); };
  const QDir folder(QCoreApplication::applicationDirPath() + u"/../share/ckptscope/samples"_s);
  if (!folder.exists()) return {};
  const std::filesystem::path home = toPath(folder.canonicalPath());
  return {
      {.title = tr("See what is wrong with a model"),
       .description = tr("A small transformer with three faults in its training"),
       .nextSteps = tr("Click a marked cell of the layer map to see the evidence. History shows "
                       "when the largest fault began."),
       .path = home / "transformer"},
      {.title = tr("Shrink a checkpoint"),
       .description = tr("A recommender whose checkpoint is 3× the model's size"),
       .nextSteps = tr("Adam's slots take two thirds of this checkpoint. Choose Edit ▸ Optimizer ▸ "
                       "Strip the Optimizer, and then File ▸ Save As."),
       .path = home / "recommender/run_a"},
      {.title = tr("Find where a run diverged"),
       .description = tr("A run that went wrong one save before its first NaN"),
       .nextSteps = tr("The heading names the first bad save and layer. Move the slider to see "
                       "what each save changed."),
       .path = home / "recommender/run_bad",
       .page = PageId::History},
      {.title = tr("Warm start a changed model"),
       .description = tr("The transformer, renamed and with a new head"),
       .nextSteps = tr("Accept the suggested rename and leave the new head fresh. Then copy the "
                       "code from the Export tab."),
       .path = home / "transformer/model.ckpt-200",
       .page = PageId::WarmStart,
       .second = home / "new_task"},
      {.title = tr("See which embeddings moved"),
       .description = tr("Two runs of the recommender, trained on different purchases"),
       .nextSteps = tr("Move the slider from A to B. Click a name in the legend, or draw around "
                       "rows with the lasso, to select them."),
       .path = home / "recommender/run_a",
       .page = PageId::Compare,
       .second = home / "recommender/run_b",
       .selected = "items/embedding",
       .tab = tr("Rows")},
      {.title = tr("Export a SavedModel's weights"),
       .description = tr("A small Keras residual network"),
       .nextSteps = tr("Change “All roles” to “Trainable”, and choose File ▸ Export All Shown."),
       .path = home / "convnet"},
  };
}

}  // namespace ckptscope::ui
