pkg_check_modules(Zip REQUIRED IMPORTED_TARGET libzip)  # An independent reader of our zip files.
find_package(GTest REQUIRED)
find_package(nlohmann_json REQUIRED)
include(GoogleTest)

# Optimising test code gains nothing, and takes most of the time that it needs to compile.
add_compile_options(-O0)

# It links only in the preset "fuzz".
add_subdirectory(fuzz EXCLUDE_FROM_ALL)

ckptscope_library(test_support
  SOURCES support/bundle_builder.cpp support/edits.cpp support/files.cpp support/plans.cpp
  PUBLIC ckptscope_formats GTest::gmock
  PRIVATE ckptscope_proto leveldb::leveldb)
target_compile_definitions(ckptscope_test_support PRIVATE
  CKPTSCOPE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

function(ckptscope_test name)
  cmake_parse_arguments(ARG "" "" "SOURCES;LIBRARIES;HEADERS" ${ARGN})
  add_executable(${name} ${ARG_SOURCES})
  ckptscope_configure(${name})
  ckptscope_batch_by_folder(${name})
  target_link_libraries(${name} PRIVATE ckptscope_test_support ${ARG_LIBRARIES})
  target_precompile_headers(${name} PRIVATE
    <filesystem> <random> <absl/status/statusor.h> <gmock/gmock.h> ${ARG_HEADERS})
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
                       PROPERTIES LABELS ${name})
endfunction()

ckptscope_test(core_tests
  SOURCES app/cli_test.cpp app/edit_cli_test.cpp app/limits_test.cpp app/surroundings_test.cpp
          commands/odd_input_test.cpp commands/pairing_test.cpp commands/roles_test.cpp
          commands/writing_test.cpp
          core/any_checkpoint_test.cpp core/base_test.cpp core/compare_test.cpp core/damage_test.cpp
          core/effective_step_test.cpp core/embeddings_test.cpp core/export_test.cpp
          core/labels_test.cpp
          core/findings_test.cpp core/formats_test.cpp core/history_test.cpp core/kernels_test.cpp
          core/locate_test.cpp core/name_tree_test.cpp core/plots_test.cpp core/rows_test.cpp
          core/statistics_test.cpp core/tensor_test.cpp core/variables_test.cpp
          core/health_test.cpp core/layer_map_test.cpp core/report_test.cpp core/spectrum_test.cpp
          edit/objects_test.cpp edit/recipe_test.cpp edit/save_faults_test.cpp edit/saving_test.cpp
          edit/steps_test.cpp edit/tables_test.cpp edit/other_formats_test.cpp
          formats/gguf_test.cpp formats/keras_test.cpp formats/pytorch_test.cpp
          formats/safetensors_test.cpp
          warmstart/export_test.cpp warmstart/plan_test.cpp warmstart/settings_test.cpp
          warmstart/frameworks_test.cpp
          support/ckpt.cpp
  LIBRARIES ckptscope_cli GTest::gtest_main PkgConfig::Highway PkgConfig::Zip
            nlohmann_json::nlohmann_json ckptscope_proto leveldb::leveldb)
# So that save_faults_test.cpp can make each of these calls fail.
target_link_options(core_tests PRIVATE LINKER:--wrap=write,--wrap=fsync,--wrap=rename)

find_package(Python3 REQUIRED)
add_test(NAME includes
         COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/structure/check_includes.py)
add_test(NAME recorded_outputs
         COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/recorded/compare.py $<TARGET_FILE:ckpt>)

add_test(NAME manual COMMAND Python3::Interpreter -B -m unittest test_manual
         WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/structure)
set_tests_properties(manual PROPERTIES ENVIRONMENT CKPTSCOPE_CKPT=$<TARGET_FILE:ckpt>)

# Those of buckets are skipped unless CKPTSCOPE_MINIO names MinIO.
set(remote_suites storages faults summaries)
if(TARGET ckptscope_python)
  list(APPEND remote_suites package)
endif()
foreach(suite IN LISTS remote_suites)
  add_test(NAME remote_${suite} COMMAND Python3::Interpreter -B -m unittest test_${suite}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/remote)
  set_tests_properties(remote_${suite} PROPERTIES ENVIRONMENT
    "CKPTSCOPE_CKPT=$<TARGET_FILE:ckpt>;PYTHONPATH=${PROJECT_BINARY_DIR}/python")
endforeach()

if(CKPTSCOPE_GUI)
  find_package(Qt6 REQUIRED COMPONENTS Test)
  ckptscope_test(window_tests
    SOURCES app/first_use_test.cpp app/hazards_test.cpp app/monkey_test.cpp
            app/sharing_test.cpp app/window_test.cpp
            support/window_driver.cpp support/window_main.cpp
            widgets/compare_test.cpp widgets/detail_test.cpp widgets/diagnosis_test.cpp
            widgets/edit_test.cpp widgets/embeddings_test.cpp widgets/other_formats_test.cpp
            widgets/meaning_test.cpp widgets/safetensors_test.cpp widgets/session_test.cpp
            widgets/remote_test.cpp
            widgets/tree_test.cpp widgets/warm_start_test.cpp widgets/warm_start_sight_test.cpp
    LIBRARIES ckptscope_window Qt6::Test absl::failure_signal_handler absl::symbolize
    HEADERS <QApplication> <QLabel> <QMainWindow> <QTest> <QTreeView>)
  add_dependencies(window_tests ckptscope)

  add_executable(window_bench bench/window_bench.cpp)
  ckptscope_configure(window_bench)
  # Its copies of inline functions replace the libraries', so they must be as fast.
  target_compile_options(window_bench PRIVATE -O2)
  target_link_libraries(window_bench PRIVATE ckptscope_window Qt6::Test)
endif()

if(CKPTSCOPE_SANITIZERS STREQUAL thread)
  set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES
               ${CMAKE_CURRENT_SOURCE_DIR}/tsan_exceptions.cmake)
endif()
