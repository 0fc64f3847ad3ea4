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

bool IsPyTorch(std::string_view name, std::string_view head) {
  constexpr std::string_view kLegacyMagic = "\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19";
  const bool has_suffix = name.ends_with(".pt") || name.ends_with(".pth") || name.ends_with(".bin");
  const bool is_tar = head.size() > 262 && head.substr(257, 5) == "ustar" &&
                      (has_suffix || Contains(head, "sys_info"));
  return (IsZip(head) && (Contains(head, "/data.pkl") || Contains(head, "/data/0") ||
                          Contains(head, "/.data/") || Contains(head, "/code/"))) ||
         (IsPickle(head) &&
          (Contains(head, kLegacyMagic) || Contains(head, "torch.distributed"))) ||
         is_tar || name.ends_with(".bin.index.json");
}

bool IsKeras(std::string_view name, std::string_view head) {
  return (IsZip(head) && (name.ends_with(".keras") || Contains(head, "metadata.json"))) ||
         name.ends_with(".weights.json");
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
      {.title = "PyTorch", .recognizes = IsPyTorch},
      {.title = "Keras", .recognizes = IsKeras},
      {.title = "Keras HDF5",
       .recognizes = [](Text /*name*/,
                        Text head) { return head.starts_with("\x89HDF\r\n\x1a\n"); }},
      {.title = "GGUF",
       .recognizes = [](Text /*name*/, Text head) { return head.starts_with("GGUF"); }},
      {.title = "TensorFlow Lite",
       .recognizes = [](Text /*name*/,
                        Text head) { return head.size() > 8 && head.substr(4, 4) == "TFL3"; }},
      {.title = "frozen TensorFlow graph",
       .recognizes =
           [](Text name, Text head) {
             return head.starts_with('\n') && IsBinaryNamed(name, head, ".pb");
           }},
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
