#include "core/formats/tensorflow/meaning/fetch_snippet.h"

#include <fmt/format.h>

#include "core/base/text.h"
#include "core/formats/tensorflow/meaning/describe.h"

namespace ckptscope {
namespace {

const char* JavaTensorType(DType dtype) {
  switch (dtype) {
    case DType::kFloat32:
      return "TFloat32";
    case DType::kFloat64:
      return "TFloat64";
    case DType::kInt32:
      return "TInt32";
    case DType::kInt64:
      return "TInt64";
    default:
      return "Tensor";
  }
}

}  // namespace

std::string JavaQuoted(std::string_view text) {
  std::string quoted = "\"";
  for (const char32_t code : CodePointsOf(text)) {
    // Java expands \u escapes before it parses quotes, so escaping ASCII that way could end the
    // literal.
    if (code == '"' || code == '\\') {
      quoted += {'\\', static_cast<char>(code)};
    } else if (code >= ' ' && code < 0x7F) {
      quoted += static_cast<char>(code);
    } else if (code < 0x100) {
      quoted += fmt::format("\\{:03o}", uint32_t{code});
    } else if (code < 0x10000) {
      quoted += fmt::format("\\u{:04x}", uint32_t{code});
    } else {
      quoted += fmt::format("\\u{:04x}\\u{:04x}", 0xD7C0 + (code >> 10), 0xDC00 + (code & 0x3FF));
    }
  }
  return quoted + '"';
}

std::string JavaSnippet(const Model& model, VariableId variable) {
  const std::string fetch = model.FetchOf(variable);
  const std::optional<Graph>& graph = GraphOf(model);
  if (fetch.empty() || !graph || !graph->is_saved_model) return "";
  std::string arguments =
      JavaQuoted(!graph->path.parent().empty() ? graph->path.parent().text() : ".");
  for (const std::string& tag : graph->tags) arguments += ", " + JavaQuoted(tag);
  const TensorInfo& tensor = model.stored().tensor(model.variable(variable).tensors.front());
  return fmt::format(
      "try (SavedModelBundle model = SavedModelBundle.load({0});\n"
      "     {1} value = ({1}) model.session().runner()\n"
      "         .fetch({2}).run().get(0)) {{\n"
      "  System.out.println(value.shape());  // {3}\n"
      "}}\n",
      arguments, JavaTensorType(tensor.dtype), JavaQuoted(fetch), FormatShape(tensor.shape));
}

}  // namespace ckptscope
