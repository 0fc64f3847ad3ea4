#pragma once

#include "core/edit/revision.h"

namespace ckptscope {

// The precision that one variable loses in a cast.
struct CastLoss {
  std::string name;
  int64_t overflows = 0;   // Finite values that the dtype cannot hold. Any overflow fails the save.
  int64_t underflows = 0;  // Non-zero values that become zero.
  double largest_error = 0;
};

// Reads every variable that a cast step changes, and returns the losses, worst first.
absl::StatusOr<std::vector<CastLoss>> ReportCast(const Revision& base, const Step& step,
                                                 const Work& work);

// Fails if anything overflows.
absl::Status CheckNoOverflow(std::span<const CastLoss> losses, const Step& step);
// "The largest error is 0.00012, in head/kernel. Rounded to zero: 3 values."
std::string SummaryOf(std::span<const CastLoss> losses);

}  // namespace ckptscope
