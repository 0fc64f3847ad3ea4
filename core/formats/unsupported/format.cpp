#include "core/formats/unsupported/format.h"

#include <algorithm>
#include <array>

namespace ckptscope {
namespace {

bool Contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

bool IsZip(std::string_view head) { return head.starts_with("PK\x03\x04"); }

// Protocols 2 to 5 start with their number.
bool IsPickle(std::string_view head) {
  return head.size() > 2 && head[0] == '\x80' && head[1] >= 2 && head[1] <= 5;
}

bool IsTorchTar(std::string_view name, std::string_view head) {
  const bool has_suffix = name.ends_with(".pt") || name.ends_with(".pth") || name.ends_with(".bin");
  return head.size() > 262 && head.substr(257, 5) == "ustar" &&
         (has_suffix || Contains(head, "sys_info"));
}

// These have no magic number, but a protobuf or msgpack file is never text.
bool IsBinaryNamed(std::string_view name, std::string_view head, std::string_view suffix) {
  return name.ends_with(suffix) &&
         std::ranges::any_of(head, [](char byte) { return byte >= 0 && byte < '\t'; });
}

}  // namespace

std::span<const Format> UnsupportedFormats() {
  using Text = std::string_view;
  static const auto kFormats = std::to_array<Format>({
      {.title = "PyTorch tar of 2016", .recognizes = IsTorchTar},
      {.title = "TensorFlow Lite",
       .recognizes = [](Text /*name*/,
                        Text head) { return head.size() > 8 && head.substr(4, 4) == "TFL3"; }},
      {.title = "ONNX",
       .recognizes = [](Text name, Text head) { return IsBinaryNamed(name, head, ".onnx"); }},
      {.title = "Flax msgpack",
       .recognizes = [](Text name, Text head) { return IsBinaryNamed(name, head, ".msgpack"); }},
      {.title = "Orbax",
       .recognizes =
           [](Text name, Text /*head*/) {
             return name == "manifest.ocdbt" || name == "_CHECKPOINT_METADATA";
           }},
      {.title = "Python pickle",
       .recognizes = [](Text /*name*/, Text head) { return IsPickle(head); }},
      {.title = "zip", .recognizes = [](Text /*name*/, Text head) { return IsZip(head); }},
      {.title = "gzip",
       .recognizes = [](Text /*name*/, Text head) { return head.starts_with("\x1f\x8b\x08"); }},
  });
  return kFormats;
}

}  // namespace ckptscope
