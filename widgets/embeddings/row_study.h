#pragma once

#include "core/embeddings/drift_explanation.h"
#include "widgets/session/label_store.h"

namespace ckptscope::ui {

// A table of rows with their labels, and what explains their drift.
struct RowStudy {
  RowTablePtr table;
  std::array<LoadedLabels, 2> labels;
  DriftExplanation explanation;  // For a pair.
  bool joinsOtherLabels = false;

  // This reads files, so call it from a job.
  static absl::StatusOr<RowStudy> of(const RowSetPtr& set, const LabelLoader& loader,
                                     const Work& work);

  // The columns that the views start with. Each may be null.
  const RowColumn* mainFigure() const;
  const RowColumn* mainGroups() const;
  // What to plot the main figure against.
  const RowColumn* mainCause() const;
};

}  // namespace ckptscope::ui
