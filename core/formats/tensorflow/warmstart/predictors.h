#pragma once

#include "core/warmstart/plan/prediction.h"

namespace ckptscope {

// The parts of Predict.

// The inputs and the result that all the parts share.
struct Forecast {
  const Settings& settings;
  const Side& source;
  const Side& target;
  Prediction result;

  // Returns the source item that `item` loads from. If the source lacks the key, records an error
  // at `stage` and returns null.
  const Item* FindOrigin(size_t item, Problem::Stage stage);
  // Records any mismatch with the source. A shape mismatch is an error at `shape_stage`, or a
  // warning if that is nullopt. A dtype mismatch is an error when the values are read.
  void CompareWithOrigin(size_t item, std::optional<Problem::Stage> shape_stage);
};

void PredictAssignmentMap(Forecast& forecast);
void PredictVocabulary(Forecast& forecast, size_t item, const VocabInfo& info);

// Predicts what TensorFlow would do. Fails only when cancelled.
absl::StatusOr<Prediction> Predict(const Settings& settings, const Side& source, const Side& target,
                                   const Work& work = {});

}  // namespace ckptscope
