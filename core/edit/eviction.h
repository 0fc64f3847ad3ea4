#pragma once

#include "core/analysis/plots/histogram.h"
#include "core/edit/revision.h"

namespace ckptscope {

// DeepRec's rules for evicting rows, plus a rule that evicts by frequency.

// Whether `variable` is the global step, and some keyed table has versions that refer to it.
bool VersionsDependOn(const Model& model, VariableId variable);

bool IsEviction(Step::Action action);
// Returns why `action` cannot evict rows from the table, or "" if it can.
std::string ObstacleToEviction(const Model& model, const KeyedTable& table, Step::Action action);

// For each row: its age in steps, half the sum of its squares, or its frequency.
absl::StatusOr<std::vector<double>> MeasureRows(const Model& model, VariableId table,
                                                Step::Action action, const Work& work);
bool IsEvicted(Step::Action action, double measure, double threshold);

// Predicts how much any threshold would keep of the tables that an eviction step selects.
class EvictionOutlook {
 public:
  struct Kept {
    int64_t rows = 0;
    int64_t bytes = 0;  // Includes the rows' slots, ids, versions and frequencies.
  };

  static absl::StatusOr<EvictionOutlook> Of(const Revision& base, const Step& step,
                                            const Work& work);

  const Histogram& histogram() const { return histogram_; }
  Kept all() const;
  Kept KeptAt(double threshold) const;
  // Returns a round threshold that evicts about this fraction of the rows.
  double ThresholdEvicting(double share) const;

 private:
  struct Table {
    std::vector<double> measures;  // Sorted. NaN, which no rule evicts, counts as infinite.
    double bytes_per_row = 0;
  };

  Step::Action action_ = Step::Action::kEvictSteps;
  std::vector<Table> tables_;
  Histogram histogram_;
};

}  // namespace ckptscope
