# No Qt here. Each folder is one library, and includes only those listed before it.
# tests/structure/check_includes.py reads the order from this file.

ckptscope_folder(base base
  PUBLIC absl::status absl::statusor absl::strings absl::flat_hash_map absl::flat_hash_set
         absl::inlined_vector absl::function_ref fmt::fmt PkgConfig::RapidJSON Threads::Threads
  PRIVATE ICU::uc OpenSSL::Crypto PkgConfig::Isal PkgConfig::Pcre2)
target_precompile_headers(ckptscope_base PRIVATE
  <algorithm> <filesystem> <functional> <map> <memory> <mutex> <optional> <span> <stop_token>
  <string> <vector> <absl/container/flat_hash_map.h> <absl/container/inlined_vector.h>
  <absl/functional/function_ref.h> <absl/status/statusor.h> <fmt/format.h>)

if(CKPTSCOPE_PORTABLE)
  set_source_files_properties(base/platform.cpp PROPERTIES COMPILE_DEFINITIONS CKPTSCOPE_PORTABLE)
endif()

macro(core_folder name)
  ckptscope_folder(${name} ${name} ${ARGN} REUSE_PCH base)
endmacro()

core_folder(storage PUBLIC ckptscope_base
  PRIVATE ckptscope_proto PkgConfig::Isal CURL::libcurl OpenSSL::Crypto pugixml::pugixml)
core_folder(tensor PUBLIC ckptscope_storage)
core_folder(model PUBLIC ckptscope_storage ckptscope_tensor)
core_folder(labels PUBLIC ckptscope_model PRIVATE ckptscope_proto PkgConfig::Highway ${CSV_LIBRARY})
target_include_directories(ckptscope_labels SYSTEM PRIVATE ${CSV_INCLUDE_DIR})
core_folder(analysis PUBLIC ckptscope_labels PRIVATE Eigen3::Eigen PkgConfig::Highway)
core_folder(findings PUBLIC ckptscope_analysis)
core_folder(output PUBLIC ckptscope_analysis)
core_folder(compare PUBLIC ckptscope_output PRIVATE ckptscope_proto Eigen3::Eigen)
core_folder(summaries PUBLIC ckptscope_compare ckptscope_proto)
# Without optimisation a small map takes minutes. The precompiled header cannot be shared at -O1.
ckptscope_folder(embeddings embeddings PUBLIC ckptscope_compare PRIVATE Eigen3::Eigen)
target_compile_options(ckptscope_embeddings PRIVATE $<$<CONFIG:Debug>:-O1>)
target_include_directories(ckptscope_embeddings SYSTEM PRIVATE ${HNSWLIB_INCLUDE_DIR})
core_folder(report PUBLIC ckptscope_compare ckptscope_findings)
core_folder(edit PUBLIC ckptscope_findings ckptscope_output
  PRIVATE ckptscope_proto Eigen3::Eigen PkgConfig::Highway)
core_folder(warmstart PUBLIC ckptscope_edit PRIVATE ckptscope_proto)
add_subdirectory(formats)

# Highway includes these again for each instruction set.
set_source_files_properties(analysis/statistics/kernels.cpp analysis/statistics/pair_kernels.cpp
                            edit/computed/product_kernel.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
# These loop over every value of a small tensor.
set_source_files_properties(analysis/statistics/distribution.cpp analysis/statistics/kernels.cpp
                            analysis/statistics/measurement.cpp
  PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O3> SKIP_PRECOMPILE_HEADERS ON)
