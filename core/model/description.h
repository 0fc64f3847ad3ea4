#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/model/keyed_tables.h"
#include "core/model/meaning.h"
#include "core/storage/address.h"
#include "core/tensor/checkpoint.h"

namespace ckptscope {

// Tensors that make one variable.
struct TensorGroup {
  std::vector<TensorId> tensors;
  bool are_copies = false;  // If not, they are pieces that cover different slices.
};

// Facts for the overview, such as a SavedModel's signatures or a config.json.
struct DetailTable {
  std::string title;
  std::vector<std::string> columns;
  std::vector<std::vector<std::string>> rows;
};

// A folder that wraps the tensors in a program, such as a SavedModel. An edit writes a new one.
struct Package {
  std::string_view title;
  Address folder;
};

// What a format says about the tensors of one save. Model builds variables from it, and guesses
// nothing.
struct Description {
  std::vector<Meaning> meanings;  // One for each tensor.
  std::vector<KeyedTable> tables;
  std::vector<TensorGroup> groups;
  // What every element of a tensor held before training, where the files say so.
  std::map<TensorId, double> initial_values;
  std::optional<TensorId> global_step;
  std::optional<int64_t> recorded_step;  // From a file beside the tensors.
  // Keys give a variable's position among the program's objects, rather than its name.
  bool has_positional_keys = false;
  std::optional<Package> package;
  std::string unread_optimizer_file;  // It holds the optimizer's state, in another format.
  std::vector<std::string> remarks;   // Sentences for the summary.
  std::vector<DetailTable> details;
  // Files that describe the tensors but cannot be read. The values are not affected.
  std::vector<absl::Status> problems;
  std::shared_ptr<const FormatData> data;
};

}  // namespace ckptscope
