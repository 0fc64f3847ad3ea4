
#include <fmt/format.h>

#include "app/cli/command.h"
#include "app/cli/progress_line.h"
#include "app/cli/row_inputs.h"
#include "core/base/json_writer.h"
#include "core/base/status.h"
#include "core/base/text.h"
#include "core/embeddings/row_files.h"

namespace ckptscope::cli {
namespace {

struct MapArguments {
  std::string path;
  std::string variable;
  std::string output;
  std::optional<std::string> method;
  int seed = 0;
  bool json = false;
};

Outcome RunMap(const MapArguments& options, Console& console) {
  const std::string method = options.method.value_or("umap");
  if (method != "umap" && method != "pca")
    return absl::InvalidArgumentError("--method takes umap or pca, and not " + Quoted(method));
  CKPT_ASSIGN_OR_RETURN(const Input input, OpenInput(options.path, console));
  CKPT_ASSIGN_OR_RETURN(const VariableId variable, FindRows(input, options.variable));
  const RowSet set = RowSet::Of(input.model, variable);
  CKPT_RETURN_IF_ERROR(CheckMapPath(set, options.output));
  CKPT_RETURN_IF_ERROR(VerifyVariable(*input.model, variable, {}));
  const MapOptions how{.method = method == "pca" ? MapMethod::kPca : MapMethod::kUmap,
                       .seed = static_cast<uint64_t>(options.seed)};
  CKPT_ASSIGN_OR_RETURN(const RowMap map,
                        MapRows(set, how, ProgressLine(console, "Mapping").work()));
  CKPT_RETURN_IF_ERROR(WriteMap(set, map, options.output));
  if (options.json) {
    JsonWriter json(console.sink());
    json.BeginObject().Key("file").String(options.output).Key("rows").Integer(set.size());
    json.Key("non_finite")
        .Integer(map.unplaced_rows)
        .Key("zeros")
        .Integer(map.zero_rows)
        .EndObject();
    return Exit::kDone;
  }
  console.Print(fmt::format("Wrote the places of {} to {}.\n", Counted(set.size(), "row"),
                            Printable(options.output)));
  if (map.unplaced_rows > 0)
    console.Print(
        fmt::format("Not finite, and so NaN on the map: {}.\n", Counted(map.unplaced_rows, "row")));
  if (map.zero_rows > 0)
    console.Print(fmt::format("Zero, and so placed together in a corner: {}.\n",
                              Counted(map.zero_rows, "row")));
  return Exit::kDone;
}

}  // namespace

Command MapCommand() {
  const auto options = std::make_shared<MapArguments>();
  return {
      .name = "map",
      .summary = "Place every row of a table or matrix in two dimensions",
      .details = R"(Writes x and y for each row, in stored order. A row that is not finite gets NaN.
UMAP measures distance by cosine, and gives the same map for the same seed.

Examples:
  ckpt map runs/base items/embedding -o map.npy
  ckpt map runs/base items/embedding --method pca -o map.csv)",
      .options = {PathOption(options->path),
                  {"VARIABLE", "", "A table's name, or a matrix's key or name", &options->variable},
                  {"-o,--output", "FILE", "An .npy, .npz, .safetensors or .csv file",
                   &options->output},
                  {"--method", "HOW", "umap or pca (umap)", &options->method},
                  {"--seed", "N", "For UMAP's random choices (0)", &options->seed},
                  JsonOption(options->json)},
      .run = [options](Console& console) { return RunMap(*options, console); }};
}

}  // namespace ckptscope::cli
