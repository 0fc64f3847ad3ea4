#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include <absl/functional/function_ref.h>

#include "core/storage/address.h"

namespace ckptscope {

struct Format;

// One checkpoint in a storage, found but not yet opened.
struct Save {
  const Format* format = nullptr;
  // Scripts see it as "prefix". Locate finds the save again from it.
  Address address;
  // The files that list its tensors, present or not. There is at least one.
  std::vector<Address> indexes;
  // Every file that the save reads, the indexes included.
  std::vector<Address> files;
  // The file that tells a run which save is the latest, if the format has one.
  Address state_file;
  // Folders with rows of its keyed tables that are not read.
  std::vector<Address> outside_rows;
  // The saves of one run have the same series. The number is often, but not always, the step.
  std::string series;
  std::optional<uint64_t> number;
  // False for a graph alone, which gives only names and shapes.
  bool has_values = true;

  // Sets the series and the number from the digits that end `text`.
  void NumberBy(std::string_view text);

  // A save stays the same save while its other files come and go.
  bool operator==(const Save& other) const {
    return format == other.format && address == other.address && indexes == other.indexes;
  }
};

// For files that a training loop names by a pattern of the user's, such as "weights.05-0.66.h5".
// Files whose names agree but for numbers, "nan" and "inf" are one series. They are numbered by the
// first whole number that differs between the names.
void NumberByPattern(std::span<Save> saves);

// By series, and then by number.
void SortSaves(std::vector<Save>& saves);

// Says that the outside rows are not `treated`, such as "compared". None if the save has no such
// rows.
std::optional<std::string> NoteOnOutsideRows(const Save& save, std::string_view treated);

// Keeps the files for which `looks_right` holds. A look inside a remote file costs requests, so
// there one file stands for all whose names differ from its own only in numbers.
void KeepByContent(std::vector<Address>& files,
                   absl::FunctionRef<bool(const Address&)> looks_right);

}  // namespace ckptscope
