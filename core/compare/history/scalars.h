#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "core/base/status.h"
#include "core/base/work.h"
#include "core/model/save.h"
#include "core/storage/file.h"

namespace ckptscope {

// One logged number over a run, such as the loss. A long series is thinned, keeping its peaks.
class ScalarSeries {
 public:
  struct Point {
    int64_t step = 0;
    double value = 0;
  };

  // A step that goes back means that the run was resumed, so the later points are dropped.
  void Add(Point point);
  const std::vector<Point>& points() const { return points_; }

 private:
  std::vector<Point> points_;
  int64_t stride_ = 1;  // How many added points each kept point stands for.
  int64_t in_last_ = 0;
};

// The scalars in a run's TensorBoard event files, or else in its trainer_state.json or CSV logs.
class RunScalars {
 public:
  // Reads what has been written since the last call. The files are in the run's folder, or up to
  // two levels below it. A half-written last record is left for the next call.
  void Update(std::span<const Save> saves, const Work& work = {});

  // By tag. Tags from a folder below the run's start with its path, as in "eval/loss".
  const std::map<std::string, ScalarSeries>& series() const { return series_; }
  // The tag to show first: a loss, if there is one. Empty without any series.
  std::string MainTag() const;
  // The first file or folder that could not be read in the last call.
  const absl::Status& problem() const { return problem_; }

 private:
  absl::Status ReadFile(const Address& address, const std::string& prefix, const Work& work);
  void ReadTextLogs(std::vector<Address> logs, const Save& latest, const Work& work);

  std::map<std::string, ScalarSeries> series_;
  std::map<Address, int64_t> bytes_read_;
  std::string version_of_text_logs_;
  absl::Status problem_;
};

}  // namespace ckptscope
