#pragma once

#include "core/warmstart/plan/prediction.h"

namespace ckptscope {

// The parts of Predict.

// What each part works on.
struct Forecast {
  const Settings& settings;
  const Side& source;
  const Side& target;
  Prediction result;

  // Says so, at `stage`, if the source lacks the item's key. Returns what it has.
  const Item* FindOrigin(size_t item, Problem::Stage stage);
  // Says so if they differ: shapes at `shape_stage`, or never; dtypes when the values are read.
  void CompareWithOrigin(size_t item, std::optional<Problem::Stage> shape_stage);
};

void PredictAssignmentMap(Forecast& forecast);
void PredictVocabulary(Forecast& forecast, size_t item, const VocabInfo& info);

// What TensorFlow would do. Fails only when cancelled.
absl::StatusOr<Prediction> Predict(const Settings& settings, const Side& source, const Side& target,
                                   const Work& work = {});

}  // namespace ckptscope
