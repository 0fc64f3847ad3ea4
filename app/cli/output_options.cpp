#include "app/cli/output_options.h"

#include "core/base/numbers.h"
#include "core/base/text.h"

namespace ckptscope::cli {

std::vector<Option> OutputOptions::Declare() {
  return {
      {"--force", "", "Replace an existing checkpoint at OUT, but never an input", &force},
      {"--format", "FORMAT",
       "tensorflow, keras, pytorch or safetensors; by default OUT's suffix or the input decides",
       &format},
      {"--max-shard-size", "SIZE", "Split the weights into files of at most this size, such as 2GB",
       &shard_size}};
}

absl::StatusOr<Destination> OutputOptions::DestinationAt(const std::string& path) const {
  const std::optional<int64_t> bytes = shard_size ? ParseBytes(*shard_size) : 0;
  if (!bytes)
    return absl::InvalidArgumentError(Quoted(shard_size.value_or("")) +
                                      " is not a size, such as 500MB or 2GiB");
  return Destination{
      .path = path, .may_replace = force, .format = format.value_or(""), .shard_bytes = *bytes};
}

}  // namespace ckptscope::cli
