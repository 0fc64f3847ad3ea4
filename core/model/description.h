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

// Adam's settings, where the files record them.
struct RecordedAdam {
  double beta1 = 0.9;
  double beta2 = 0.999;
  double epsilon = 1e-8;
  bool adds_epsilon_last = false;
  std::optional<TensorId> counter;  // Of the steps, if a tensor holds it.
  double steps = 0;
};

// What a format says about the tensors of one save. Model builds variables from it, and guesses
// nothing.
struct Description {
  std::vector<Meaning> meanings;  // One for each tensor.
  std::vector<KeyedTable> tables;
  std::vector<TensorGroup> groups;
  // What every element of a tensor held before training, where the files say so.
  std::map<TensorId, double> initial_values;
  std::map<TensorId, RecordedAdam> adam_by_slot;  // For each m.
  // The scopes that hold an optimizer and nothing else. Empty where keys do not show that.
  std::vector<std::string> optimizer_scopes;
  // For a weight, the keys of the values and scopes with which optimizers refer to it.
  std::map<TensorId, std::vector<std::string>> mentions;
  std::optional<TensorId> global_step;
  std::optional<int64_t> recorded_step;  // From a file beside the tensors.
  // Keys give a variable's position among the program's objects, rather than its name.
  bool has_positional_keys = false;
  std::optional<Package> package;
  // A name may lack scopes at its front that the same weight has in another file.
  bool has_partial_names = false;
  // For a checkpoint whose tensors have no checksums.
  std::string_view note_on_checksums =
      "This checkpoint has no checksums, so damaged values may go unnoticed.";
  std::vector<std::string> remarks;  // Sentences for the summary.
  std::vector<DetailTable> details;
  // Files that describe the tensors but cannot be read. The values are not affected.
  std::vector<absl::Status> problems;
  std::vector<absl::Status> config_problems;  // The same for a model's config.json and the like.
  std::shared_ptr<const FormatData> data;
};

}  // namespace ckptscope
