#include "core/formats/tensorflow/format.h"

#include <array>

#include "core/formats/tensorflow/checks.h"
#include "core/formats/tensorflow/edit/rules.h"
#include "core/formats/tensorflow/files/locate.h"
#include "core/formats/tensorflow/files/saves.h"
#include "core/formats/tensorflow/meaning/describe.h"
#include "core/formats/tensorflow/meaning/fetch_snippet.h"
#include "core/formats/tensorflow/meaning/keys.h"
#include "core/formats/tensorflow/meaning/object_meanings.h"
#include "core/formats/tensorflow/saving/writer.h"
#include "core/formats/tensorflow/warmstart/rules.h"

namespace ckptscope {

const Format& TensorFlowFormat() {
  static constexpr auto kPatterns = std::to_array<std::string_view>(
      {"*.index", "checkpoint", "*-[0-9]*-of-[0-9][0-9][0-9][0-9][0-9]", "*.meta", "saved_model.pb",
       "saved_model.pbtxt", "graph.pbtxt", "*.ckpt", "*.ckpt-*[0-9]"});
  static const Format kFormat{.title = "TensorFlow",
                              .file_patterns = kPatterns,
                              .find = FindTensorFlow,
                              .saves_among = TensorFlowSavesAmong,
                              .likely_files = LikelyTensorFlowFiles,
                              .open = OpenTensorFlowSave,
                              .describe = DescribeTensorFlow,
                              .key_suffix = kValueSuffix,
                              .other_paths = OtherPathsOf,
                              .fetch_code = JavaSnippet,
                              .check = CheckTensorFlowFiles,
                              .exports_plain_dtypes = true,
                              .writer = &kTensorFlowWriter,
                              .edit_rules = TensorFlowEditRules,
                              .warm_start = &kTensorFlowWarmStart};
  return kFormat;
}

}  // namespace ckptscope
