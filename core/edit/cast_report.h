#pragma once

#include "core/edit/revision.h"

namespace ckptscope {

// What a cast costs one variable.
struct CastLoss {
  std::string name;
  int64_t overflows = 0;   // Finite values that the dtype cannot hold. They refuse the save.
  int64_t underflows = 0;  // Those that become zero.
  double largest_error = 0;
};

// For each variable that a cast step changes, the worst first. It reads them all.
absl::StatusOr<std::vector<CastLoss>> ReportCast(const Revision& base, const Step& step,
                                                 const Work& work);

// Fails if anything overflows.
absl::Status CheckNoOverflow(std::span<const CastLoss> losses, const Step& step);
// "The largest error is 0.00012, in head/kernel. 3 values become zero."
std::string SummaryOf(std::span<const CastLoss> losses);

}  // namespace ckptscope
